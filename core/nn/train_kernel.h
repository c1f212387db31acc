/* Training's work on floats. Channels come in multiples of SMRF_NN_LANES. */
#ifndef SMRF_NN_TRAIN_KERNEL_H
#define SMRF_NN_TRAIN_KERNEL_H

#include "core/simd/dispatch.h"

/* C = A B, or C += A B. A's element (i, k) is a[a_rows[i] + a_columns[k]], so A can be the patches
 * of an image, or their transpose, without a copy. Row i of C starts at c_rows[i]; B has no gaps.
 */
typedef struct {
    float *c;
    const float *a, *b;
    const int *c_rows, *a_rows, *a_columns;
    int rows, depth, columns;
    bool add;
} smrf_nn_product_t;

/* A row of a convolution's pixels: its weighted sums z, and its values after the activation. */
typedef struct {
    int width, channels;
    bool clipped;
    float *z, *values, *gradients;
    float *with, *with_gradients; /* of the layer that is added; either may be NULL */
} smrf_nn_row_t;

typedef struct {
    void (*multiply)(const smrf_nn_product_t *product);
    /* Adds to each channel's sums of z and of its square. */
    void (*add_moments)(float *sums, float *squares, const smrf_nn_row_t *row);
    /* values = scales * z + offsets + with, and then the activation. */
    void (*activate)(const smrf_nn_row_t *row, const float *scales, const float *offsets);
    /* Takes the gradients back through the activation, hands them to with, and adds to each
     * channel's sums of them and of their products with z. */
    void (*deactivate)(float *sums, float *products, const smrf_nn_row_t *row);
    /* Replaces z by terms[0] * gradients + terms[1] * z + terms[2], each a row of channels. */
    void (*denormalise)(const smrf_nn_row_t *row, const float *terms);
    /* to = keep * to + weight * from, for count floats of each of width pixels. */
    void (*mix)(float *to, int to_step, float keep, const float *from, int from_step, float weight,
                int width, int count);
} smrf_nn_train_kernels_t;

SMRF_DECLARE_KERNELS(smrf_nn_train_kernels_t, smrf_nn_train_kernels);

#endif
