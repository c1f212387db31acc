/* Choosing each cell's disparity. choice.c describes how. */
#ifndef SMRF_DEPTH_PCBP_CHOICE_CHOICE_H
#define SMRF_DEPTH_PCBP_CHOICE_CHOICE_H

#include "core/depth/pcbp/choice/features_kernel.h"

/* Candidates of one row. */
typedef struct {
    int count;
    smrf_candidate_t candidates[SMRF_CHOICE_BATCH];
    smrf_features_t features[SMRF_CHOICE_BATCH];
    smrf_verdict_t verdicts[SMRF_CHOICE_BATCH];
} smrf_choice_batch_t;

/* Shown every batch once it is judged, from any thread. */
typedef void smrf_choice_watch_fn(void *user, const smrf_choice_batch_t *batch, int y);

#define SMRF_CHOICE_ROUNDS 3

typedef struct {
    const smrf_choice_net_t *net;
    int rounds;
    smrf_choice_watch_fn *watch; /* optional, for training */
    void *user;
} smrf_choice_t;

/* Fills in frame->chosen. False when memory runs out, or on cancellation. */
bool smrf_choose_disparities(smrf_frame_t *frame, const smrf_choice_t *choice);

#endif
