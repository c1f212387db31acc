/* The ground under the camera, so that heights mean the same however the camera is mounted. */
#ifndef SMRF_LABEL_SURFACE_GROUND_H
#define SMRF_LABEL_SURFACE_GROUND_H

#include "core/label/surface/surfaces.h"

/* The plane Y = roll * X + pitch * Z + drop_m. */
typedef struct {
    float roll, pitch, drop_m;
} smrf_ground_t;

/* Where no ground is in view, gives a level one 1.5 m below the camera. */
smrf_ground_t smrf_ground_fit(const smrf_surface_t *surfaces, int count);

static inline float smrf_ground_height_m(const smrf_ground_t *ground, smrf_vec3_t point)
{
    return ground->roll * point.of[0] + ground->pitch * point.of[2] + ground->drop_m - point.of[1];
}

#endif
