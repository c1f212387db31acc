/* What another camera might have done to a row of pixels. */
#ifndef SMRF_LEARN_LABEL_CAMERA_KERNEL_H
#define SMRF_LEARN_LABEL_CAMERA_KERNEL_H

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

typedef struct {
    /* Reads the rows on either side of from, and a pixel past each end. */
    void (*change_luma)(uint8_t *to, const uint8_t *from, ptrdiff_t stride, int width,
                        smrf_luma_change_t change, uint32_t seed);
    /* luma is twice as wide. */
    void (*change_chroma)(uint8_t *u, uint8_t *v, const uint8_t *luma, int width,
                          smrf_chroma_change_t change, uint32_t seed);
} smrf_camera_kernels_t;

SMRF_DECLARE_KERNELS(smrf_camera_kernels_t, smrf_camera_kernels);

#endif
