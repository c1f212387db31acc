/* From a training's frames to its model. */
#ifndef SMRF_SERVER_TRAININGS_LEARNING_H
#define SMRF_SERVER_TRAININGS_LEARNING_H

#include "server/trainings/frames.h"
#include "server/trainings/records.h"

/* All borrowed. */
typedef struct {
    smrf_training_frames_t *frames;
    smrf_training_records_t *records; /* for progress */
    const smrf_model_t *parent;
    const smrf_model_t *teacher; /* optional */
    int steps, seed;
} smrf_learning_t;

/* Learns from the frames that are not withheld, as far as memory allows, and marks those seen.
 * Appends the model's file, and gives the model as that reads, which the caller destroys. */
smrf_status_t smrf_learn_from_jobs(smrf_model_t **learned, smrf_buffer_t *file, smrf_error_t *error,
                                   const smrf_learning_t *learning);

#endif
