/* One image row's step of free_space.c's walk, for all of its lines at once. */
#ifndef SMRF_OBJECTS_RAYS_KERNEL_H
#define SMRF_OBJECTS_RAYS_KERNEL_H

#include "core/simd/dispatch.h"

#define SMRF_MAX_LINES 496 /* a multiple of 16 */

/* In the row whose rays are (x, down, 1), a quantity is at_zero + slope * down. */
typedef struct {
    float at_zero[SMRF_MAX_LINES], slope[SMRF_MAX_LINES];
} smrf_by_row_t;

typedef struct {
    int count; /* the entries up to the next multiple of 16 are computed too */
    float depth_scale, camera_height_m, reach_m;
    smrf_by_row_t column, range, rise; /* these two for a depth of 1 m */

    /* The stretch that each line is in. */
    float start_range[SMRF_MAX_LINES], start_height[SMRF_MAX_LINES], samples[SMRF_MAX_LINES];
    /* What it has found so far. */
    float obstacle_m[SMRF_MAX_LINES];                            /* infinite where there is none */
    float nearest_m[SMRF_MAX_LINES], farthest_m[SMRF_MAX_LINES]; /* of the ground */

    float disparities[SMRF_MAX_LINES]; /* in: with doffs added; 0 skips the line */
    float hits[SMRF_MAX_LINES];        /* out: the range of an obstacle in this row, or 0 */
} smrf_lines_t;

#define SMRF_LEAST_RISE_M 0.25f /* of an obstacle, so a kerb is none */
#define SMRF_LEAST_SAMPLES 4    /* likewise */
#define SMRF_HIGHEST_M 2.25f    /* what lies higher is passed under */

typedef struct {
    void (*step)(smrf_lines_t *lines, float down);
} smrf_rays_kernels_t;

SMRF_DECLARE_KERNELS(smrf_rays_kernels_t, smrf_rays_kernels);

#endif
