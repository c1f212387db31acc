/* The outlines of a label map's connected regions. */
#ifndef SMRF_PROTO_MASKS_POLYGONS_H
#define SMRF_PROTO_MASKS_POLYGONS_H

#include "core/base/arena.h"
#include "proto/masks/extent.h"

/* A corner between pixels: (0, 0) is the image's top left and (width, height) its bottom right. */
typedef struct {
    uint16_t x, y;
} smrf_corner_t;

/* One ring of at least three corners. Tools have no holes, so each hole is joined to the outline by
 * a cut of no width: filled by either rule, the ring gives the region. */
typedef struct {
    int label, count;
    smrf_corner_t *corners;
    smrf_extent_t extent; /* of the region's pixels */
} smrf_polygon_t;

typedef struct {
    int count;
    smrf_polygon_t *items; /* in the order of their first pixels */
} smrf_polygons_t;

/* Traces every region but those of SMRF_NO_LABEL, straying at most tolerance_px from the pixels'
 * edges. The arena owns the result. False when memory runs out. */
bool smrf_polygons_trace(smrf_polygons_t *polygons, smrf_arena_t *arena, smrf_map_u8_t labels,
                         double tolerance_px);

#endif
