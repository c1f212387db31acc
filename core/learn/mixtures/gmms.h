/* Learning Yu et al.'s mixtures: one for each class and each thing that a segment emits. */
#ifndef SMRF_LEARN_MIXTURES_GMMS_H
#define SMRF_LEARN_MIXTURES_GMMS_H

#include "core/base/random.h"
#include "core/label/surface/surfaces.h"
#include "core/learn/mixtures/truth.h"
#include "core/model/model.h"

/* An even sample, of bounded size, of the points seen so far. */
typedef struct {
    smrf_vec3_t *points;
    int64_t seen;
} smrf_reservoir_t;

/* Zero-initialise, and seed random. */
typedef struct {
    smrf_reservoir_t of[SMRF_MAX_CLASSES][SMRF_OBSERVATIONS];
    smrf_random_t random;
} smrf_observations_t;

/* Adds a frame's labelled segments; surfaces is NULL where it has no depth. False when memory runs
 * out. */
bool smrf_observations_add(smrf_observations_t *observations, smrf_arena_t *arena,
                           const smrf_frame_t *frame, const smrf_surface_t *surfaces,
                           const smrf_truth_t *truths);

/* Sets the model's mixtures, and its variants to those of the five that they allow: none, where no
 * segment had a label. */
void smrf_gmms_learn(smrf_model_t *model, smrf_pool_t *pool,
                     const smrf_observations_t *observations);

#endif
