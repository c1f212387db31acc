/* How far each of a block of seeds reaches: k(s, i) of spread.c, with a lane for each seed. */
#ifndef SMRF_REFINE_REACH_KERNEL_H
#define SMRF_REFINE_REACH_KERNEL_H

#include "core/refine/likeness.h"
#include "core/simd/dispatch.h"

#define SMRF_REACH_LANES 16

typedef struct {
    int count;
    int segments[SMRF_REACH_LANES];
    float joined_share[SMRF_REACH_LANES];
} smrf_reach_block_t;

typedef struct {
    /* Writes a row of SMRF_REACH_LANES for each segment. */
    void (*reach)(float *reach, const smrf_likeness_t *likeness, const smrf_reach_block_t *block);
} smrf_reach_kernels_t;

SMRF_DECLARE_KERNELS(smrf_reach_kernels_t, smrf_reach_kernels);

#endif
