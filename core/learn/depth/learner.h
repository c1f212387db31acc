/* One net in training, with a buffer of crops from the frames that it saw last. */
#ifndef SMRF_LEARN_DEPTH_LEARNER_H
#define SMRF_LEARN_DEPTH_LEARNER_H

#include "core/base/random.h"
#include "core/depth/refiner/state.h"
#include "core/learn/depth/pair.h"

typedef struct smrf_depth_learner smrf_depth_learner_t;

/* It lives in the arena, and borrows the context and the net. NULL when memory runs out. */
smrf_depth_learner_t *smrf_depth_learner_make(smrf_arena_t *arena, smrf_context_t *context,
                                              smrf_nn_t *net, smrf_refiner_net_t which,
                                              uint64_t seed);

/* Takes crops of the net's input, in place of the oldest. The targets are the frame's cells'. */
void smrf_depth_learner_add(smrf_depth_learner_t *learner, const smrf_refiner_t *refiner,
                            const smrf_nn_tensor_t *input, const smrf_cell_target_t *targets);

/* Step number step of steps, after at least one frame was added. The net follows now and then, and
 * at the last. Returns the loss of a cell. */
float smrf_depth_learner_step(smrf_depth_learner_t *learner, int step, int steps, float peak_rate);

#endif
