/* Comparing the planes of two segments that touch. */
#ifndef SMRF_DEPTH_PLANE_BOUNDARY_H
#define SMRF_DEPTH_PLANE_BOUNDARY_H

#include "core/frame/frame.h"

/* The mean of (p - q)^2 over a set of points. */
static inline float smrf_plane_gap(const smrf_plane_t *p, const smrf_plane_t *q,
                                   const smrf_moments_t *points)
{
    const float a = p->a - q->a, b = p->b - q->b;
    const float c = smrf_plane_at(p, points->x, points->y) - smrf_plane_at(q, points->x, points->y);
    return c * c + a * a * points->xx + 2 * a * b * points->xy + b * b * points->yy;
}

#endif
