#ifndef SMRF_DEPTH_REFINER_CANDIDATES_KERNEL_H
#define SMRF_DEPTH_REFINER_CANDIDATES_KERNEL_H

#include "core/depth/refiner/state.h"
#include "core/simd/dispatch.h"

/* Each works on one row. */
typedef struct {
    /* luv, texture, census, and the matches and segments' planes with their costs and support. */
    void (*start)(const smrf_refiner_t *refiner, int y);
    /* The candidates that the planes of a row of blocks give, with their costs and support. */
    void (*from_blocks)(const smrf_refiner_t *refiner, int row);
    /* Those that the last choice gives, and the cost and support of all. */
    void (*from_choice)(const smrf_refiner_t *refiner, int y);
    /* The cost and support of the last choice and the matches alone. */
    void (*measure_choice)(const smrf_refiner_t *refiner, int y);
} smrf_candidate_kernels_t;

SMRF_DECLARE_KERNELS(smrf_candidate_kernels_t, smrf_candidate_kernels);

#endif
