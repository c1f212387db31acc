#ifndef SMRF_DEPTH_REFINER_WINDOWS_KERNEL_H
#define SMRF_DEPTH_REFINER_WINDOWS_KERNEL_H

#include "core/depth/refiner/state.h"
#include "core/simd/dispatch.h"

#define SMRF_WINDOW 8 /* pixels along a side */

/* The rows that a row of windows covers, column after column, so that a window is 64 bytes in a
 * row. This is the room for one map's. */
static inline ptrdiff_t smrf_band_bytes(int width)
{
    return (ptrdiff_t)SMRF_WINDOW * (smrf_round_up(width, SMRF_ALIGN) + 2 * SMRF_WINDOW);
}

static inline ptrdiff_t smrf_bands_bytes(int width_px)
{
    return (ptrdiff_t)SMRF_LEVELS * SMRF_LEVEL_MAPS * smrf_band_bytes(width_px);
}

/* Each works on one row. */
typedef struct {
    /* The right image at half pixels, given it at whole ones. */
    void (*interpolate)(const smrf_level_t *level, int y);
    void (*census)(const smrf_level_t *level, int y);
    /* The last SMRF_WINDOW_FEATURES channels of the large choice net's input. bands is scratch. */
    void (*features)(const smrf_nn_tensor_t *input, const smrf_refiner_t *refiner, uint8_t *bands,
                     int y);
} smrf_window_kernels_t;

SMRF_DECLARE_KERNELS(smrf_window_kernels_t, smrf_window_kernels);

#endif
