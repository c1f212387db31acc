/* Computes jobs on the daemon's workers, behind interactive requests. Each job has a thread of its
 * own, which fetches its inputs and delivers its result while the workers compute other jobs:
 *
 *   smrf_runner_enter -> fetch -> smrf_runner_compute -> deliver -> smrf_runner_leave
 */
#ifndef SMRF_SERVER_JOBS_RUNNING_RUNNER_H
#define SMRF_SERVER_JOBS_RUNNING_RUNNER_H

#include "host/store/queue.h"
#include "server/jobs/job_request.h"

#include <pthread.h>
#include <semaphore.h>

typedef struct smrf_job_run smrf_job_run_t;

/* Zero-initialise and set server. */
typedef struct {
    smrf_server_t *server;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    smrf_job_run_t *runs; /* in order of entry */
    bool draining;
} smrf_runner_t;

/* Entering initialises it. */
struct smrf_job_run {
    /* What comes of it. The summary is a failure's, or {"camera", "classes", "uncertainty"} and the
     * "descriptor" in base64. */
    json_t *summary;
    smrf_buffer_t result;

    smrf_run_id_t id;
    bool alone, cancelled;
    smrf_job_run_t *next;
    smrf_runner_t *runner;
    const smrf_request_t *request;
    smrf_task_t task;
    sem_t finished;
    double queued_ms;
};

/* The number of threads that keeps every worker busy. */
int smrf_runner_threads(const smrf_server_t *server);

/* A job that was running when its process died may be the cause. It waits here until it is alone,
 * so that if it is, no other job is blamed again. A job leaves only once its result is stored. */
void smrf_runner_enter(smrf_runner_t *runner, smrf_job_run_t *run, const char *id, bool suspect);
void smrf_runner_leave(smrf_job_run_t *run);

/* Leaves the summary NULL where the run was cancelled, or had not started at a drain. */
void smrf_runner_compute(smrf_job_run_t *run, const smrf_request_t *request);

/* {"problem", "passing"}, as a new reference. A passing fault says nothing about the job, such as a
 * lack of memory or a failed read: it is to be run again. The second accepts NULL. */
json_t *smrf_failure_summary(const smrf_error_t *error);
bool smrf_summary_is_passing(const json_t *summary);

/* Frees what came of the run. */
void smrf_job_run_release(smrf_job_run_t *run);

/* Neither blocks. Cancelling NULL cancels every run. */
void smrf_runner_cancel(smrf_runner_t *runner, const char *id);
void smrf_runner_drain(smrf_runner_t *runner);

/* Whether some run has yet to leave. */
bool smrf_runner_is_busy(smrf_runner_t *runner);

#endif
