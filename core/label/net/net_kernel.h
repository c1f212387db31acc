/* The net's inner loops. */
#ifndef SMRF_LABEL_NET_KERNEL_H
#define SMRF_LABEL_NET_KERNEL_H

#include "core/label/net/net.h"
#include "core/simd/dispatch.h"

/* A layer, ready to be applied to a run of pixels or columns. */
typedef struct {
    int outputs, groups;               /* a group is four neighbouring input bytes */
    int step;                          /* input bytes from one pixel to the next */
    int taps[SMRF_NET_MAX_FAN_IN / 4]; /* where each group lies, from the pixel */
    const int8_t *weights;
    const float *scales, *biases;
} smrf_filter_t;

/* The sums of the input and of the first layer over a piece's pixels. */
typedef struct {
    uint16_t of[2 * SMRF_NET_LANES];
} smrf_piece_sums_t;

typedef struct {
    /* Each writes outputs values for each of count pixels: as bytes, or as unclipped scores. */
    void (*activate)(uint8_t *to, const uint8_t *from, int count, const smrf_filter_t *filter);
    void (*score)(float *to, const uint8_t *from, int count, const smrf_filter_t *filter);

    void (*add_pixels)(smrf_piece_sums_t *sums, const int32_t *piece_at, const uint8_t *input,
                       const uint8_t *first_layer, int count);
    void (*mean)(uint8_t *to, const smrf_piece_sums_t *sums, int count);
    /* May write up to 32 bytes past channels. */
    void (*interpolate)(uint8_t *to, const uint8_t *grid, const smrf_corners_t *corners,
                        int channels);

    /* to[x] = sum of weights[k] * from[k * stride + x] / 256, for weights that sum to 256. Reads
     * and writes whole vectors. */
    void (*blend_rows)(uint8_t *to, const uint8_t *from, ptrdiff_t stride, const uint16_t *weights,
                       int taps, int width);
} smrf_net_kernels_t;

SMRF_DECLARE_KERNELS(smrf_net_kernels_t, smrf_net_kernels);

#endif
