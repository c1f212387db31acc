/* The inner loops that training needs beyond the net's own. */
#ifndef SMRF_LEARN_PCBP_LEARN_KERNEL_H
#define SMRF_LEARN_PCBP_LEARN_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

/* to[i][j] = sum over k of a[i * row_step + k * depth_step] * b[k][j]. */
typedef struct {
    float *to;
    const float *a, *b;
    int row_step, depth_step;
    int rows, depth, width; /* rows is a multiple of 4, and width of SMRF_NN_LANES */
} smrf_product_t;

/* Counts are multiples of SMRF_NN_LANES unless a function says otherwise. */
typedef struct {
    void (*multiply)(const smrf_product_t *product);
    /* to = keep * to + scale * from, flushed to 0 before it can become subnormal and slow */
    void (*mix)(float *to, float keep, const float *from, float scale, int count);
    /* to += scale * from */
    void (*add_scaled)(float *to, const float *from, float scale, int count);
    float (*largest_size)(const float *values, int count);

    /* Rounds gain * from, which is [rows][outputs], into the net's order of weights. */
    void (*round_weights)(int8_t *to, const float *from, float gain, int rows, int outputs);
    /* Gives SMRF_NN_ZERO + gain * from, rounded up or down at random so that it is right on
     * average. count is a multiple of SMRF_ALIGN. */
    void (*round_deltas)(uint8_t *to, const float *from, float gain, uint32_t seed, int count);
    /* Sets to SMRF_NN_ZERO the deltas of values that were clipped. */
    void (*silence_clipped)(uint8_t *deltas, const uint8_t *values, int count);
    /* to[4 * i + k] = from[k * band + i] - zero, for any count. Reads and writes whole vectors. */
    void (*interleave)(uint8_t *to, const uint8_t *from, ptrdiff_t band, uint8_t zero, int count);
} smrf_learn_kernels_t;

SMRF_DECLARE_KERNELS(smrf_learn_kernels_t, smrf_learn_kernels);

#endif
