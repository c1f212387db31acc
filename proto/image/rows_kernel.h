/* The loops over a row that writing a PNG spends its time in, outside deflate. */
#ifndef SMRF_PROTO_IMAGE_ROWS_KERNEL_H
#define SMRF_PROTO_IMAGE_ROWS_KERNEL_H

#include "core/simd/dispatch.h"

typedef struct {
    /* Both write 16 bits with the high byte first. quantise never turns a value above 0 into 0. */
    void (*swap)(uint8_t *to, const uint16_t *from, int count);
    void (*quantise)(uint8_t *to, const float *from, int count, float scale);

    void (*subtract)(uint8_t *to, const uint8_t *row, const uint8_t *above, int count);
    void (*blend)(uint8_t *row, const uint8_t *other, int count); /* half of each */
    float (*largest)(const float *row, int count);                /* or 0, if that is larger */

    /* product / (from + offset); 0 where from is 0, or that is not between 0 and most. */
    void (*invert)(float *to, const float *from, int count, float product, float offset,
                   float most);
} smrf_png_kernels_t;

SMRF_DECLARE_KERNELS(smrf_png_kernels_t, smrf_png_kernels);

#endif
