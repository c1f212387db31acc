#ifndef SMRF_LEARN_LABEL_TRAIN_H
#define SMRF_LEARN_LABEL_TRAIN_H

#include "core/learn/label/examples.h"
#include "core/learn/train.h"

/* Adds variant=learned to a model, from at least one example. False when memory runs out. */
bool smrf_net_learn(smrf_model_t *model, smrf_context_t *context, smrf_arena_t *arena,
                    smrf_example_t *examples, int count, const smrf_training_t *training);

#endif
