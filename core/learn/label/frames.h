/* A training's frames, as the pipeline sees them. */
#ifndef SMRF_LEARN_LABEL_FRAMES_H
#define SMRF_LEARN_LABEL_FRAMES_H

#include "core/label/surface/surfaces.h"
#include "core/learn/label/teacher.h"
#include "core/learn/label/train.h"
#include "core/learn/mixtures/truth.h"

/* What every part of a training shares. */
typedef struct {
    const smrf_training_t *training;
    smrf_model_t *model;
    smrf_context_t *context;
    smrf_error_t *error;
    const smrf_teacher_t *teacher,
        *parent;         /* the training's teacher and start; either may be NULL */
    int example_count;   /* of the training's frames, those that were loaded */
    uint64_t sets[256];  /* see smrf_training_t */
    uint8_t groups[256]; /* a label value's class in the model, where it can be only one */
    uint64_t sets_of_groups[SMRF_MAX_CLASSES]; /* for each of the net's classes, its whole group */
    uint64_t new_classes; /* those that the parent lacks, and that some label names alone */
    smrf_arena_t memory;
    smrf_arena_t frame_memory; /* until the next frame is loaded */
} smrf_learner_t;

typedef struct {
    smrf_labelled_frame_t given;
    smrf_result_t result;
    const smrf_surface_t *surfaces; /* NULL without depth */
    const smrf_truth_t *truths;     /* a segment each; NULL without labels */
} smrf_measured_frame_t;

smrf_status_t smrf_frame_load(smrf_measured_frame_t *frame, smrf_learner_t *learner, int index);

/* A rendered street with no labels, for a tuned net to rehearse on. */
smrf_status_t smrf_frame_render(smrf_measured_frame_t *frame, smrf_learner_t *learner, int index);

/* Call it before measuring frames, and give the pool's limit what it returns afterwards. */
int smrf_learner_limit_threads(const smrf_learner_t *learner);

smrf_status_t smrf_learner_check_cancel(const smrf_learner_t *learner);

static inline bool smrf_input_has_depth(const smrf_input_t *input)
{
    return input->right.data && input->camera.baseline_m > 0;
}

/* Makes a lone image a pair of a flat, distant picture, with no depth to use. False when the arena
 * runs out. */
bool smrf_pair_with_itself(smrf_input_t *input, smrf_params_t *params, smrf_arena_t *arena);

/* Runs a loaded frame to its beliefs under a variant or, for SMRF_VARIANT_AUTO, to its segments. */
smrf_status_t smrf_frame_measure(smrf_measured_frame_t *frame, smrf_learner_t *learner,
                                 smrf_variant_t variant);

#endif
