/* Learning how far to trust the net, and how strongly neighbours should agree. */
#ifndef SMRF_LEARN_LABEL_CALIBRATE_H
#define SMRF_LEARN_LABEL_CALIBRATE_H

#include "core/learn/label/examples.h"
#include "core/model/model.h"

/* Finds the gain on the model's net's scores, and sets its edge weights, so that the MRF's beliefs
 * fit the held-out examples; or the first few, where none is held out. Resets the context's
 * scratch arena. False when memory runs out. */
bool smrf_calibrate(float *gain, smrf_model_t *model, smrf_context_t *context, smrf_arena_t *arena,
                    const smrf_example_t *examples, int count);

#endif
