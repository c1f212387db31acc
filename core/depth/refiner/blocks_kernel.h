#ifndef SMRF_DEPTH_REFINER_BLOCKS_KERNEL_H
#define SMRF_DEPTH_REFINER_BLOCKS_KERNEL_H

#include "core/depth/refiner/state.h"
#include "core/simd/dispatch.h"

/* A surface net's input while it is being made. */
typedef struct {
    const smrf_refiner_t *refiner;
    const smrf_nn_tensor_t *input;
    uint8_t *channels; /* by row of blocks, SMRF_SURFACE_FEATURES rows of pitch bytes */
    ptrdiff_t pitch;
    uint16_t *colour[3]; /* by block, like the sources: the sum over its cells */
} smrf_block_features_t;

/* Each works on one row of blocks. */
typedef struct {
    /* The sources, the colours, and the channels that a block's own cells give. */
    void (*summarise)(const smrf_block_features_t *features, int row);
    /* The channels that compare blocks, and the input. */
    void (*compare)(const smrf_block_features_t *features, int row);
} smrf_block_kernels_t;

SMRF_DECLARE_KERNELS(smrf_block_kernels_t, smrf_block_kernels);

#endif
