/* The inner loops of the net's training. Counts and widths are multiples of SMRF_NET_LANES. */
#ifndef SMRF_LEARN_NET_FLOAT_KERNEL_H
#define SMRF_LEARN_NET_FLOAT_KERNEL_H

#include "core/label/net/net.h"
#include "core/simd/dispatch.h"

#define SMRF_NET_CEILING ((float)SMRF_NET_TOP / SMRF_NET_ONE)

/* to[to_rows[i] + j] += sum over k of a[a_rows[i] + a_columns[k]] * b[k * width + j].
 *
 * With pixels for rows and taps for columns this is a convolution, and the other way round it is
 * the gradient of that convolution's weights. */
typedef struct {
    float *to;
    const float *a, *b;
    const int *to_rows, *a_rows, *a_columns;
    int rows, depth, width; /* of these only width need be a multiple */
    const float *start;     /* optional: a row to add to, in place of what was there */
    bool clip;              /* the result, from 0 to SMRF_NET_CEILING */
} smrf_product_t;

typedef struct {
    void (*multiply)(const smrf_product_t *product);
    /* to += scale * from */
    void (*add_scaled)(float *to, const float *from, float scale, int count);
    /* to = gradients, or 0 where values were clipped */
    void (*pass_unclipped)(float *to, const float *gradients, const float *values, int count);
} smrf_float_kernels_t;

SMRF_DECLARE_KERNELS(smrf_float_kernels_t, smrf_float_kernels);

#endif
