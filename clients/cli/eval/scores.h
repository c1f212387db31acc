/* Counts of right and wrong pixels. They are whole numbers, so the order of frames cannot matter.
 */
#ifndef SMRF_CLI_EVAL_SCORES_H
#define SMRF_CLI_EVAL_SCORES_H

#include "core/base/arena.h"

#define SMRF_BELIEF_BINS 15
#define SMRF_EDGE_PX 3
#define SMRF_SCORE_UNIT 65536 /* beliefs and disparity errors are summed in this fraction */

typedef struct {
    uint64_t pixels, right, belief_sum;
} smrf_belief_bin_t;

/* Zero-initialise. */
typedef struct {
    /* By truth, then label. The last column is for pixels that were given no label. */
    uint64_t confusion[SMRF_MAX_CLASSES][SMRF_MAX_CLASSES + 1];
    smrf_belief_bin_t bins[SMRF_BELIEF_BINS];
    uint64_t edge_pixels, edge_right; /* those within SMRF_EDGE_PX of a change in the truth */
    uint64_t disparity_pixels, outliers, error_sum;
} smrf_scores_t;

/* A frame's share of wrong pixels, and the result's own estimate of it. */
typedef struct {
    bool scored; /* false where no pixel has a truth */
    float wrong, uncertainty;
} smrf_frame_score_t;

/* The result must hold labels, segments and beliefs. */
smrf_frame_score_t smrf_scores_add_labels(smrf_scores_t *scores, const smrf_result_t *result,
                                          smrf_map_u8_t truth);

/* Spearman's rho between the frames' two shares; NaN where either has no spread. */
double smrf_uncertainty_rank(const smrf_frame_score_t *frames, int count);

/* Gives each hole the farther of its neighbours in its row, as KITTI's benchmark does. */
void smrf_fill_holes(smrf_map_f32_t disparity);

/* KITTI's rule: off by more than 3 pixels and by more than 5%. */
bool smrf_is_outlier(float disparity, float truth);

void smrf_scores_add_disparity(smrf_scores_t *scores, smrf_map_f32_t disparity,
                               smrf_map_f32_t truth);
void smrf_scores_merge(smrf_scores_t *into, const smrf_scores_t *from);

#endif
