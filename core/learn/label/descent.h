/* Training the label net, by gradient descent on crops. */
#ifndef SMRF_LEARN_LABEL_DESCENT_H
#define SMRF_LEARN_LABEL_DESCENT_H

#include "core/learn/label/examples.h"

/* Gives the learner's model variant=learned. After the examples of its frames come any
 * rendered ones, which makes count in all. */
smrf_status_t smrf_net_learn(smrf_learner_t *learner, const smrf_example_t *examples, int count);

#endif
