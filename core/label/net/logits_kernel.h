/* Reading the dense net's logits. Kernels take them in whole spans, and ignore what lies beyond the
 * classes. */
#ifndef SMRF_LABEL_NET_LOGITS_KERNEL_H
#define SMRF_LABEL_NET_LOGITS_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

#define SMRF_LOGIT_SPAN 32

typedef struct {
    /* The best class of each pixel of scene row y; the first, where they tie. */
    void (*best_classes)(uint8_t *best, const smrf_nn_tensor_t *logits, int y, int class_count);
    /* Adds each pixel of the row to its segment's sums, which lie step apart, and counts it. */
    void (*add_to_segments)(int32_t *sums, int *counts, int step, const uint16_t *segments,
                            const smrf_nn_tensor_t *logits, int y);
    /* odds = exp(scale * (sums - their largest)). */
    void (*exponentiate)(float *odds, const int32_t *sums, float scale, int class_count);
} smrf_logits_kernels_t;

SMRF_DECLARE_KERNELS(smrf_logits_kernels_t, smrf_logits_kernels);

#endif
