/* The one life of a job, whichever backend computes it:
 *
 *   accept -> take -> begin -> finish
 *               ^------'--- release
 *
 * The local backend goes through these steps on its own threads. A gateway takes a job to offer it
 * to the cluster, and does the rest when a worker calls. */
#ifndef SMRF_SERVER_JOBS_RUNNING_LIFECYCLE_H
#define SMRF_SERVER_JOBS_RUNNING_LIFECYCLE_H

#include "server/jobs/jobs.h"
#include "server/work/thread_group.h"

typedef struct smrf_jobs smrf_jobs_t;

/* start, drain, stop, and the optional abandon and metrics are as a module's. */
typedef struct {
    smrf_status_t (*start)(void **state, smrf_error_t *error, smrf_jobs_t *jobs);
    void (*wake)(void *state);                   /* a job has been queued */
    void (*cancel)(void *state, const char *id); /* its result is no longer wanted */
    void (*drain)(void *state);
    void (*stop)(void *state);
    void (*abandon)(void *state);
    void (*metrics)(void *state, smrf_metrics_page_t *page);
} smrf_backend_t;

extern const smrf_backend_t smrf_local_backend;

/* The state of smrf_jobs_module. */
struct smrf_jobs {
    smrf_server_t *server;
    smrf_store_t *store;
    const smrf_backend_t *backend;
    void *backend_state;
    smrf_thread_group_t maintenance;
    atomic_bool deleted;             /* a job, since the maintenance last looked */
    _Atomic int64_t paused_until_ms; /* after a result could not be stored */
    _Atomic int64_t accepted, repeated, done, failed;
};

/* False when nothing can run just now, or most are taken: try again when woken, or in a second. */
bool smrf_jobs_take(smrf_jobs_t *jobs, smrf_job_t *job, int most);

/* SMRF_CONFLICT or SMRF_NOT_FOUND where the job is not to be run after all. */
smrf_status_t smrf_jobs_begin(smrf_jobs_t *jobs, smrf_job_t *job, const char *id);

/* Stores a run's summary and result. With no summary, or no room for the result, the job goes back
 * in the queue. False where not even that could be recorded: call it again later. */
bool smrf_jobs_finish(smrf_jobs_t *jobs, const char *id, const json_t *summary,
                      smrf_bytes_t result);

#endif
