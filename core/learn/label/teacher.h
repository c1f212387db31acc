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
    uint64_t unknown;                   /* a bit for each class that has none */
} smrf_teacher_t;

/* Release the teacher, which starts as zeros, whether or not this succeeds. */
smrf_status_t smrf_teacher_init(smrf_teacher_t *teacher, smrf_error_t *error,
                                const smrf_model_t *model, const smrf_model_t *learning);
void smrf_teacher_release(smrf_teacher_t *teacher);

/* The logits of the classes to learn, at each pixel of the scene, from the arena. False when that
 * or scratch memory runs out. */
bool smrf_teacher_logits(smrf_nn_tensor_t *logits, smrf_arena_t *arena, smrf_context_t *context,
                         const smrf_teacher_t *teacher, smrf_net_input_t input);

/* Of a set of classes that is not empty, the one with the largest of those logits at a pixel. */
static inline int smrf_teacher_choice(const smrf_teacher_t *teacher, const smrf_nn_tensor_t *logits,
                                      int x, int y, uint64_t set)
{
    const uint8_t *pixel = logits->bytes + smrf_nn_at(logits, x, y);
    set &= UINT64_MAX >> (64 - teacher->class_count);
    int best = __builtin_ctzll(set);
    for (; set; set &= set - 1)
        best = pixel[__builtin_ctzll(set)] > pixel[best] ? __builtin_ctzll(set) : best;
    return best;
}

#endif
