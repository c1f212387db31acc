#ifndef SMRF_CAMERA_WARP_KERNEL_H
#define SMRF_CAMERA_WARP_KERNEL_H

#include "core/camera/warp.h"
#include "core/simd/dispatch.h"

#define SMRF_WARP_RUN 256 /* pixels a call */

/* Each works on row y. */
typedef struct {
    /* out is a row of an arena map, with a spare byte at its end. */
    void (*sample)(uint8_t *out, const smrf_image_t *source, const smrf_warp_t *warp, int y);
    /* For up to SMRF_WARP_RUN pixels from x: the nearest pixel in a width by height image, as
     * column | row << 16, or -1 outside it. */
    void (*nearest)(int32_t pixels[SMRF_WARP_RUN], const smrf_warp_t *warp, int x, int y, int width,
                    int height);
} smrf_warp_kernels_t;

SMRF_DECLARE_KERNELS(smrf_warp_kernels_t, smrf_warp_kernels);

#endif
