/* Another model, whose logits the net learns to give where the frames have no labels (Hinton,
 * Vinyals and Dean, 2015). */
#ifndef SMRF_LEARN_LABEL_TEACHER_H
#define SMRF_LEARN_LABEL_TEACHER_H

#include "core/label/net/net.h"

typedef struct {
    const smrf_model_t *model; /* borrowed */
    smrf_nn_t *net;            /* its net, as a dense one */
    int class_count;
    uint64_t members[SMRF_MAX_CLASSES]; /* for each class to learn, the teacher's that make it up */
} smrf_teacher_t;

/* Refuses a teacher that lacks one of the classes that the learning model's net scores. Release the
 * teacher, which starts as zeros, whether or not this succeeds. */
smrf_status_t smrf_teacher_init(smrf_teacher_t *teacher, smrf_error_t *error,
                                const smrf_model_t *model, const smrf_model_t *learning);
void smrf_teacher_release(smrf_teacher_t *teacher);

/* The logits of the classes to learn, at each pixel of the scene, from the arena. False when that
 * or scratch memory runs out. */
bool smrf_teacher_logits(smrf_nn_tensor_t *logits, smrf_arena_t *arena, smrf_context_t *context,
                         const smrf_teacher_t *teacher, smrf_net_input_t input);

#endif
