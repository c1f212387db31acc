/* Making a model's beliefs and uncertainty honest, on the held-out examples. */
#ifndef SMRF_LEARN_LABEL_CALIBRATE_H
#define SMRF_LEARN_LABEL_CALIBRATE_H

#include "core/learn/label/examples.h"

/* Sets the net's gain and the edge weights. */
smrf_status_t smrf_calibrate_net(smrf_learner_t *learner, const smrf_example_t *examples);

/* Sets sure_errors for the paper's variants. */
smrf_status_t smrf_calibrate_mixtures(smrf_learner_t *learner, const smrf_example_t *examples);

#endif
