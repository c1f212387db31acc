/* The module: its routes, its start and its stop. */
#include "host/store/upkeep.h"
#include "server/jobs/job_query.h"
#include "server/jobs/routes/routes.h"
#include "server/jobs/running/upkeep.h"
#include "server/metrics.h"

#include <stdlib.h>

#define MAX_ATTEMPTS 5
#define MIN_FREE_BYTES ((uint64_t)256 << 20)

static const smrf_field_t submit_headers[] = {
    {"Idempotency-Key", .help = "The same key and content from the same client give the same job"},
    {0},
};

static const smrf_route_doc_t submit_doc = {
    "Store a pair and queue it; 202 means that it is stored durably",
    {smrf_option_fields, smrf_job_submit_fields},
    .headers = submit_headers,
    .body = "Pair",
    .body_type = SMRF_MULTIPART_TYPE,
    .status = 202,
    .reply = "Job",
};
static const smrf_route_doc_t list_doc = {
    "List jobs; an upload token sees only its own",
    {smrf_job_query_fields, smrf_job_list_fields},
    .reply = "JobList",
};
static const smrf_route_doc_t show_doc = {
    "Show a job, or wait for it", {smrf_job_show_fields}, .reply = "Job"};
static const smrf_route_doc_t delete_doc = {"Delete a job with its inputs, result and corrections",
                                            .status = 204};
static const smrf_route_doc_t cancel_doc = {"Cancel an unfinished job; its inputs stay",
                                            .reply = "Job"};
static const smrf_route_doc_t retry_doc = {
    "Queue a job again that failed, was cancelled or has a damaged result", .status = 202,
    .reply = "Job"};
static const smrf_route_doc_t artifact_doc = {
    "A file of a done job's result", {smrf_job_artifact_fields}, .reply = SMRF_REPLY_ARTIFACT};
static const smrf_route_doc_t input_doc = {
    "An input as it was sent: left, right, pair, calib, calib2 and so on, mask or disparity",
    .reply = "Binary", .reply_type = "application/octet-stream"};

static const smrf_route_doc_t inputs_doc = {
    "Read a job's stored inputs back, check them, and list them", .reply = "JobInputs"};
static const smrf_route_doc_t filters_doc = {
    "The vehicles, classes and models that a listing can select", .reply = "JobFilters"};

#define ROUTE(method, path, body, place, step, doc)                                                \
    {                                                                                              \
        method, "/v1/jobs" path, SMRF_ROLE_UPLOAD, SMRF_BODY_##body, SMRF_ON_##place, step, &(doc) \
    }

static const smrf_route_t routes[] = {
    ROUTE("POST", "", LARGE, FRAMES, smrf_job_submit_after_previous, submit_doc),
    ROUTE("GET", "", NONE, DISK, smrf_job_list, list_doc),
    ROUTE("GET", "/{id}", NONE, DISK, smrf_job_show, show_doc),
    ROUTE("DELETE", "/{id}", NONE, DISK, smrf_job_delete, delete_doc),
    ROUTE("POST", "/{id}/cancel", NONE, DISK, smrf_job_cancel, cancel_doc),
    ROUTE("POST", "/{id}/retry", NONE, FRAMES, smrf_job_retry, retry_doc),
    ROUTE("GET", "/{id}/{artifact}", NONE, FRAMES, smrf_job_artifact, artifact_doc),
    ROUTE("GET", "/{id}/inputs", NONE, FRAMES, smrf_job_inputs, inputs_doc),
    ROUTE("GET", "/{id}/inputs/{part}", NONE, FRAMES, smrf_job_input, input_doc),
    {"GET", "/v1/job-filters", SMRF_ROLE_ANNOTATE, SMRF_BODY_NONE, SMRF_ON_DISK, smrf_job_filters,
     &filters_doc},
};

smrf_store_t *smrf_jobs_store(const smrf_server_t *server)
{
    const smrf_jobs_t *jobs = smrf_server_state(server, &smrf_jobs_module);
    return jobs->store;
}

static smrf_status_t check(smrf_error_t *error, const smrf_settings_t *settings)
{
    smrf_bucket_t *bucket;
    const smrf_status_t status = smrf_bucket_open(&bucket, error, settings);
    smrf_bucket_close(bucket);
    return status;
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    const smrf_settings_t *settings = server->settings;
    if (settings->role == SMRF_NODE_WORKER)
        return SMRF_OK;
    smrf_jobs_t *jobs = *state = calloc(1, sizeof *jobs);
    if (!jobs)
        return smrf_fail_memory(error);
    jobs->server = server;
    smrf_status_t status = smrf_bucket_open(&jobs->bucket, error, settings);
    const smrf_store_options_t options = {.data_dir = settings->data_dir,
                                          .bucket = jobs->bucket,
                                          .quota_bytes = (uint64_t)settings->quota_mb << 20,
                                          .min_free_bytes = MIN_FREE_BYTES,
                                          .max_attempts = MAX_ATTEMPTS,
                                          .is_owner = true};
    if (status == SMRF_OK)
        status = smrf_store_open(&jobs->store, error, &options);
    return status == SMRF_OK ? smrf_upkeep_start(jobs, error) : status;
}

static smrf_status_t check_ready(void *state, smrf_error_t *error)
{
    const smrf_jobs_t *jobs = state;
    return jobs ? smrf_store_health(error, jobs->store) : SMRF_OK;
}

static void abandon(void *state)
{
    smrf_jobs_t *jobs = state;
    if (jobs)
        smrf_bucket_interrupt(jobs->bucket);
}

static void stop(void *state)
{
    smrf_jobs_t *jobs = state;
    if (!jobs)
        return;
    smrf_upkeep_stop(jobs);
    smrf_store_close(jobs->store);
    smrf_bucket_close(jobs->bucket);
    free(jobs);
}

static void write_metrics(void *state, smrf_metrics_page_t *page)
{
    smrf_jobs_t *jobs = state;
    if (!jobs)
        return;
    smrf_store_totals_t totals;
    smrf_error_t error;
    if (smrf_store_totals(&totals, &error, jobs->store) == SMRF_OK) {
        smrf_metrics_family(page, "jobs", "gauge", "Stored jobs, by status.");
        for (int i = 0; i < SMRF_JOB_STATUS_COUNT; i++)
            smrf_metrics_sample(page, "status", smrf_job_status_names[i], (double)totals.jobs[i]);
        smrf_metrics_family(page, "jobs_bytes", "gauge", "Stored inputs and results.");
        smrf_metrics_sample(page, NULL, NULL, (double)totals.bytes);
    }
    smrf_metrics_family(page, "job_events_total", "counter", "What has happened to jobs.");
    smrf_metrics_sample(page, "event", "accepted", (double)atomic_load(&jobs->accepted));
    smrf_metrics_sample(page, "event", "repeated", (double)atomic_load(&jobs->repeated));
    smrf_metrics_sample(page, "event", "done", (double)atomic_load(&jobs->done));
    smrf_metrics_sample(page, "event", "failed", (double)atomic_load(&jobs->failed));
    smrf_metrics_sample(page, "event", "delayed", (double)atomic_load(&jobs->delayed));
}

const smrf_module_t smrf_jobs_module = {
    SMRF_ROUTES(routes), .check = check, .start = start,          .check_ready = check_ready,
    .abandon = abandon,  .stop = stop,   .metrics = write_metrics};
