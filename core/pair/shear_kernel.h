#ifndef SMRF_PAIR_SHEAR_KERNEL_H
#define SMRF_PAIR_SHEAR_KERNEL_H

#include "core/simd/dispatch.h"

typedef struct {
    /* Row out takes source along a gently sloping line: out[x] is the bilinear sample at
     * (x + shift, start + slope * x), with the edges repeated. line is room for one row. */
    void (*sample_line)(uint8_t *out, uint16_t *line, const smrf_map_u8_t *source, double shift,
                        double start, double slope);
} smrf_shear_kernels_t;

SMRF_DECLARE_KERNELS(smrf_shear_kernels_t, smrf_shear_kernels);

#endif
