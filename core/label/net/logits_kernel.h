/* Reading the dense net's logits. Kernels take them in whole spans, and ignore what lies beyond the
 * classes. */
#ifndef SMRF_LABEL_NET_LOGITS_KERNEL_H
#define SMRF_LABEL_NET_LOGITS_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

#define SMRF_LOGIT_SPAN 32

/* A cell's place between two scene pixels: the first, and the second's weight in 256ths. */
typedef struct {
    int first, weight;
} smrf_between_t;

/* The scene's logits, and where the frame's cells lie on them. */
typedef struct {
    const smrf_nn_tensor_t *logits;
    smrf_map_u8_t best;     /* each scene pixel's class */
    smrf_between_t *across; /* a column of cells each */
    int *first_cell;        /* of those at or past each column of the scene */
} smrf_logit_grid_t;

typedef struct {
    /* The best class of each pixel of scene row y; the first, where they tie. */
    void (*best_classes)(uint8_t *best, const smrf_nn_tensor_t *logits, int y, int class_count);
    /* Adds each pixel of the row to its segment's sums, which lie step apart, and counts it. */
    void (*add_to_segments)(int32_t *sums, int *counts, int step, const uint16_t *segments,
                            const smrf_nn_tensor_t *logits, int y);
    /* odds = exp(scale * (sums - their largest)). */
    void (*exponentiate)(float *odds, const int32_t *sums, float scale, int class_count);
    /* The best classes of a row of cells, by bilinear interpolation of the logits. */
    void (*classify_cells)(uint8_t *classes, const smrf_logit_grid_t *grid, smrf_between_t down);
    /* Replaces each value by gain times its log. */
    void (*scale_logs)(float *values, int count, float gain);
} smrf_logits_kernels_t;

SMRF_DECLARE_KERNELS(smrf_logits_kernels_t, smrf_logits_kernels);

#endif
