/* The routes that show, wait for, cancel, retry and delete jobs. */
#include "server/jobs/routes/routes.h"

#include <string.h>

smrf_status_t smrf_job_open(smrf_job_t *job, smrf_error_t *error, const smrf_exchange_t *exchange,
                            const char *id)
{
    const smrf_status_t status = smrf_store_find(job, error, smrf_jobs_store(exchange->server), id);
    if (status == SMRF_OK && !smrf_role_includes(exchange->role, SMRF_ROLE_ANNOTATE) &&
        strcmp(job->client, exchange->client) != 0)
        return smrf_fail_unknown_job(error, id);
    return status;
}

smrf_status_t smrf_job_require_done(smrf_error_t *error, const smrf_job_t *job)
{
    if (job->status == SMRF_JOB_DONE)
        return SMRF_OK;
    const char *status = smrf_job_status_names[job->status];
    if (smrf_job_is_finished(job))
        return smrf_fail(error, SMRF_CONFLICT, "job_has_no_result",
                         "job %s has the status %s, and so no result; see GET /v1/jobs/%s", job->id,
                         status, job->id);
    return smrf_fail(error, SMRF_CONFLICT, "job_not_done",
                     "job %s is still %s; wait for it with GET /v1/jobs/%s?wait=30", job->id,
                     status, job->id);
}

const smrf_field_t smrf_job_show_fields[] = {
    {"wait", SMRF_FIELD_NUMBER, 0, "Seconds to wait for the job to be done, failed or cancelled",
     .fallback = "0", .min = 0, .max = 300},
    {0},
};

static smrf_status_t show_now(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return smrf_reply_job(exchange, error, 200, smrf_exchange_path(exchange, "id"));
}

smrf_status_t smrf_job_show(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *id = smrf_exchange_path(exchange, "id");
    double wait_s;
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_job_show_fields, &wait_s, NULL, NULL);
    if (status != SMRF_OK)
        return status;
    if (wait_s > 0 && strlen(id) == SMRF_JOB_ID_LENGTH)
        smrf_exchange_watch(exchange, id);
    smrf_job_t job;
    status = smrf_job_open(&job, error, exchange, id);
    if (status != SMRF_OK)
        return status;
    if (wait_s > 0 && !smrf_job_is_finished(&job))
        return smrf_exchange_wait(exchange, 1e3 * wait_s, SMRF_ON_DISK, show_now);
    return show_now(exchange, error);
}

smrf_status_t smrf_job_open_path(smrf_job_t *job, smrf_error_t *error,
                                 const smrf_exchange_t *exchange)
{
    const smrf_status_t status = smrf_exchange_check_query(exchange, error, (const char *[]){NULL});
    return status == SMRF_OK
               ? smrf_job_open(job, error, exchange, smrf_exchange_path(exchange, "id"))
               : status;
}

static void call_off(smrf_jobs_t *jobs, const smrf_job_t *job)
{
    if (!smrf_job_is_finished(job))
        jobs->backend.cancel(jobs->backend.state, job->id);
    smrf_server_notify(jobs->server, job->id);
}

smrf_status_t smrf_job_cancel(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_jobs_t *jobs = exchange->state;
    smrf_job_t job;
    smrf_status_t status = smrf_job_open_path(&job, error, exchange);
    if (status == SMRF_OK)
        status = smrf_store_cancel(error, jobs->store, job.id);
    if (status != SMRF_OK)
        return status;
    call_off(jobs, &job);
    return smrf_reply_job(exchange, error, 200, job.id);
}

smrf_status_t smrf_jobs_retry(smrf_jobs_t *jobs, smrf_error_t *error, const char *id)
{
    const smrf_status_t status = smrf_store_retry(error, jobs->store, id);
    if (status == SMRF_OK)
        jobs->backend.wake(jobs->backend.state);
    return status;
}

smrf_status_t smrf_job_retry(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_job_t job;
    smrf_status_t status = smrf_job_open_path(&job, error, exchange);
    if (status == SMRF_OK)
        status = smrf_jobs_retry(exchange->state, error, job.id);
    return status == SMRF_OK ? smrf_reply_job(exchange, error, 202, job.id) : status;
}

void smrf_jobs_note_deleted(smrf_jobs_t *jobs, const smrf_job_t *job)
{
    call_off(jobs, job);
    atomic_store(&jobs->deleted, true);
    smrf_thread_group_wake(&jobs->sweepers);
}

smrf_status_t smrf_job_delete(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_jobs_t *jobs = exchange->state;
    smrf_job_t job;
    const bool annotator = smrf_role_includes(exchange->role, SMRF_ROLE_ANNOTATE);
    smrf_status_t status = smrf_job_open_path(&job, error, exchange);
    if (status == SMRF_OK)
        status = smrf_store_delete(error, jobs->store, job.id, annotator);
    if (status != SMRF_OK)
        return status;
    smrf_jobs_note_deleted(jobs, &job);
    return smrf_reply_static(exchange, 204, NULL, NULL, 0);
}
