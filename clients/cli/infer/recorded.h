/* The frames of a video or a bag on their way through a batch. */
#ifndef SMRF_CLIENTS_CLI_INFER_RECORDED_H
#define SMRF_CLIENTS_CLI_INFER_RECORDED_H

#include "clients/cli/infer/batch.h"

/* What the workers share. */
struct smrf_batch_recording {
    smrf_recording_t *recording;
    const char *path;
    pthread_mutex_t lock; /* guards recording and what follows */
    smrf_status_t status; /* a failure ends the recording */
    smrf_error_t error;
};

/* Each worker calls this once, and takes frames in turn until there are no more. */
void smrf_batch_run_recorded(smrf_batch_t *batch, smrf_batch_worker_t *worker);

#endif
