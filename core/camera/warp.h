/* A smooth map from one image's pixels to places in another of the same size. It is held at every
 * SMRF_WARP_STEP-th pixel and interpolated between: a lens bends too little over that distance to
 * matter, and the map stays in the processor's cache. */
#ifndef SMRF_CAMERA_WARP_H
#define SMRF_CAMERA_WARP_H

#include "core/base/context.h"

#define SMRF_WARP_STEP 8

typedef struct {
    int columns, rows;
    float *x, *y; /* borrowed; rows by columns, NaN where a node has no place */
} smrf_warp_t;

/* The nodes along a side of this many pixels. */
static inline int smrf_warp_nodes(int pixels)
{
    return (pixels - 1) / SMRF_WARP_STEP + 2;
}

/* Samples source bilinearly, and as black outside it, into a new image in the arena.
 * Its data is NULL when memory runs out. */
smrf_image_t smrf_warp_image(smrf_arena_t *arena, smrf_context_t *context,
                             const smrf_image_t *source, const smrf_warp_t *warp);

#endif
