/* Training the label net, by gradient descent on crops. */
#ifndef SMRF_LEARN_LABEL_DESCENT_H
#define SMRF_LEARN_LABEL_DESCENT_H

#include "core/learn/label/examples.h"

/* Gives the learner's model variant=learned. There is an example for each frame. */
smrf_status_t smrf_net_learn(smrf_learner_t *learner, const smrf_example_t *examples);

#endif
