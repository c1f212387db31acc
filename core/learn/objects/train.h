/* Learning the object net from frames with instance truth. */
#ifndef SMRF_LEARN_OBJECTS_TRAIN_H
#define SMRF_LEARN_OBJECTS_TRAIN_H

#include "core/model/model.h"

typedef struct {
    smrf_input_t input;       /* right.data may be NULL, and camera all zero */
    smrf_map_u16_t instances; /* by pixel of the left image: any number for each object, else 0 */
} smrf_instance_frame_t;

typedef struct {
    int frame_count;
    /* Fills in a frame, which must stay valid until the next call. */
    smrf_status_t (*load)(smrf_instance_frame_t *frame, smrf_error_t *error, void *user, int index);
    /* Optional. task is static, and done runs from 0 to total. */
    void (*progress)(void *user, const char *task, int done, int total);
    void *user;

    const smrf_model_t *model; /* borrowed: it labels the frames */
    const smrf_nn_t *start;    /* borrowed and optional: a net to train further */
    int steps;                 /* at least 1 */
    uint64_t seed;
} smrf_object_training_t;

/* The caller owns the net. The same frames and seed give the same net on any number of threads. */
smrf_status_t smrf_objects_learn(smrf_nn_t **net, smrf_error_t *error, smrf_context_t *context,
                                 const smrf_object_training_t *training);

#endif
