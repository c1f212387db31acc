#include "core/label/net/logits_kernel.h"

#include "core/base/exp_log.h"
#include "core/label/net/net.h"
#include "core/simd/changes.h"
#include "core/simd/vec_exp.h"

/* A key holds a logit above its class's rank, so that the largest key names the best class. */
static void best_classes(uint8_t *restrict best, const smrf_nn_tensor_t *shared, int y,
                         int class_count)
{
    const smrf_nn_tensor_t logits = *shared;
    int16_t scales[SMRF_MAX_CLASSES], ranks[SMRF_MAX_CLASSES];
    for (int c = 0; c < SMRF_MAX_CLASSES; c++) {
        scales[c] = c < class_count ? SMRF_MAX_CLASSES : 0;
        ranks[c] = (int16_t)(SMRF_MAX_CLASSES - 1 - c);
    }
    for (int x = 0; x < 2 * logits.width; x++) {
        const uint8_t *own = logits.bytes + smrf_net_logits_at(&logits, x, y);
        int16_t largest = 0;
        for (int first = 0; first < class_count; first += SMRF_LOGIT_SPAN) {
#pragma GCC unroll 1 /* unrolled first, the loop would not become vectors */
            for (int k = 0; k < SMRF_LOGIT_SPAN; k++) {
                const int16_t key =
                    (int16_t)(own[first + k] * scales[first + k] + ranks[first + k]);
                largest = (int16_t)(key > largest ? key : largest);
            }
        }
        best[x] = (uint8_t)(SMRF_MAX_CLASSES - 1 - largest % SMRF_MAX_CLASSES);
    }
}

static void add_to_segments(int32_t *restrict sums, int *restrict counts, int step,
                            const uint16_t *restrict segments, const smrf_nn_tensor_t *shared,
                            int y)
{
    const smrf_nn_tensor_t logits = *shared;
    for (int x = 0; x < 2 * logits.width; x++) {
        const uint8_t *restrict own = logits.bytes + smrf_net_logits_at(&logits, x, y);
        int32_t *restrict sum = sums + (ptrdiff_t)segments[x] * step;
        counts[segments[x]]++;
        for (int first = 0; first < step; first += VEC_32S)
            vec_store_i32(sum + first, vec_load_i32(sum + first) + vec_widen_twice_u8(own + first));
    }
}

static void exponentiate(float *restrict odds, const int32_t *restrict sums, float scale,
                         int class_count)
{
    int32_t largest = 0;
    for (int c = 0; c < class_count; c++)
        largest = smrf_max(largest, sums[c]);
    for (int c = 0; c < class_count; c += VEC_32S)
        vec_store_f32(odds + c, vec_exp_f32(scale * vec_to_f32(vec_load_i32(sums + c) - largest)));
}

/* The cells inside a square of four scene pixels. Only a class that is best at one of them is a
 * candidate. A key holds a score above the candidate's rank. */
VEC_INLINE void classify_square(uint8_t *classes, const smrf_logit_grid_t *grid, int left,
                                smrf_between_t down)
{
    const smrf_nn_tensor_t *logits = grid->logits;
    const uint8_t *best = SMRF_ROW(grid->best, down.first) + left;
    const uint8_t candidates[4] = {best[0], best[1], best[grid->best.stride],
                                   best[grid->best.stride + 1]};
    int sides[2][4];
    for (int side = 0; side < 2; side++) {
        const uint8_t *upper = logits->bytes + smrf_net_logits_at(logits, left + side, down.first);
        const uint8_t *lower =
            logits->bytes + smrf_net_logits_at(logits, left + side, down.first + 1);
        for (int k = 0; k < 4; k++)
            sides[side][k] = 256 * upper[candidates[k]] +
                             down.weight * (lower[candidates[k]] - upper[candidates[k]]);
    }
    for (int x = grid->first_cell[left], end = grid->first_cell[left + 1]; x < end; x++) {
        int largest = 0;
        for (int k = 0; k < 4; k++) {
            const int score =
                256 * sides[0][k] + grid->across[x].weight * (sides[1][k] - sides[0][k]);
            largest = smrf_max(largest, 4 * score + 3 - k);
        }
        classes[x] = candidates[3 - largest % 4];
    }
}

/* Most squares have one class. */
static void classify_cells(uint8_t *restrict classes, const smrf_logit_grid_t *shared,
                           smrf_between_t down)
{
    smrf_logit_grid_t grid = *shared;
    const smrf_nn_tensor_t logits = *grid.logits;
    grid.logits = &logits;
    const uint8_t *upper = SMRF_ROW(grid.best, down.first), *lower = upper + grid.best.stride;
    const int squares = grid.best.width - 1;
    for (int x = 0, cells = grid.first_cell[squares]; x < cells; x++)
        classes[x] = upper[grid.across[x].first];
    for (int x = 0; x < squares; x += WORD_BITS) {
        const uint64_t mixed = changes_u8(upper + x, upper + x + 1) |
                               changes_u8(upper + x, lower + x) |
                               changes_u8(upper + x, lower + x + 1);
        for (uint64_t bits = mixed & first_bits(squares - x); bits; bits &= bits - 1)
            classify_square(classes, &grid, x + __builtin_ctzll(bits), down);
    }
}

static void scale_logs(float *values, int count, float gain)
{
    for (int i = 0; i < count; i++)
        values[i] = gain * smrf_log(values[i]);
}

const smrf_logits_kernels_t SMRF_TIER(smrf_logits_kernels) = {
    best_classes, add_to_segments, exponentiate, classify_cells, scale_logs};
