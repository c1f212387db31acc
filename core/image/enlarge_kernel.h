#ifndef SMRF_IMAGE_ENLARGE_KERNEL_H
#define SMRF_IMAGE_ENLARGE_KERNEL_H

#include "core/simd/dispatch.h"

/* Arena maps. Exactly one of names and disparity has data. */
typedef struct {
    smrf_map_u16_t names;
    smrf_map_f32_t disparity;
    const smrf_map_u16_t *cells;
    const smrf_map_u8_t *grey;
    smrf_map_u8_t cell_grey;
} smrf_enlargement_t;

typedef struct {
    /* Writes the pixels of the cell rows first to end - 1. */
    void (*rows)(const smrf_enlargement_t *job, int first, int end);
} smrf_enlarge_kernels_t;

SMRF_DECLARE_KERNELS(smrf_enlarge_kernels_t, smrf_enlarge_kernels);

#endif
