/* The default backend: this daemon's own workers. */
#include "server/jobs/running/lifecycle.h"
#include "server/jobs/running/runner.h"

#include <stdlib.h>

#define RETRY_MS 500

typedef struct {
    smrf_jobs_t *jobs;
    smrf_runner_t runner;
    smrf_thread_group_t threads;
} local_t;

static void load_and_compute(local_t *local, smrf_job_run_t *run, const smrf_job_t *job)
{
    smrf_job_request_t loaded = {0};
    smrf_error_t error;
    if (smrf_job_request_load(&loaded, &error, local->jobs->server, job) == SMRF_OK)
        smrf_runner_compute(run, &loaded.request);
    else
        run->summary = smrf_failure_summary(&error);
    smrf_job_request_release(&loaded);
}

static void run_job(local_t *local, smrf_job_t *job)
{
    smrf_job_run_t run;
    smrf_runner_enter(&local->runner, &run, job->id, job->attempts > 0);
    const smrf_status_t status = smrf_jobs_begin(local->jobs, job, &run.id);
    if (status == SMRF_OK)
        load_and_compute(local, &run, job);
    while (status != SMRF_CONFLICT &&
           !smrf_jobs_finish(local->jobs, &run.id, run.summary, smrf_buffer_bytes(&run.result),
                             NULL) &&
           smrf_thread_group_sleep(&local->threads, RETRY_MS))
        continue;
    smrf_runner_leave(&run);
    smrf_job_run_release(&run);
}

static void *work(void *state)
{
    local_t *local = state;
    while (!smrf_thread_group_stopping(&local->threads)) {
        smrf_job_t job;
        if (smrf_jobs_take(local->jobs, &job, INT_MAX)) {
            smrf_thread_group_wake(&local->threads); /* there may be more */
            run_job(local, &job);
        } else {
            smrf_thread_group_wait(&local->threads, RETRY_MS);
        }
    }
    return NULL;
}

static void wake(void *state)
{
    local_t *local = state;
    smrf_thread_group_wake(&local->threads);
}

static void cancel(void *state, const char *id)
{
    local_t *local = state;
    smrf_runner_cancel(&local->runner, id);
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    if (server->settings->role != SMRF_NODE_STANDALONE)
        return SMRF_OK;
    local_t *local = *state = calloc(1, sizeof *local);
    if (!local)
        return smrf_fail_memory(error);
    local->jobs = smrf_server_state(server, &smrf_jobs_module);
    local->jobs->backend = (smrf_backend_t){wake, cancel, local};
    local->runner.server = server;
    return smrf_thread_group_start(&local->threads, error, "job", smrf_runner_threads(server), work,
                                   local);
}

static void drain(void *state)
{
    local_t *local = state;
    if (!local)
        return;
    smrf_thread_group_stop(&local->threads);
    smrf_runner_drain(&local->runner);
}

static bool is_busy(void *state)
{
    local_t *local = state;
    return local && smrf_runner_is_busy(&local->runner);
}

static void abandon(void *state)
{
    if (state)
        cancel(state, NULL);
}

static void stop(void *state)
{
    local_t *local = state;
    if (local)
        smrf_thread_group_join(&local->threads);
    free(local);
}

const smrf_module_t smrf_local_jobs_module = {
    .start = start, .drain = drain, .is_busy = is_busy, .abandon = abandon, .stop = stop};
