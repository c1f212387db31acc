/* The edge net in training, with a buffer of the edge cells that it saw last. */
#ifndef SMRF_LEARN_DEPTH_EDGE_LEARNER_H
#define SMRF_LEARN_DEPTH_EDGE_LEARNER_H

#include "core/depth/refiner/state.h"

typedef struct smrf_edge_learner smrf_edge_learner_t;

/* It lives in the arena, and borrows the context and the net. NULL when memory runs out. */
smrf_edge_learner_t *smrf_edge_learner_make(smrf_arena_t *arena, smrf_context_t *context,
                                            smrf_nn_t *net, uint64_t seed);

/* After all of the refiner's passes. The truth is by pixel, and 0 is unknown. */
void smrf_edge_learner_add(smrf_edge_learner_t *learner, const smrf_refiner_t *refiner,
                           const smrf_map_f32_t *truth);

/* Step number step of steps. The net follows at the last. */
void smrf_edge_learner_step(smrf_edge_learner_t *learner, int step, int steps, float peak_rate);

#endif
