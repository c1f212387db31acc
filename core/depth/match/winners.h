/* Choosing each cell's disparity from its sums, for columns_kernel.c: one cell a lane. */
#ifndef SMRF_DEPTH_MATCH_WINNERS_H
#define SMRF_DEPTH_MATCH_WINNERS_H

#include "core/base/numbers.h"
#include "core/depth/match/penalties.h"
#include "core/depth/match/sgm.h"
#include "core/frame/frame.h"
#include "core/simd/vec.h"

#include <stdlib.h>

/* Lines of one vector a disparity. sums has a vector of 255 on either side, and gets spoilt. */
typedef struct {
    uint8_t *sums;
    const uint8_t *costs;
    vec_u8_t least; /* of sums */
    int disparities;
    int first; /* the disparity that the lines start at */
} choice_t;

/* The lowest disparity at which sums is least, counted in two bytes to base 255. */
static inline void find_winners(uint16_t winner[VEC_BYTES], const choice_t *choice)
{
    vec_u8_t low = {0}, high = {0};
    vec_i8_t missing = ~(vec_i8_t){0};
    for (int first = 0; first < choice->disparities; first += 255) {
        low &= (vec_u8_t)~missing;
        high -= (vec_u8_t)missing;
#pragma GCC unroll 4
        for (ptrdiff_t d = first, end = smrf_min(first + 255, choice->disparities); d < end; d++) {
            missing &= vec_load_u8(choice->sums + d * VEC_BYTES) != choice->least;
            low -= (vec_u8_t)missing;
        }
    }
    uint8_t lows[VEC_BYTES], highs[VEC_BYTES];
    vec_store_u8(lows, low);
    vec_store_u8(highs, high);
    for (int lane = 0; lane < VEC_BYTES; lane++)
        winner[lane] = (uint16_t)(255 * (highs[lane] - 1) + lows[lane]);
}

/* The tip of a V through the winner's sum and those beside it, in sixteenths from the winner. */
VEC_INLINE int sub_pixel_q4(int lower, int least, int higher)
{
    const int slope = smrf_max(smrf_max(lower, higher) - least - STEPS_BESIDE_WINNER,
                               smrf_max(abs(lower - higher), 1));
    return (int)((float)((lower - higher) * 8) / (float)slope + 8.5f) - 8;
}

/* Writes the cells from (x, y) on. */
static inline void write_winners(const smrf_winners_t *winners, int x, int y,
                                 const choice_t *choice)
{
    const int disparities = choice->disparities;
    uint8_t *sums = choice->sums;
    const uint8_t *costs = choice->costs;
    uint16_t winner[VEC_BYTES], disparity_q4[VEC_BYTES];
    uint8_t lower[VEC_BYTES], least[VEC_BYTES], higher[VEC_BYTES], cost[VEC_BYTES];
    find_winners(winner, choice);
#pragma GCC unroll 1
    for (int lane = 0; lane < VEC_BYTES; lane++) {
        const ptrdiff_t at = (ptrdiff_t)winner[lane] * VEC_BYTES + lane;
        cost[lane] = costs[at];
        lower[lane] = sums[at - VEC_BYTES];
        higher[lane] = sums[at + VEC_BYTES];
        sums[at - VEC_BYTES] = sums[at] = sums[at + VEC_BYTES] = 255;
    }
    vec_u8_t second = vec_splat_u8(255);
#pragma GCC unroll 4
    for (ptrdiff_t d = 0; d < disparities; d++)
        second = vec_min_u8(second, vec_load_u8(sums + d * VEC_BYTES));

    vec_store_u8(least, choice->least);
    for (int lane = 0; lane < VEC_BYTES; lane++) {
        const int inside = (winner[lane] > 0) & (winner[lane] < disparities - 1);
        const int offset = inside * sub_pixel_q4(lower[lane], least[lane], higher[lane]);
        disparity_q4[lane] =
            (uint16_t)smrf_max((choice->first + winner[lane]) * SMRF_Q4 + offset, 1);
    }
    memcpy(SMRF_ROW(winners->disparity_q4, y) + x, disparity_q4, sizeof disparity_q4);
    memcpy(SMRF_ROW(winners->cost, y) + x, cost, sizeof cost);
    vec_store_u8(SMRF_ROW(winners->margin, y) + x, second - choice->least);
}

#endif
