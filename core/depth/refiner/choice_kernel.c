/* The choice that a choice net's output stands for, and the median that follows the last. */
#include "core/depth/refiner/choice_kernel.h"

#include "core/depth/refiner/features_vec.h"

enum {
    STEEP_Q4 = 64,     /* between the voters above and below: half a pixel for each row */
    IN_LINE_Q4 = 12,   /* a cell this close to their mean is on that slope */
    VOTERS = 9,        /* of the median */
    COLOUR_REACH = 80, /* cells whose Luv differ by this much do not vote for each other */
};

typedef uint8_t outputs_t[SMRF_REFINER_OUTPUTS][VEC_BYTES];

static void load_outputs(outputs_t planes, const smrf_nn_tensor_t *output, const uint16_t *places,
                         int x, int y, int width)
{
    uint8_t pixels[VEC_BYTES * SMRF_REFINER_OUTPUTS];
    const uint8_t *row = output->bytes + smrf_nn_at(output, 0, places ? 0 : y);
    const ptrdiff_t count = smrf_min(VEC_BYTES, width - x), size = SMRF_REFINER_OUTPUTS;
    if (count < VEC_BYTES)
        memset(pixels, 0, sizeof pixels);
    if (!places)
        memcpy(pixels, row + x * size, (size_t)(count * size));
    else
#pragma GCC unroll 8
        for (ptrdiff_t i = 0; i < count; i++)
            memcpy(pixels + i * size, row + places[x + i] * size, SMRF_REFINER_OUTPUTS);
    for (int i = 0; i < VEC_BYTES; i++)
#pragma GCC unroll 16
        for (int c = 0; c < SMRF_REFINER_OUTPUTS; c++)
            planes[c][i] = pixels[i * SMRF_REFINER_OUTPUTS + c];
}

/* The candidate with the highest score, blended with those close to it by nearly a softmax. */
VEC_INLINE vec_u16_t blend(const smrf_refiner_t *refiner, outputs_t planes, int lane, ptrdiff_t at)
{
    const int count = refiner->large ? SMRF_CANDIDATES : SMRF_SMALL_CANDIDATES;
    vec_u16_t winner = {0};
    vec_i16_t top = vec_splat_i16(-1), total = {0}, moment = {0};
    for (int k = 0; k < count; k++) {
        const vec_i16_t score = (vec_i16_t)vec_widen_u8(planes[k] + lane);
        winner = vec_select_u16(score > top, vec_load_u16(refiner->candidates[k].disparity_q4 + at),
                                winner);
        top = vec_max_i16(top, score);
    }
    for (int k = 0; k < count; k++) {
        const vec_u16_t value = vec_load_u16(refiner->candidates[k].disparity_q4 + at);
        const vec_u16_t lead = vec_subs_u16(
            vec_widen_u8(planes[k] + lane) + (uint16_t)SMRF_BLEND_LOGITS, (vec_u16_t)top);
        const vec_i16_t weight = (vec_i16_t)(lead * lead * lead >> 8) &
                                 (distance_u16(value, winner) <= (uint16_t)SMRF_BLEND_Q4);
        total += weight;
        moment += weight * (vec_i16_t)(value - winner);
    }
    int16_t totals[VEC_16S], moves[VEC_16S];
    vec_store_i16(totals, total);
    vec_store_i16(moves, moment);
    for (int i = 0; i < VEC_16S; i++) /* rounds to the nearest, by way of a positive number */
        moves[i] = (int16_t)((int)((float)moves[i] / (float)totals[i] + 64.5f) - 64);
    const vec_i16_t move = vec_load_i16(moves) - (int16_t)SMRF_NN_LOGIT_ZERO +
                           (vec_i16_t)vec_widen_u8(planes[SMRF_OUT_CORRECTION] + lane);
    const vec_u16_t up = (vec_u16_t)vec_max_i16(move, (vec_i16_t){0});
    const vec_u16_t moved = vec_subs_u16(winner + up, up - (vec_u16_t)move);
    return max_u16(capped(moved, refiner->most_q4), vec_splat_u16(1));
}

