#include "core/objects/ground.h"

#include "core/frame/stages.h"
#include "core/label/surface/ground.h"

static smrf_vec3_t unit(smrf_vec3_t v)
{
    const float length = sqrtf(smrf_dot(v, v));
    return (smrf_vec3_t){{v.of[0] / length, v.of[1] / length, v.of[2] / length}};
}

smrf_ground_axes_t smrf_ground_axes(const smrf_ground_plane_t *ground)
{
    const float *n = ground->normal;
    const smrf_vec3_t right = unit((smrf_vec3_t){{-n[1], n[0], 0}});
    const smrf_vec3_t ahead = unit((smrf_vec3_t){{-n[2] * n[0], -n[2] * n[1], 1 - n[2] * n[2]}});
    return (smrf_ground_axes_t){right, {{n[0], n[1], n[2]}}, ahead, ground->height_m};
}

smrf_vec3_t smrf_from_ground(const smrf_ground_axes_t *axes, smrf_ground_point_t point)
{
    smrf_vec3_t sum;
    for (int i = 0; i < 3; i++)
        sum.of[i] = point.right * axes->right.of[i] + point.ahead * axes->ahead.of[i] +
                    (point.up - axes->camera_height_m) * axes->up.of[i];
    return sum;
}

smrf_status_t smrf_find_ground(smrf_frame_t *frame)
{
    const smrf_ground_t assumed = smrf_ground_fit(NULL, 0);
    smrf_ground_t fitted = assumed;
    if (frame->camera.baseline_m > 0) {
        const smrf_surface_t *surfaces = smrf_surfaces_make(&frame->context->scratch, frame);
        if (!surfaces)
            return smrf_fail_memory(frame->error);
        fitted = smrf_ground_fit(surfaces, frame->segments.count);
    }
    const smrf_vec3_t up = unit((smrf_vec3_t){{fitted.roll, -1, fitted.pitch}});
    frame->result->ground = (smrf_ground_plane_t){
        .normal = {up.of[0], up.of[1], up.of[2]},
        .height_m = -up.of[1] * fitted.drop_m,
        .measured = fitted.pitch != assumed.pitch || fitted.drop_m != assumed.drop_m,
    };
    return SMRF_OK;
}
