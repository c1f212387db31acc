/* Yu et al., section 2.1. With x and y measured from the principal point, and a plane
 * d = a x + b y + c,
 *
 *   (X, Y, Z) = (x B / d, y B fx / (d fy), B fx / d)
 *   Pi        = (a / B, b fy / (B fx), c / (B fx)),  so that Pi . (X, Y, Z) = 1
 */
#include "core/label/surface/surfaces.h"

#include "core/base/numbers.h"

#include <math.h>

smrf_vec3_t smrf_plane_point(const smrf_camera_t *camera, const smrf_plane_t *plane, float x,
                             float y)
{
    const float depth_times_disparity = (float)(camera->fx * camera->baseline_m);
    const float disparity = smrf_plane_at(plane, x, y) + (float)camera->doffs;
    const float z =
        smrf_minf(depth_times_disparity / smrf_maxf(disparity, 1e-6f), SMRF_MAX_DEPTH_M);
    return (smrf_vec3_t){{(x - (float)camera->cx) * z / (float)camera->fx,
                          (y - (float)camera->cy) * z / (float)camera->fy, z}};
}

static smrf_vec3_t normal_of(const smrf_camera_t *camera, const smrf_plane_t *plane)
{
    const float x = plane->a * (float)camera->fx, y = plane->b * (float)camera->fy;
    const float z =
        smrf_plane_at(plane, (float)camera->cx, (float)camera->cy) + (float)camera->doffs;
    const float length = sqrtf(x * x + y * y + z * z);
    if (!(length > 1e-6f && length < 1e18f))
        return (smrf_vec3_t){{0, 0, 1}};
    return (smrf_vec3_t){{x / length, y / length, z / length}};
}

smrf_surface_t *smrf_surfaces_make(smrf_arena_t *arena, const smrf_frame_t *frame)
{
    smrf_surface_t *surfaces = SMRF_NEW(arena, smrf_surface_t, frame->segments.count);
    for (int i = 0; surfaces && i < frame->segments.count; i++) {
        const smrf_moments_t *cells = &frame->segments.items[i].cells;
        surfaces[i].centre =
            smrf_plane_point(&frame->camera, &frame->planes[i], cells->x, cells->y);
        surfaces[i].normal = normal_of(&frame->camera, &frame->planes[i]);
    }
    return surfaces;
}
