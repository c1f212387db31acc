#ifndef SMRF_SEGMENT_MEANSHIFT_KERNEL_H
#define SMRF_SEGMENT_MEANSHIFT_KERNEL_H

#include "core/simd/dispatch.h"

/* A squared difference in u or v counts this much more than one in L, which is stored x 2.55. */
#define SMRF_CHROMA_WEIGHT 6

typedef struct {
    uint8_t luv[3];
} smrf_mode_t;

typedef struct {
    /* The colour of the mode that each cell of row y climbs to. The maps are an arena's. */
    void (*seek_modes)(smrf_mode_t *modes, const smrf_map_u8_t luv[3], int y);
} smrf_meanshift_kernels_t;

SMRF_DECLARE_KERNELS(smrf_meanshift_kernels_t, smrf_meanshift_kernels);

#endif
