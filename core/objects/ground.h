/* The ground plane as results give it, and axes that lie in it. */
#ifndef SMRF_OBJECTS_GROUND_H
#define SMRF_OBJECTS_GROUND_H

#include "core/model/gmm.h"
#include "core/stereomrf.h"

/* Unit vectors in the camera's axes. The origin is the point of the ground under the camera. */
typedef struct {
    smrf_vec3_t right, up, ahead;
    float camera_height_m;
} smrf_ground_axes_t;

typedef struct {
    float right, up, ahead; /* in metres */
} smrf_ground_point_t;

smrf_ground_axes_t smrf_ground_axes(const smrf_ground_plane_t *ground);

static inline float smrf_dot(smrf_vec3_t a, smrf_vec3_t b)
{
    return a.of[0] * b.of[0] + a.of[1] * b.of[1] + a.of[2] * b.of[2];
}

static inline smrf_ground_point_t smrf_to_ground(const smrf_ground_axes_t *axes, smrf_vec3_t point)
{
    return (smrf_ground_point_t){smrf_dot(axes->right, point),
                                 smrf_dot(axes->up, point) + axes->camera_height_m,
                                 smrf_dot(axes->ahead, point)};
}

smrf_vec3_t smrf_from_ground(const smrf_ground_axes_t *axes, smrf_ground_point_t point);

#endif
