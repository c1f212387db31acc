/* Mean-shift filtering with flat kernels, in integers. A lane is a column of the window. */
#include "core/segment/meanshift_kernel.h"

#include "core/base/arena.h"
#include "core/base/numbers.h"
#include "core/simd/vec.h"

#define RADIUS_CELLS 4  /* h_s */
#define COLOUR_RANGE 10 /* h_r, in stored units of L */
#define MAX_SHIFTS 5

enum {
    X = 3,
    Y,
    COORDINATES
}; /* after L, u and v */

VEC_INLINE vec_i16_t capped_square(vec_i16_t difference)
{
    const vec_i16_t capped = vec_min_i16(vec_abs_i16(difference), vec_splat_i16(COLOUR_RANGE + 1));
    return capped * capped;
}

VEC_INLINE int sum_lanes(vec_i16_t v)
{
    return vec_sum_i32(vec_dot2_i16(v, vec_splat_i16(1)));
}

/* Moves the point to the mean of the cells near it in place and colour. False if it stays. */
VEC_INLINE bool shift(int point[COORDINATES], const smrf_map_u8_t luv[3])
{
    const int left = smrf_max(point[X] - RADIUS_CELLS, 0);
    const int top = smrf_max(point[Y] - RADIUS_CELLS, 0);
    const int width = smrf_min(point[X] + RADIUS_CELLS + 1, luv[0].width) - left;
    const int height = smrf_min(point[Y] + RADIUS_CELLS + 1, luv[0].height) - top;
    vec_i16_t sums[COORDINATES] = {0}, counts = {0};
    for (int i = 0; i < width; i += VEC_16S) {
        const vec_i16_t column = vec_ramp_i16() + (int16_t)i;
        for (int j = 0; j < height; j++) {
            vec_i16_t offset[COORDINATES];
            for (int k = 0; k < 3; k++)
                offset[k] = (vec_i16_t)vec_widen_u8(SMRF_ROW(luv[k], top + j) + left + i) -
                            (int16_t)point[k];
            offset[X] = column + (int16_t)(left - point[X]);
            offset[Y] = vec_splat_i16((int16_t)(top + j - point[Y]));
            const vec_i16_t distance =
                capped_square(offset[0]) +
                SMRF_CHROMA_WEIGHT * (capped_square(offset[1]) + capped_square(offset[2]));
            const vec_i16_t near =
                (distance <= COLOUR_RANGE * COLOUR_RANGE) & (column < (int16_t)width);
            for (int k = 0; k < COORDINATES; k++)
                sums[k] += offset[k] & near;
            counts -= near;
        }
    }
    const float share = 1.0f / (float)smrf_max(sum_lanes(counts), 1);
    bool moved = false;
    for (int k = 0; k < COORDINATES; k++) {
        const float mean = share * (float)sum_lanes(sums[k]);
        const int step = (int)(mean + (mean < 0 ? -0.5f : 0.5f));
        point[k] += step;
        moved |= step != 0;
    }
    return moved;
}

static void seek_modes(smrf_mode_t *modes, const smrf_map_u8_t luv[3], int y)
{
    for (int x = 0; x < luv[0].width; x++) {
        int point[COORDINATES] = {[X] = x, [Y] = y};
        for (int k = 0; k < 3; k++)
            point[k] = SMRF_ROW(luv[k], y)[x];
        for (int shifts = 0; shifts < MAX_SHIFTS; shifts++)
            if (!shift(point, luv))
                break;
        modes[x] = (smrf_mode_t){{(uint8_t)point[0], (uint8_t)point[1], (uint8_t)point[2]}};
    }
}

const smrf_meanshift_kernels_t SMRF_TIER(smrf_meanshift_kernels) = {seek_modes};
