/* Fitting the choice net to examples. */
#ifndef SMRF_LEARN_PCBP_DESCENT_H
#define SMRF_LEARN_PCBP_DESCENT_H

#include "core/learn/pcbp/examples.h"

#define SMRF_DESCENT_BATCH 512 /* examples a step */
#define SMRF_STEPS_A_TICK 1000

/* Improves the parameters, or starts them afresh if they are all 0. False when
 * memory runs out. */
bool smrf_choice_descend(float parameters[SMRF_CHOICE_PARAMETERS], smrf_context_t *context,
                         smrf_choice_examples_t *examples, int steps, smrf_ticker_t *ticker);

#endif
