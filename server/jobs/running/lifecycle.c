#include "server/jobs/running/lifecycle.h"

#include "core/base/clock.h"
#include "host/log.h"
#include "server/jobs/running/runner.h"

#define PAUSE_MS 1000

static bool is_settled(smrf_status_t status)
{
    return status == SMRF_OK || status == SMRF_CONFLICT || status == SMRF_NOT_FOUND;
}

/* Results that cannot be stored are not worth computing at full speed. */
static void pause_after(smrf_jobs_t *jobs, const smrf_error_t *error)
{
    const int64_t now = (int64_t)smrf_now_ms();
    if (atomic_exchange(&jobs->paused_until_ms, now + PAUSE_MS) <= now)
        smrf_log(SMRF_LOG_ERROR, "jobs_paused", "%s", error->detail);
}

bool smrf_jobs_take(smrf_jobs_t *jobs, smrf_job_t *job, int most)
{
    if ((int64_t)smrf_now_ms() < atomic_load(&jobs->paused_until_ms))
        return false;
    smrf_error_t error;
    const smrf_status_t status = smrf_store_take(job, &error, jobs->store, most);
    if (!is_settled(status))
        pause_after(jobs, &error);
    return status == SMRF_OK;
}

smrf_status_t smrf_jobs_begin(smrf_jobs_t *jobs, smrf_job_t *job, const char *id)
{
    smrf_error_t error;
    const smrf_status_t status = smrf_store_begin(job, &error, jobs->store, id);
    if (status == SMRF_UNUSABLE) {
        error.status = SMRF_INTERNAL;
        json_t *summary = smrf_failure_summary(&error);
        const bool recorded = smrf_jobs_finish(jobs, id, summary, (smrf_bytes_t){0});
        json_decref(summary);
        return recorded ? SMRF_CONFLICT : SMRF_INTERNAL;
    }
    if (!is_settled(status))
        pause_after(jobs, &error);
    return status;
}

/* NULL where the summary has no such member. */
static const char *member_text(smrf_buffer_t *text, const json_t *summary, const char *name)
{
    json_t *member = json_object_get(summary, name);
    if (member)
        smrf_json_write(text, json_incref(member));
    smrf_buffer_puts(text, "");
    return member ? (const char *)text->data : NULL;
}

static smrf_status_t record(smrf_jobs_t *jobs, smrf_error_t *error, const char *id,
                            const json_t *summary, smrf_bytes_t result)
{
    smrf_buffer_t problem = {0}, camera = {0}, classes = {0};
    const json_t *uncertainty = json_object_get(summary, "uncertainty");
    const smrf_job_outcome_t outcome = {
        .problem = member_text(&problem, summary, "problem"),
        .result = result,
        .camera = member_text(&camera, summary, "camera"),
        .classes = member_text(&classes, summary, "classes"),
        .uncertainty = uncertainty ? json_number_value(uncertainty) : -1,
    };
    const smrf_status_t status = problem.failed || camera.failed || classes.failed
                                     ? smrf_fail_memory(error)
                                     : smrf_store_finish(error, jobs->store, id, &outcome);
    if (status == SMRF_OK) {
        atomic_fetch_add(outcome.problem ? &jobs->failed : &jobs->done, 1);
        if (outcome.problem)
            smrf_log(
                SMRF_LOG_WARNING, "job_failed", "%s: %s", id,
                json_string_value(json_object_get(json_object_get(summary, "problem"), "code")));
        smrf_server_notify(jobs->server, id);
    }
    smrf_buffer_release(&problem);
    smrf_buffer_release(&camera);
    smrf_buffer_release(&classes);
    return status;
}

bool smrf_jobs_finish(smrf_jobs_t *jobs, const char *id, const json_t *summary, smrf_bytes_t result)
{
    smrf_error_t error;
    if (summary && is_settled(record(jobs, &error, id, summary, result)))
        return true;
    if (summary)
        pause_after(jobs, &error);
    return is_settled(smrf_store_release(&error, jobs->store, id));
}
