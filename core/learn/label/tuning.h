/* Training a model further, so that it keeps what it knew without its first frames at hand. */
#ifndef SMRF_LEARN_LABEL_TUNING_H
#define SMRF_LEARN_LABEL_TUNING_H

#include "core/learn/label/examples.h"

typedef struct {
    int steps;
    float restraint;  /* for smrf_nn_restrain */
    int rehearsed;    /* how many of a step's crops come from the rehearsal examples */
    bool keeps_right; /* where the parent is right, its beliefs are the target and not the label */
} smrf_tuning_plan_t;

/* From the number of labelled examples, and how often the parent is wrong on them. */
smrf_tuning_plan_t smrf_tuning_plan(const smrf_example_t *examples, int count);

/* Makes the parent's answers on this very crop its teacher's logits. With keeps_right, the labels
 * that those agree with are taken away. False when the context's scratch memory runs out. */
bool smrf_tuning_ask_parent(smrf_picture_t *crop, smrf_context_t *context,
                            const smrf_learner_t *learner, bool keeps_right);

/* A teacher says nothing of a class that it lacks. This gives each such class, in the crop's
 * teacher's logits, a little less than the odds that the net has just given it. */
void smrf_tuning_fill_unknown(const smrf_picture_t *crop, const smrf_nn_tensor_t *own_logits,
                              const smrf_teacher_t *teacher);

#endif
