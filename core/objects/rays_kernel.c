#include "core/objects/rays_kernel.h"

#include "core/base/numbers.h"

#include <math.h>
#include <string.h>

/* The range of one obstacle varies by this much, and by what NOISE_PX of disparity makes. */
#define THICKNESS_M 0.3f
#define NOISE_PX 0.5f
#define STEEPEST 0.12f /* of a road */
/* What is taken for the ground lies within this of the plane, and of a slope from the camera. */
#define GROUND_M 0.15f
#define GROUND_SLOPE 0.03f

/* On bits, since compilers do not vectorise a choice between floats that might trap. */
static inline float choose(int condition, float yes, float no)
{
    int32_t bits[2];
    memcpy(&bits[0], &yes, sizeof yes);
    memcpy(&bits[1], &no, sizeof no);
    bits[0] = (bits[0] & -condition) | (bits[1] & ~-condition);
    memcpy(&yes, &bits[0], sizeof yes);
    return yes;
}

static void step(smrf_lines_t *lines, float down)
{
    const float scale = lines->depth_scale, noise = NOISE_PX / scale;
    const float camera_height_m = lines->camera_height_m, reach_m = lines->reach_m;
    const int count = smrf_round_up(lines->count, 16);
    for (int i = 0; i < count; i++) {
        const int known = lines->disparities[i] > 0;
        const float depth = scale / choose(known, lines->disparities[i], 1);
        const float range = depth * (lines->range.at_zero[i] + lines->range.slope[i] * down);
        const float height =
            depth * (lines->rise.at_zero[i] + lines->rise.slope[i] * down) + camera_height_m;
        const int near = known & (range < reach_m) & (height < SMRF_HIGHEST_M);

        const int ground = near & (fabsf(height) < GROUND_M + GROUND_SLOPE * range);
        lines->nearest_m[i] =
            choose(ground & (range < lines->nearest_m[i]), range, lines->nearest_m[i]);
        lines->farthest_m[i] =
            choose(ground & (range > lines->farthest_m[i]), range, lines->farthest_m[i]);

        const int starts =
            near & ((lines->samples[i] == 0) |
                    (fabsf(range - lines->start_range[i]) > THICKNESS_M + noise * range * range));
        lines->start_range[i] = choose(starts, range, lines->start_range[i]);
        const float start_height =
            choose(starts, choose(height > 0, height, 0), lines->start_height[i]);
        const float samples = choose(starts, 1, lines->samples[i] + 1);
        const float climb = STEEPEST * fabsf(range - lines->start_range[i]);
        const int hit = near & (samples >= SMRF_LEAST_SAMPLES) &
                        (height > start_height + climb + SMRF_LEAST_RISE_M);
        lines->start_height[i] = start_height;
        lines->samples[i] = choose(known, choose(near & !hit, samples, 0), lines->samples[i]);
        lines->hits[i] = choose(hit, range, 0);
        lines->obstacle_m[i] =
            choose(hit & (range < lines->obstacle_m[i]), range, lines->obstacle_m[i]);
    }
}

const smrf_rays_kernels_t SMRF_TIER(smrf_rays_kernels) = {step};
