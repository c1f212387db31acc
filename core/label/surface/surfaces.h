/* Segments in 3D: each one's centre and the direction that it faces, in the left camera's axes. */
#ifndef SMRF_LABEL_SURFACE_SURFACES_H
#define SMRF_LABEL_SURFACE_SURFACES_H

#include "core/frame/frame.h"
#include "core/model/gmm.h"

#include <math.h>

/* Nothing is placed farther than this, or the sky would lie at infinity. */
#define SMRF_MAX_DEPTH_M 100.0f

typedef struct {
    smrf_vec3_t centre; /* X, Y and Z */
    smrf_vec3_t normal; /* of unit length, pointing away from the camera */
} smrf_surface_t;

/* A surface for each segment of a calibrated frame that has planes. NULL when memory runs out. */
smrf_surface_t *smrf_surfaces_make(smrf_arena_t *arena, const smrf_frame_t *frame);

/* Where the ray through pixel (x, y) meets a plane. */
smrf_vec3_t smrf_plane_point(const smrf_camera_t *camera, const smrf_plane_t *plane, float x,
                             float y);

/* Yu et al.'s Dist: the mean distance of each centre from the other's plane, in metres. */
static inline float smrf_surface_distance(const smrf_surface_t *a, const smrf_surface_t *b)
{
    float from_a = 0, from_b = 0;
    for (int axis = 0; axis < 3; axis++) {
        const float step = a->centre.of[axis] - b->centre.of[axis];
        from_a += step * a->normal.of[axis];
        from_b += step * b->normal.of[axis];
    }
    return 0.5f * (fabsf(from_a) + fabsf(from_b));
}

#endif
