/* The stored jobs as a training's frames: which there are, which show one scene, and their pixels.
 */
#ifndef SMRF_SERVER_TRAININGS_FRAMES_H
#define SMRF_SERVER_TRAININGS_FRAMES_H

#include "core/learn/label/train.h"
#include "proto/model/class_match.h"
#include "server/annotate/annotate.h"
#include "server/trainings/holdout.h"

/* Zero-initialise, set the first four, and release on failure too. */
typedef struct {
    smrf_server_t *server;
    smrf_workspace_t *workspace;
    const atomic_bool *cancel;
    smrf_class_map_t *classes; /* the new model's; reading labels adds codes to them */

    smrf_training_frame_t *items; /* the approved ones first, each kind in no meaningful order */
    int count, approved_count;
    int unreadable;     /* jobs that were left out because their files are damaged */
    bool has_fine_jobs; /* some approved job was labelled in finer classes */
    size_t frame_bytes; /* a bound on the memory to decode and compute any one of them */

    /* The job that was loaded last. */
    smrf_job_request_t loaded;
    smrf_job_classes_t job_classes;
    smrf_arena_t memory;
} smrf_training_frames_t;

typedef struct {
    const smrf_model_t *parent; /* for the memory that a frame takes */
    int most_unlabelled;
    bool adds_classes; /* those that approved jobs have and the classes lack */
} smrf_frame_survey_t;

/* Finds the approved jobs, and unlabelled ones from all over the newest, and reads each once. */
smrf_status_t smrf_training_frames_find(smrf_training_frames_t *frames, smrf_error_t *error,
                                        const smrf_frame_survey_t *survey);

/* Valid until the next call, with the request in frames->loaded. Labels are codes of the classes.
 * SMRF_STALE where the job has been deleted, or an approved one changed, since it was found. */
smrf_status_t smrf_training_frame_load(smrf_labelled_frame_t *frame, smrf_error_t *error,
                                       smrf_training_frames_t *frames, int index);

void smrf_training_frames_release(smrf_training_frames_t *frames);

#endif
