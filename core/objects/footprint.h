/* The upright box that an object fills, from the side of it that the camera sees. */
#ifndef SMRF_OBJECTS_FOOTPRINT_H
#define SMRF_OBJECTS_FOOTPRINT_H

#include "core/objects/ground.h"

#define SMRF_OUTLINE_POINTS 24

/* One point for each of some columns of the image, from left to right. */
typedef struct {
    int count;                                       /* at least 1 */
    smrf_ground_point_t points[SMRF_OUTLINE_POINTS]; /* up is the column's lowest */
    float tops[SMRF_OUTLINE_POINTS];
    float distance_m, spacing_m; /* of the object; and between columns there */
    float depth_scale;           /* fx times the baseline */
} smrf_outline_t;

/* Sets position_m, size_m and heading_rad. */
void smrf_footprint_fit(smrf_object_t *object, const smrf_outline_t *outline,
                        const smrf_ground_axes_t *axes, const char *class_name);

/* The median of count values, which it reorders. */
float smrf_middle(float *values, int count);

#endif
