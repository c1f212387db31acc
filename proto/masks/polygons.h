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

/* Regions and holes of fewer pixels than this are specks, which no annotator wants to edit. */
#define SMRF_LEAST_POLYGON_PX 10

typedef struct {
    double tolerance_px;       /* how far a side may stray from the pixels' edges */
    int least_area_px;         /* smaller regions are left out, and smaller holes are filled */
    const atomic_bool *cancel; /* borrowed, optional */
} smrf_polygon_params_t;

/* Traces the regions of every label but SMRF_NO_LABEL. The arena owns the result, and gives at most
 * 24 bytes a pixel. A map that needs more than a corner for each 8 pixels, which is noise and not
 * a labelled scene, is SMRF_TOO_LARGE. */
smrf_status_t smrf_polygons_trace(smrf_polygons_t *polygons, smrf_error_t *error,
                                  smrf_arena_t *arena, smrf_map_u8_t labels,
                                  const smrf_polygon_params_t *params);

#endif
