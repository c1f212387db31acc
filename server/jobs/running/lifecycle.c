#include "server/jobs/running/lifecycle.h"
#include "proto/bytes/base64.h"

#include "core/base/clock.h"
#include "host/log.h"
#include "host/store/upkeep.h"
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
    smrf_error_t error;
    if ((int64_t)smrf_now_ms() < atomic_load(&jobs->paused_until_ms) ||
        smrf_store_health(&error, jobs->store) != SMRF_OK)
        return false;
    const smrf_status_t status = smrf_store_take(job, &error, jobs->store, most);
    if (!is_settled(status))
        pause_after(jobs, &error);
    return status == SMRF_OK;
}

smrf_status_t smrf_jobs_begin(smrf_jobs_t *jobs, smrf_job_t *job, const smrf_run_id_t *id)
{
    smrf_error_t error;
    const smrf_status_t status = smrf_store_begin(job, &error, jobs->store, id);
    if (status == SMRF_UNUSABLE) {
        error.status = SMRF_INTERNAL;
        json_t *summary = smrf_failure_summary(&error);
        const bool recorded = smrf_jobs_finish(jobs, id, summary, (smrf_bytes_t){0}, NULL);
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
    return member && !text->failed ? (const char *)text->data : NULL;
}

static const char *problem_text(const json_t *summary, const char *name)
{
    const char *text =
        json_string_value(json_object_get(json_object_get(summary, "problem"), name));
    return text ? text : "";
}

static smrf_status_t record(smrf_jobs_t *jobs, smrf_error_t *error, const smrf_run_id_t *id,
                            const json_t *summary, smrf_bytes_t result, const smrf_blob_t *uploaded)
{
    smrf_buffer_t problem = {0}, camera = {0}, classes = {0}, objects = {0}, descriptor = {0};
    const char *encoded = json_string_value(json_object_get(summary, "descriptor"));
    /* A job that lacks one gets it at the next start. */
    if (encoded &&
        smrf_base64_decode(&descriptor, error, "descriptor", smrf_bytes_of(encoded)) != SMRF_OK)
        smrf_buffer_clear(&descriptor);
    const json_t *uncertainty = json_object_get(summary, "uncertainty");
    const smrf_job_outcome_t outcome = {
        .problem = member_text(&problem, summary, "problem"),
        .result = result,
        .uploaded = uploaded,
        .camera = member_text(&camera, summary, "camera"),
        .classes = member_text(&classes, summary, "classes"),
        .objects = member_text(&objects, summary, "objects"),
        .uncertainty = uncertainty ? json_number_value(uncertainty) : -1,
        .descriptor = smrf_buffer_bytes(&descriptor),
    };
    const smrf_status_t status = problem.failed || camera.failed || classes.failed || objects.failed
                                     ? smrf_fail_memory(error)
                                     : smrf_store_finish(error, jobs->store, id, &outcome);
    if (status == SMRF_OK) {
        atomic_fetch_add(outcome.problem ? &jobs->failed : &jobs->done, 1);
        if (outcome.problem)
            smrf_log(SMRF_LOG_WARNING, "job_failed", "%s: %s", id->job,
                     problem_text(summary, "code"));
        smrf_server_notify(jobs->server, id->job);
    }
    smrf_buffer_release(&problem);
    smrf_buffer_release(&camera);
    smrf_buffer_release(&classes);
    smrf_buffer_release(&objects);
    smrf_buffer_release(&descriptor);
    return status;
}

/* fault is a failure's summary, or NULL. */
static bool release(smrf_jobs_t *jobs, const smrf_run_id_t *id, const json_t *fault)
{
    smrf_buffer_t problem = {0};
    smrf_error_t error;
    const smrf_status_t status =
        smrf_store_release(&error, jobs->store, id, member_text(&problem, fault, "problem"));
    smrf_buffer_release(&problem);
    if (status == SMRF_OK && fault) {
        atomic_fetch_add(&jobs->delayed, 1);
        smrf_log(SMRF_LOG_WARNING, "job_delayed", "%s: %s", id->job, problem_text(fault, "detail"));
    }
    return is_settled(status);
}

bool smrf_jobs_finish(smrf_jobs_t *jobs, const smrf_run_id_t *id, const json_t *summary,
                      smrf_bytes_t result, const smrf_blob_t *uploaded)
{
    if (!summary || smrf_summary_is_passing(summary))
        return release(jobs, id, summary);
    smrf_error_t error;
    if (is_settled(record(jobs, &error, id, summary, result, uploaded)))
        return true;
    pause_after(jobs, &error);
    json_t *fault = smrf_failure_summary(&error);
    const bool released = release(jobs, id, fault);
    json_decref(fault);
    return released;
}
