/* A training pair, taken as far as the planes of stereo=fast. */
#ifndef SMRF_LEARN_PCBP_EXAMPLE_H
#define SMRF_LEARN_PCBP_EXAMPLE_H

#include "core/frame/frame.h"
#include "core/learn/pcbp/train.h"

/* Its frame points at its result, so it must not move. */
typedef struct {
    smrf_arena_t memory; /* owns all the rest; release it */
    smrf_result_t result;
    smrf_frame_t frame;
    smrf_map_f32_t truth; /* by cell; 0 is unknown */
} smrf_pcbp_example_t;

/* The example must start as all zero. It borrows nothing from the pair but frame.left and right. */
smrf_status_t smrf_pcbp_example_make(smrf_pcbp_example_t *example, smrf_error_t *error,
                                     smrf_context_t *context, const smrf_pcbp_pair_t *pair);

/* The progress of a whole training, in ticks of about equal work. */
typedef struct {
    const smrf_pcbp_training_t *training;
    int done, total;
} smrf_ticker_t;

static inline void smrf_tick(smrf_ticker_t *ticker)
{
    if (ticker->training->progress)
        ticker->training->progress(ticker->training->user, ++ticker->done, ticker->total);
}

#endif
