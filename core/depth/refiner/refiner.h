/* The learned stage that turns matches and planes into dense disparity. refiner.c describes it. */
#ifndef SMRF_DEPTH_REFINER_REFINER_H
#define SMRF_DEPTH_REFINER_REFINER_H

#include "core/depth/refiner/state.h"

#define SMRF_FAST_PASSES 2
#define SMRF_BEST_PASSES 6

static inline int smrf_refiner_passes(smrf_stereo_t stereo)
{
    return stereo == SMRF_STEREO_BEST || stereo == SMRF_STEREO_PCBP ? SMRF_BEST_PASSES
                                                                    : SMRF_FAST_PASSES;
}

/* Shown each net's input before the net runs, while the candidates are still those it describes.
 * The small choice net's is shown only where its pass is the last. */
typedef void smrf_refiner_watch_fn(void *user, const smrf_refiner_t *refiner,
                                   smrf_refiner_net_t which, const smrf_nn_tensor_t *input);

typedef struct {
    const smrf_nn_t *const *nets; /* borrowed: SMRF_REFINER_NETS of them */
    int passes;                   /* up to SMRF_BEST_PASSES */
    smrf_refiner_watch_fn *watch; /* optional, for training */
    void *user;
    bool only_watch_last; /* the last pass stops once its input has been shown */
} smrf_refiner_plan_t;

/* Needs the frame's matches and planes. The result is answer_q4, with right and sky. False when
 * memory runs out, or on cancellation. */
bool smrf_refiner_run(smrf_refiner_t *refiner, const smrf_frame_t *frame,
                      const smrf_refiner_plan_t *plan);

/* An upper bound on its scratch memory, for a pair of this size in pixels. */
size_t smrf_refiner_bytes(int width, int height, int disparities, const smrf_params_t *params);

#endif
