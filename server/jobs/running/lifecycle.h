/* The one life of a job, whichever backend computes it:
 *
 *   accept -> take -> begin -> finish
 *               ^------'--- release
 *
 * The local backend goes through these steps on its own threads. A gateway takes a job to offer it
 * to the cluster, and does the rest when a worker node calls. */
#ifndef SMRF_SERVER_JOBS_RUNNING_LIFECYCLE_H
#define SMRF_SERVER_JOBS_RUNNING_LIFECYCLE_H

#include "host/store/queue.h"
#include "server/jobs/jobs.h"
#include "server/work/thread_group.h"

/* The module that computes the jobs. It starts after smrf_jobs_module, and fills this in. */
typedef struct {
    void (*wake)(void *state);                   /* a job has been queued */
    void (*cancel)(void *state, const char *id); /* its result is no longer wanted */
    void *state;
} smrf_backend_t;

/* The backend of a standalone daemon: its own workers. */
extern const smrf_module_t smrf_local_jobs_module;

/* The state of smrf_jobs_module. */
typedef struct {
    smrf_server_t *server;
    smrf_bucket_t *bucket; /* or NULL */
    smrf_store_t *store;
    smrf_backend_t backend;
    smrf_thread_group_t expiry, sweepers, database_check, bucket_check, checksums;
    atomic_bool deleted;             /* a job, since the models were last pruned */
    _Atomic int64_t paused_until_ms; /* after the store has failed */
    _Atomic int64_t accepted, repeated, done, failed, delayed;
} smrf_jobs_t;

/* False when nothing can run just now, or most are taken: try again when woken, or in a second. */
bool smrf_jobs_take(smrf_jobs_t *jobs, smrf_job_t *job, int most);

/* SMRF_CONFLICT or SMRF_NOT_FOUND where the job is not to be run after all. */
smrf_status_t smrf_jobs_begin(smrf_jobs_t *jobs, smrf_job_t *job, const smrf_run_id_t *id);

/* Stores a run's summary, and its result: the bytes, or what it has put in the bucket. With no
 * summary, a passing fault or no way to store the result, the job goes back in the queue. False
 * where not even that could be recorded: call it again later. */
bool smrf_jobs_finish(smrf_jobs_t *jobs, const smrf_run_id_t *id, const json_t *summary,
                      smrf_bytes_t result, const smrf_blob_t *uploaded);

#endif
