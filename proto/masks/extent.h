#ifndef SMRF_PROTO_MASKS_EXTENT_H
#define SMRF_PROTO_MASKS_EXTENT_H

#include "core/base/numbers.h"

/* The number of a mask's pixels, and the box around them; right and bottom are just outside. */
typedef struct {
    int area, left, top, right, bottom;
} smrf_extent_t;

/* Adds a box of pixels. An extent starts as zeros. */
static inline void smrf_extent_add(smrf_extent_t *extent, int left, int top, int right, int bottom)
{
    const smrf_extent_t old = extent->area ? *extent : (smrf_extent_t){0, left, top, right, bottom};
    *extent = (smrf_extent_t){old.area + (right - left) * (bottom - top), smrf_min(old.left, left),
                              smrf_min(old.top, top), smrf_max(old.right, right),
                              smrf_max(old.bottom, bottom)};
}

#endif
