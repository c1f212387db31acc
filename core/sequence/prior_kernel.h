#ifndef SMRF_SEQUENCE_PRIOR_KERNEL_H
#define SMRF_SEQUENCE_PRIOR_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

/* Where a pixel was in the previous costs, and how much those count there. */
typedef struct {
    int32_t offset;     /* of the first of the four pixels around it */
    uint8_t weights[4]; /* of those, in 256ths */
} smrf_prior_tap_t;

typedef struct {
    const smrf_nn_tensor_t *logits;
    int class_count, step;   /* step bytes hold a pixel's costs */
    const uint8_t *previous; /* costs, of the logits' size */
} smrf_prior_job_t;

typedef struct {
    /* Blends row y of the logits, which then have their best at 255, and copies the row's costs,
     * 255 minus those. May write SMRF_ALIGN bytes past the row of costs. */
    void (*blend)(uint8_t *costs, const smrf_prior_job_t *job, const smrf_prior_tap_t *taps, int y);
    /* Adds to each pixel's costs its label's row of penalties, which lie SMRF_MAX_CLASSES apart, up
     * to a limit. May write SMRF_ALIGN bytes past the row. */
    void (*penalise)(uint8_t *out, const uint8_t *costs, int step, const uint8_t *labels, int count,
                     const uint8_t *penalties, uint8_t limit);
} smrf_prior_kernels_t;

SMRF_DECLARE_KERNELS(smrf_prior_kernels_t, smrf_prior_kernels);

#endif
