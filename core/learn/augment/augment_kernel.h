/* The inner loops of making a crop. */
#ifndef SMRF_LEARN_AUGMENT_AUGMENT_KERNEL_H
#define SMRF_LEARN_AUGMENT_AUGMENT_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

typedef struct {
    float sharpen;     /* below 0 it blurs */
    float gain, slope; /* of the light, at x = 0 and for each step in x */
    float noise;
} smrf_luma_change_t;

typedef struct {
    float mix[2][2];
    float cast[2]; /* for each step of luma */
    float noise;
} smrf_chroma_change_t;

/* Pixel (x, y) is taken at first + step * (x, y) of the source. */
typedef struct {
    float first[2], step[2];
    bool nearest; /* else bilinear */
} smrf_tensor_sampling_t;

typedef struct {
    /* Reads the rows on either side of from, and a pixel past each end. */
    void (*change_luma)(uint8_t *to, const uint8_t *from, ptrdiff_t stride, int width,
                        smrf_luma_change_t change, uint32_t seed);
    /* luma is twice as wide. */
    void (*change_chroma)(uint8_t *u, uint8_t *v, const uint8_t *luma, int width,
                          smrf_chroma_change_t change, uint32_t seed);
    /* Writes up to SMRF_NN_LANES bytes past the end. */
    void (*sample_tensor)(const smrf_nn_tensor_t *to, const smrf_nn_tensor_t *from,
                          const smrf_tensor_sampling_t *sampling);
} smrf_augment_kernels_t;

SMRF_DECLARE_KERNELS(smrf_augment_kernels_t, smrf_augment_kernels);

#endif
