/* The compute workers' contexts, and the one memory budget that they share. The budget covers both
 * running work and what idle contexts keep for their next frame. */
#ifndef SMRF_WORK_WORKER_H
#define SMRF_WORK_WORKER_H

#include "core/stereomrf.h"

typedef struct smrf_workers smrf_workers_t;

/* A running task's view of its worker. */
typedef struct {
    smrf_context_t *context;
    const atomic_bool *cancel; /* the running task's */
    smrf_workers_t *workers;
} smrf_worker_t;

/* Call before taking memory in proportion to a frame: it waits until the running task may use this
 * much in all, and may trim the context, which ends the life of its last result. The share is given
 * back when the task ends. Fails when the whole budget is too small, or the task is cancelled. */
smrf_status_t smrf_worker_reserve(smrf_worker_t *worker, smrf_error_t *error, size_t bytes);

#endif
