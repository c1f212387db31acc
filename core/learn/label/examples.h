/* The frames that the net learns from, kept as its inputs and targets. */
#ifndef SMRF_LEARN_LABEL_EXAMPLES_H
#define SMRF_LEARN_LABEL_EXAMPLES_H

#include "core/learn/label/frames.h"

/* Examples have this many times the usual pixels each way, so that zooming in does not blur. */
#define SMRF_EXAMPLE_FINENESS 2

#define SMRF_THUMBNAIL_CELLS 48

/* Mean lumas on a coarse grid, by which frames of one place can be told. */
typedef struct {
    uint8_t of[SMRF_THUMBNAIL_CELLS];
} smrf_thumbnail_t;

/* A picture with what is known of it. A tensor that it lacks has no bytes. */
typedef struct {
    smrf_scene_t scene;
    smrf_map_u8_t values;    /* the frame's label values, by pixel of the scene */
    smrf_map_u8_t likeliest; /* a class of the net by those and the teacher, or SMRF_NO_LABEL */
    smrf_nn_tensor_t logits; /* the teacher's, by usual pixel */
    smrf_nn_tensor_t depth;
    smrf_nn_tensor_t features; /* of the model's backbone, or else of the teacher's */
} smrf_picture_t;

/* For the mixtures alone, it has no picture. */
typedef struct {
    smrf_picture_t picture;
    smrf_thumbnail_t thumbnail;
    int source;
    bool labelled, has_depth;
    bool held_out;  /* it calibrates the beliefs before it is learned */
    bool rehearsed; /* nothing but the parent says what it shows */
    /* In a tuning: the labelled pixels of the usual scene, those that the parent puts in a wrong
     * group, and those that are of a class which it lacks. */
    struct {
        int labelled, wrong, unknown;
    } parent;
} smrf_example_t;

/* In the learner's memory. */
smrf_status_t smrf_example_make(smrf_example_t *example, smrf_learner_t *learner,
                                const smrf_measured_frame_t *frame, bool rehearsed);

/* Holds out a sixth of the labelled pairs, or failing those of the labelled frames: the ones that
 * look least like any other. Where one source has most of them, they come from that one. */
void smrf_examples_hold_out(smrf_example_t *examples, int count);

#endif
