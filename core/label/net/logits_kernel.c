#include "core/label/net/logits_kernel.h"

#include "core/label/net/net.h"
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

const smrf_logits_kernels_t SMRF_TIER(smrf_logits_kernels) = {best_classes, add_to_segments,
                                                              exponentiate};
