/* A net's layers on rows of bytes. */
#ifndef SMRF_NN_RUN_KERNEL_H
#define SMRF_NN_RUN_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

typedef struct {
    const smrf_nn_node_t *node;
    const int *taps; /* where each group of four inputs lies */
    int width;
    int from_step;              /* between the inputs of two neighbouring pixels */
    const uint8_t *from, *with; /* the second may be NULL */
    uint8_t *bytes;             /* one of these two is NULL */
    float *floats;
} smrf_nn_conv_row_t;

typedef struct {
    void (*convolve)(const smrf_nn_conv_row_t *row);
    void (*add)(uint8_t *to, const uint8_t *a, const uint8_t *b, int count);
    /* Fills width pixels from the mean of two rows that are half as wide. */
    void (*upsample)(uint8_t *to, const uint8_t *upper, const uint8_t *lower, int width,
                     int channels);
    /* Copies channels bytes of each pixel. */
    void (*copy)(uint8_t *to, int to_step, const uint8_t *from, int from_step, int width,
                 int channels);
} smrf_nn_run_kernels_t;

SMRF_DECLARE_KERNELS(smrf_nn_run_kernels_t, smrf_nn_run_kernels);

#endif
