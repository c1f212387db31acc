/* Choosing each cell's disparity from its sums, for columns_kernel.c: one cell a lane. */
#ifndef SMRF_DEPTH_MATCH_WINNERS_H
#define SMRF_DEPTH_MATCH_WINNERS_H

#include "core/base/numbers.h"
#include "core/depth/match/penalties.h"
#include "core/depth/match/sgm.h"
#include "core/frame/frame.h"
#include "core/simd/vec.h"

#include <stdlib.h>

/* Lines of one vector a disparity. sums has a vector of 255 after the last. */
typedef struct {
    const uint8_t *sums, *costs;
    vec_u8_t least; /* of sums */
    int disparities;
    int first; /* the disparity that the lines start at */
} choice_t;

/* Lane by lane. */
typedef struct {
    uint8_t low[VEC_BYTES], high[VEC_BYTES];     /* the winner is 255 (high - 1) + low */
    uint8_t lower[VEC_BYTES], higher[VEC_BYTES]; /* the sums on either side of it */
    vec_u8_t cost;
    vec_u8_t second; /* the least sum over 1 px away */
} found_t;

/* The winner is the lowest disparity at which sums is least. A lane follows the disparities until
 * it has met that one. */
VEC_INLINE void find_winners(found_t *found, const choice_t *choice)
{
    const vec_u8_t least = choice->least, most = vec_splat_u8(255);
    vec_u8_t low = {0}, high = {0}, cost = {0}, lower = most, higher = most, second = most;
    vec_u8_t before = most, here = vec_load_u8(choice->sums);
    vec_i8_t looking = (vec_i8_t)most, was_looking = looking;
    for (int first = 0; first < choice->disparities; first += 255) {
        low &= (vec_u8_t)~looking;
        high -= (vec_u8_t)looking;
#pragma GCC unroll 2
        for (ptrdiff_t d = first, end = smrf_min(first + 255, choice->disparities); d < end; d++) {
            const vec_u8_t next = vec_load_u8(choice->sums + (d + 1) * VEC_BYTES);
            lower = vec_select_u8(looking, before, lower);
            higher = vec_select_u8(looking, next, higher);
            cost = vec_select_u8(looking, vec_load_u8(choice->costs + d * VEC_BYTES), cost);
            const vec_i8_t looks_on = looking & (here != least);
            /* Short of the winner the rival is the sum before; past it, this one. */
            second =
                vec_min_u8(second, vec_select_u8(looks_on, before, here | (vec_u8_t)was_looking));
            low -= (vec_u8_t)looks_on;
            was_looking = looking;
            looking = looks_on;
            before = here;
            here = next;
        }
    }
    vec_store_u8(found->low, low);
    vec_store_u8(found->high, high);
    vec_store_u8(found->lower, lower);
    vec_store_u8(found->higher, higher);
    found->cost = cost;
    found->second = second;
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
    found_t found;
    find_winners(&found, choice);
    uint16_t disparity_q4[VEC_BYTES];
    uint8_t least[VEC_BYTES];
    vec_store_u8(least, choice->least);
    for (int lane = 0; lane < VEC_BYTES; lane++) {
        const uint16_t winner = (uint16_t)(255 * (found.high[lane] - 1) + found.low[lane]);
        const int inside = (winner > 0) & (winner < disparities - 1);
        const int offset =
            inside * sub_pixel_q4(found.lower[lane], least[lane], found.higher[lane]);
        disparity_q4[lane] = (uint16_t)smrf_max((choice->first + winner) * SMRF_Q4 + offset, 1);
    }
    memcpy(SMRF_ROW(winners->disparity_q4, y) + x, disparity_q4, sizeof disparity_q4);
    vec_store_u8(SMRF_ROW(winners->cost, y) + x, found.cost);
    vec_store_u8(SMRF_ROW(winners->margin, y) + x, found.second - choice->least);
}

#endif
