/* A weighted least-squares correction to one plane. */
#ifndef SMRF_DEPTH_PLANE_LEAST_SQUARES_H
#define SMRF_DEPTH_PLANE_LEAST_SQUARES_H

#include "core/base/numbers.h"
#include "core/frame/frame.h"

/* No surface that both cameras see is steeper, in pixels of disparity a pixel. */
#define SMRF_MAX_SLOPE 2.0f

/* The normal equations, about the plane's centre. */
typedef struct {
    smrf_plane_t plane;
    double xx, xy, yy, x, y, one, xd, yd, d;
} smrf_plane_fit_t;

/* level_pull draws the slopes to 0, and damping holds the plane where it is. Both are above 0. */
static inline smrf_plane_fit_t smrf_plane_fit_start(smrf_plane_t plane, double level_pull,
                                                    double damping)
{
    return (smrf_plane_fit_t){.plane = plane,
                              .xx = level_pull,
                              .yy = level_pull,
                              .one = damping,
                              .xd = -level_pull * plane.a,
                              .yd = -level_pull * plane.b};
}

/* Asks the plane to rise by `rise` at a point. */
static inline void smrf_plane_fit_point(smrf_plane_fit_t *fit, float x, float y, float rise,
                                        float weight)
{
    const double u = x - fit->plane.x0, v = y - fit->plane.y0, wu = weight * u, wv = weight * v;
    fit->xx += wu * u;
    fit->xy += wu * v;
    fit->yy += wv * v;
    fit->x += wu;
    fit->y += wv;
    fit->one += weight;
    fit->xd += wu * rise;
    fit->yd += wv * rise;
    fit->d += (double)weight * rise;
}

/* Asks it to meet another plane over a set of points; weight is that of the whole set. */
static inline void smrf_plane_fit_towards(smrf_plane_fit_t *fit, const smrf_plane_t *other,
                                          const smrf_moments_t *points, float weight)
{
    const float x = points->x, y = points->y;
    smrf_plane_fit_point(fit, x, y, smrf_plane_at(other, x, y) - smrf_plane_at(&fit->plane, x, y),
                         weight);
    const double a = other->a - fit->plane.a, b = other->b - fit->plane.b;
    const double xx = weight * points->xx, xy = weight * points->xy, yy = weight * points->yy;
    fit->xx += xx;
    fit->xy += xy;
    fit->yy += yy;
    fit->xd += xx * a + xy * b;
    fit->yd += xy * a + yy * b;
}

static inline smrf_plane_t smrf_plane_fit_solve(const smrf_plane_fit_t *fit)
{
    const double x = fit->x / fit->one, y = fit->y / fit->one;
    const double xx = fit->xx - x * fit->x, xy = fit->xy - x * fit->y, yy = fit->yy - y * fit->y;
    const double xd = fit->xd - x * fit->d, yd = fit->yd - y * fit->d;
    const double determinant = xx * yy - xy * xy;
    smrf_plane_t plane = fit->plane;
    if (determinant > 0) {
        plane.a = smrf_clampf(plane.a + (float)((xd * yy - yd * xy) / determinant), -SMRF_MAX_SLOPE,
                              SMRF_MAX_SLOPE);
        plane.b = smrf_clampf(plane.b + (float)((yd * xx - xd * xy) / determinant), -SMRF_MAX_SLOPE,
                              SMRF_MAX_SLOPE);
    }
    plane.c +=
        (float)(fit->d / fit->one - (plane.a - fit->plane.a) * x - (plane.b - fit->plane.b) * y);
    return plane;
}

#endif
