/* The left-right check and the occlusion test of checks.c, a row at a time. */
#include "core/depth/match/checks_kernel.h"

#include "core/base/numbers.h"
#include "core/simd/vec.h"

#define AGREEMENT_Q4 12
#define LEAST_MARGIN 4
#define SURE_MARGIN 32
#define OCCLUSION_Q4 112 /* how much nearer a surface must be to hide another */

#define MATCH_WEIGHT 19 /* to which the margin is added */
#define HIDDEN_WEIGHT 120
#define PERHAPS_HIDDEN_WEIGHT 20 /* where the cell's own match passed the left-right check */
#define DOUBTFUL_WEIGHT 6

enum {
    MOST_CELLS = SMRF_MAX_SIDE / SMRF_CELL + VEC_BYTES
};

typedef uint16_t row_t[MOST_CELLS];

/* One more than the cell of the right image that each cell matches; 0 outside that image. */
static void find_places(row_t places, const uint16_t *disparity_q4, int width, int shift)
{
    const int odd = shift & 1, start = 1 + (shift - odd) / SMRF_CELL;
    for (int x = 0; x < width; x += VEC_16S) {
        const vec_u16_t cells = (vec_load_u16(disparity_q4 + x) + (uint16_t)(odd ? 0 : SMRF_Q4)) /
                                (SMRF_CELL * SMRF_Q4);
        const vec_i16_t place = vec_ramp_i16() + (int16_t)(x + start) - (vec_i16_t)cells;
        vec_store_i16((int16_t *)places + x, place & (place > 0) & (place <= (int16_t)width));
    }
}

/* The disparity that the right view has at each of the places. */
VEC_INLINE void look_up(row_t seen_q4, const uint32_t *claims, const row_t places, int width)
{
    for (int x = 0; x < width; x += VEC_16S) {
        vec_i32_t halves[2];
#pragma GCC unroll 2
        for (ptrdiff_t half = 0; half < 2; half++) {
            const vec_i32_t at = vec_widen_u16(places + x + half * VEC_32S);
            halves[half] = (vec_i32_t)(vec_gather_u32(claims, at + at) << 16) >> 16;
        }
        vec_store_u16(seen_q4 + x, (vec_u16_t)vec_pack_i16(halves[0], halves[1]));
    }
}

VEC_INLINE void fill_from(uint16_t *cells, int back)
{
    const vec_u16_t own = vec_load_u16(cells);
    vec_store_u16(cells, own | (vec_load_u16(cells - back) & (vec_u16_t)(own == 0)));
}

/* Gives each 0 the last other value to its left, from twice as far in each round. A vector of
 * zeros lies before the row. */
static void fill_rightwards(uint16_t *row, int width)
{
    for (int back = 1; back < VEC_16S; back *= 2)
        for (int x = (width - 1) / VEC_16S * VEC_16S; x >= 0; x -= VEC_16S)
            fill_from(row + x, back);
    for (int x = 0; x < width; x += VEC_16S)
        fill_from(row + x, VEC_16S);
}

VEC_INLINE vec_i16_t agrees(const uint16_t *winner_q4, const uint16_t *seen_q4)
{
    const vec_u16_t winner = vec_load_u16(winner_q4), seen = vec_load_u16(seen_q4);
    return (vec_subs_u16(winner, seen) | vec_subs_u16(seen, winner)) <= (uint16_t)AGREEMENT_Q4;
}

static void check_row(smrf_matches_t *matches, const smrf_winners_t *winners, int shift, int y)
{
    const int width = winners->cost.width;
    const uint16_t *winner_q4 = SMRF_ROW(winners->disparity_q4, y);
    const uint8_t *cost = SMRF_ROW(winners->cost, y), *margins = SMRF_ROW(winners->margin, y);
    row_t places, seen_q4, checked, behind_places;
    uint16_t padded_q4[VEC_16S + MOST_CELLS], *behind_q4 = padded_q4 + VEC_16S;
    vec_store_u16(padded_q4, (vec_u16_t){0});

    uint32_t padded[VEC_GATHER_SLACK + MOST_CELLS];
    uint32_t *claims = padded + VEC_GATHER_SLACK / 2; /* the cheapest is highest; 0 is no claim */
    memset(padded, 0, (size_t)(VEC_GATHER_SLACK + width + 1) * sizeof *padded);
    find_places(places, winner_q4, width, shift);
    for (int x = 0; x < width; x++) {
        const uint32_t claim = (uint32_t)(255 - cost[x]) << 16 | winner_q4[x];
        claims[places[x]] = claim > claims[places[x]] ? claim : claims[places[x]];
    }
    claims[0] = 0;
    look_up(seen_q4, claims, places, width);

    for (int x = 0; x < width; x += VEC_16S) {
        const vec_u16_t margin = vec_widen_u8(margins + x) &
                                 (vec_u16_t)agrees(winner_q4 + x, seen_q4 + x) &
                                 (vec_u16_t)(vec_load_u16(places + x) != 0);
        vec_store_u16(checked + x, margin);
        vec_store_u16(behind_q4 + x,
                      vec_load_u16(winner_q4 + x) & (vec_u16_t)(margin >= (uint16_t)SURE_MARGIN));
    }
    fill_rightwards(behind_q4, width);
    find_places(behind_places, behind_q4, width, shift);
    look_up(seen_q4, claims, behind_places, width);

    for (int x = 0; x < width; x += VEC_16S) {
        const vec_u16_t winner = vec_load_u16(winner_q4 + x), behind = vec_load_u16(behind_q4 + x);
        const vec_i16_t margin = (vec_i16_t)vec_load_u16(checked + x);
        const vec_i16_t hidden =
            (margin < (int16_t)SURE_MARGIN) & (behind != 0) &
            (vec_subs_u16(vec_load_u16(seen_q4 + x), behind) >= (uint16_t)OCCLUSION_Q4);
        const vec_i16_t valid = (margin >= (int16_t)LEAST_MARGIN) & ~hidden;
        const vec_i16_t in_view = vec_load_u16(places + x) != 0;
        const vec_i16_t hidden_weight = vec_select_i16(margin == 0, vec_splat_i16(HIDDEN_WEIGHT),
                                                       vec_splat_i16(PERHAPS_HIDDEN_WEIGHT));
        const vec_i16_t doubt =
            vec_select_i16(hidden, hidden_weight, in_view & (int16_t)DOUBTFUL_WEIGHT);
        vec_store_u16(SMRF_ROW(matches->disparity_q4, y) + x, winner & (vec_u16_t)valid);
        vec_narrow_u8(SMRF_ROW(matches->confidence, y) + x, (margin + margin) & valid);
        vec_store_u16(SMRF_ROW(matches->guess_q4, y) + x, vec_select_u16(hidden, behind, winner));
        vec_narrow_u8(SMRF_ROW(matches->weight, y) + x,
                      vec_select_i16(valid, margin + (int16_t)MATCH_WEIGHT, doubt));
    }
}

const smrf_checks_kernels_t SMRF_TIER(smrf_checks_kernels) = {check_row};
