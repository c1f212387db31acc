/* A cell's candidate disparities, and the features by which each is judged. */
#ifndef SMRF_DEPTH_PCBP_CHOICE_FEATURES_KERNEL_H
#define SMRF_DEPTH_PCBP_CHOICE_FEATURES_KERNEL_H

#include "core/depth/pcbp/choice/clues.h"
#include "core/depth/pcbp/choice/net.h"
#include "core/simd/dispatch.h"

#define SMRF_MAX_RIVALS 4

typedef struct {
    int x;
    float disparity;
    int8_t slope[2];
} smrf_candidate_t;

typedef struct {
    /* Fills in the bits and margin of a row of beliefs, from their disparities. */
    void (*measure)(smrf_belief_t *beliefs, const smrf_clues_t *clues, int y);
    /* Both write a candidate and its features after another, and return their number: the cell's
     * present answer, or the others that are worth trying. */
    int (*present)(smrf_candidate_t *candidates, smrf_features_t *features,
                   const smrf_clues_t *clues, const smrf_row_clues_t *row, int x);
    int (*rivals)(smrf_candidate_t *candidates, smrf_features_t *features,
                  const smrf_clues_t *clues, const smrf_row_clues_t *row, int x);
} smrf_choice_kernels_t;

SMRF_DECLARE_KERNELS(smrf_choice_kernels_t, smrf_choice_kernels);

#endif