static void choose(const smrf_refiner_t *refiner, const smrf_nn_tensor_t *output,
                   const uint16_t *places, int y)
{
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    uint16_t *current_q4 = refiner->candidates[SMRF_FROM_CURRENT].disparity_q4 + row;
    for (int x = 0; x < refiner->width; x += VEC_BYTES) {
        outputs_t planes;
        load_outputs(planes, output, places, x, y, refiner->width);
        for (int lane = 0; lane < VEC_BYTES; lane += VEC_16S)
            vec_store_u16(current_q4 + x + lane, blend(refiner, planes, lane, row + x + lane));
        memcpy(refiner->right + row + x, planes[SMRF_OUT_RIGHT], VEC_BYTES);
        memcpy(refiner->sky + row + x, planes[SMRF_OUT_SKY], VEC_BYTES);
    }
    smrf_fill_margins_u16(current_q4, refiner->width);
    smrf_fill_margins_u8(refiner->right + row, refiner->width);
}

/* The largest value with at most half of the weight below it. A value with no weight never wins. */
VEC_INLINE vec_i16_t weighted_median(const vec_i16_t values[VOTERS],
                                     const vec_i16_t weights[VOTERS])
{
    vec_i16_t total = {0}, median = vec_splat_i16(INT16_MIN);
    for (int k = 0; k < VOTERS; k++)
        total += weights[k];
    for (int k = 0; k < VOTERS; k++) {
        vec_i16_t below = {0};
        for (int j = 0; j < VOTERS; j++)
            below += weights[j] & (values[j] < values[k]);
        median = vec_max_i16(
            median, vec_select_i16(below > total >> 1, vec_splat_i16(INT16_MIN), values[k]));
    }
    return median;
}

static void smooth(uint16_t *row_q4, const smrf_refiner_t *refiner, int y)
{
    static const int voters[VOTERS][2] = {{0, 0},   {-2, 0}, {2, 0},  {0, -2}, {0, 2},
                                          {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};
    const uint16_t *current_q4 = refiner->candidates[SMRF_FROM_CURRENT].disparity_q4;
    ptrdiff_t taps[VOTERS];
    for (int k = 0; k < VOTERS; k++)
        taps[k] = smrf_cell_row(refiner, y + voters[k][1]) + voters[k][0];
    for (int x = 0; x < refiner->width; x += VEC_BYTES) {
        uint8_t likeness[VOTERS][VEC_BYTES], trust[VOTERS][VEC_BYTES];
        for (int k = 0; k < VOTERS; k++) {
            vec_u8_t like = vec_splat_u8(COLOUR_REACH);
            for (int c = 0; c < 3; c++)
                like =
                    vec_subs_u8(like, vec_absdiff_u8(vec_load_u8(refiner->luv[c] + taps[k] + x),
                                                     vec_load_u8(refiner->luv[c] + taps[0] + x)));
            vec_store_u8(likeness[k], like);
            /* From 1 to 32, nearly as the probability squared. */
            const vec_u8_t odds = vec_subs_u8(vec_load_u8(refiner->right + taps[k] + x),
                                              vec_splat_u8(SMRF_NN_LOGIT_ZERO - 7));
            vec_store_u8(trust[k], vec_min_u8(odds, vec_splat_u8(31)) + 1);
        }
        for (int lane = 0; lane < VEC_BYTES; lane += VEC_16S) {
            vec_i16_t values[VOTERS], weights[VOTERS];
            for (int k = 0; k < VOTERS; k++) {
                const vec_u16_t like = vec_widen_u8(likeness[k] + lane);
                weights[k] =
                    (vec_i16_t)vec_mulhi_u16(like * like, vec_widen_u8(trust[k] + lane) << 7);
                values[k] = (vec_i16_t)(vec_load_u16(current_q4 + taps[k] + x + lane) ^ 0x8000);
            }
            const vec_u16_t median = (vec_u16_t)weighted_median(values, weights) ^ 0x8000;
            /* On a steep slope the median is often another row's value, and so worse than the
             * cell's. */
            const vec_u16_t own = (vec_u16_t)values[0] ^ 0x8000;
            const vec_u16_t above = (vec_u16_t)values[3] ^ 0x8000,
                            below = (vec_u16_t)values[4] ^ 0x8000;
            const vec_i16_t in_line =
                distance_u16((above >> 1) + (below >> 1), own) <= (uint16_t)IN_LINE_Q4;
            const vec_i16_t kept = in_line & (distance_u16(above, below) >= (uint16_t)STEEP_Q4);
            vec_store_u16(row_q4 + x + lane, vec_select_u16(kept, own, median));
        }
    }
}

const smrf_choice_kernels_t SMRF_TIER(smrf_choice_kernels) = {choose, smooth};
