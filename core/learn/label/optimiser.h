/* Turning gradients into steps. */
#ifndef SMRF_LEARN_LABEL_OPTIMISER_H
#define SMRF_LEARN_LABEL_OPTIMISER_H

#include "core/learn/label/student.h"

typedef struct {
    float *momentum, *variance;      /* a parameter each */
    float *step;                     /* a weight each */
    float *squares[SMRF_NET_LAYERS]; /* room for a few, as wide as the layer */
    float unfilled;                  /* the share of variance that is still its starting zero */
    float hidden_rate, last_rate;    /* of a full step, for those layers' weights */
} smrf_optimiser_t;

/* False when the arena's memory runs out. */
bool smrf_optimiser_init(smrf_optimiser_t *optimiser, smrf_arena_t *arena,
                         const smrf_student_t *student);

/* Steps down the sum of count gradients, which lie one after another and are spoiled. pace is 1
 * for a full step. */
void smrf_optimiser_step(smrf_optimiser_t *optimiser, smrf_student_t *student,
                         smrf_context_t *context, float *gradients, int count, float pace);

#endif
