#ifndef SMRF_CAMERA_WARP_KERNEL_H
#define SMRF_CAMERA_WARP_KERNEL_H

#include "core/base/numbers.h"
#include "core/camera/warp.h"
#include "core/simd/dispatch.h"

#define SMRF_WARP_RUN 256 /* pixels a call */

typedef struct {
    int width, height, stride;
} smrf_warp_target_t;

/* Each works on row y. */
typedef struct {
    /* out is a row of an arena map, with a spare byte at its end. */
    void (*sample)(uint8_t *out, const smrf_image_t *source, const smrf_warp_t *warp, int y);
    /* For up to SMRF_WARP_RUN pixels from x: the nearest pixel of the target, as
     * column + row * stride, or -1 outside it. */
    void (*nearest)(int32_t pixels[SMRF_WARP_RUN], const smrf_warp_t *warp, int x, int y,
                    smrf_warp_target_t target);
} smrf_warp_kernels_t;

/* Asks for the memory three rows below these elements of a map. A bent row crosses the map's rows
 * in a way that the processor does not foresee, and waiting would take half the time. GCC drops a
 * call to a function that only prefetches, so it has to be inlined. */
__attribute__((always_inline)) static inline void
smrf_warp_fetch_ahead(const void *data, size_t element_bytes, ptrdiff_t stride, int height,
                      const int32_t *offsets, int count)
{
    for (int i = 0; i < count; i += 16) {
        const int offset = smrf_min(offsets[i] + 3 * (int)stride, (int)stride * (height - 1));
        __builtin_prefetch((const char *)data + (size_t)offset * element_bytes);
    }
}

SMRF_DECLARE_KERNELS(smrf_warp_kernels_t, smrf_warp_kernels);

#endif
