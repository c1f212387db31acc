#ifndef SMRF_IMAGE_COLOUR_KERNEL_H
#define SMRF_IMAGE_COLOUR_KERNEL_H

#include "core/simd/dispatch.h"

/* Each makes one row. Outputs are rows of arena maps. */
typedef struct {
    /* (77 R + 150 G + 29 B + 128) / 256 */
    void (*grey)(uint8_t *grey, const uint8_t *rgb, int width);
    /* Means of 2x2 pixels, from two rows of arena maps that are width pixels wide. */
    void (*halve)(uint8_t *cells, const uint8_t *upper, const uint8_t *lower, int width);
    /* CIE Luv of the means of 2x2 pixels. linear maps an sRGB byte to linear light. */
    void (*luv)(uint8_t *const luv[3], const smrf_image_t *image, int cell_row,
                const float linear[256]);
} smrf_colour_kernels_t;

SMRF_DECLARE_KERNELS(smrf_colour_kernels_t, smrf_colour_kernels);

#endif
