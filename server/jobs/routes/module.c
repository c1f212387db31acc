/* The module: its routes, its start and stop, and the maintenance. */
#include "host/file.h"
#include "host/log.h"
#include "host/timestamp.h"
#include "server/cluster/cluster.h"
#include "server/jobs/routes/routes.h"
#include "server/metrics.h"

#include <stdlib.h>

#define MAX_ATTEMPTS 5
#define MIN_FREE_BYTES ((uint64_t)256 << 20)
#define JANITOR_MS 1000
#define DAY_MS 86400e3

static const smrf_field_t submit_headers[] = {
    {"Idempotency-Key", .help = "The same key and content from the same client give the same job"},
    {0},
};

static const smrf_route_doc_t submit_doc = {
    "Store a pair and queue it; 202 means that it is on disk",
    {smrf_option_fields, smrf_job_submit_fields},
    .headers = submit_headers,
    .body = "Pair",
    .body_type = SMRF_MULTIPART_TYPE,
    .status = 202,
    .reply = "Job",
};
static const smrf_route_doc_t list_doc = {
    "List jobs; an upload token sees only its own",
    {smrf_job_list_fields},
    .reply = "JobList",
};
static const smrf_route_doc_t show_doc = {
    "Show a job, or wait for it", {smrf_job_show_fields}, .reply = "Job"};
static const smrf_route_doc_t delete_doc = {"Delete a job with its inputs, result and corrections",
                                            .status = 204};
static const smrf_route_doc_t cancel_doc = {"Cancel an unfinished job; its inputs stay",
                                            .reply = "Job"};
static const smrf_route_doc_t retry_doc = {"Queue a failed or cancelled job again", .status = 202,
                                           .reply = "Job"};
static const smrf_route_doc_t artifact_doc = {
    "A file of a done job's result", {smrf_job_artifact_fields}, .reply = SMRF_REPLY_ARTIFACT};
static const smrf_route_doc_t input_doc = {
    "An input as it was sent: left, right, pair, calib, calib2, mask or disparity",
    .reply = "Binary", .reply_type = "application/octet-stream"};

#define ROUTE(method, path, body, step, doc)                                                       \
    {                                                                                              \
        method, "/v1/jobs" path, SMRF_ROLE_UPLOAD, body, SMRF_ON_DISK, step, &(doc)                \
    }

static const smrf_route_t routes[] = {
    ROUTE("POST", "", SMRF_BODY_LARGE, smrf_job_submit, submit_doc),
    ROUTE("GET", "", SMRF_BODY_NONE, smrf_job_list, list_doc),
    ROUTE("GET", "/{id}", SMRF_BODY_NONE, smrf_job_show, show_doc),
    ROUTE("DELETE", "/{id}", SMRF_BODY_NONE, smrf_job_delete, delete_doc),
    ROUTE("POST", "/{id}/cancel", SMRF_BODY_NONE, smrf_job_cancel, cancel_doc),
    ROUTE("POST", "/{id}/retry", SMRF_BODY_NONE, smrf_job_retry, retry_doc),
    ROUTE("GET", "/{id}/{artifact}", SMRF_BODY_NONE, smrf_job_artifact, artifact_doc),
    ROUTE("GET", "/{id}/inputs/{part}", SMRF_BODY_NONE, smrf_job_input, input_doc),
};

smrf_store_t *smrf_jobs_store(const smrf_server_t *server)
{
    const smrf_jobs_t *jobs = smrf_server_state(server, &smrf_jobs_module);
    return jobs->store;
}

static bool model_in_use(void *store, const char *version)
{
    return smrf_store_uses_model(store, version);
}

/* Applies retention, and lets go of the model versions that no job names any more. */
static void *tidy(void *state)
{
    smrf_jobs_t *jobs = state;
    const double days = jobs->server->settings->retention_days;
    int expired = 0;
    while (smrf_thread_group_sleep(&jobs->maintenance, expired ? 0 : JANITOR_MS)) {
        if (days > 0)
            expired =
                smrf_store_expire(jobs->store, smrf_timestamp_now_ms() - (int64_t)(days * DAY_MS));
        if (expired)
            smrf_log(SMRF_LOG_INFO, "jobs_expired", "%d jobs were past retention-days", expired);
        if (atomic_exchange(&jobs->deleted, false) || expired)
            smrf_registry_prune(jobs->server->models, model_in_use, jobs->store);
    }
    return NULL;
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
    jobs->backend =
        settings->role == SMRF_NODE_GATEWAY ? &smrf_gateway_backend : &smrf_local_backend;

    const smrf_store_limits_t limits = {(uint64_t)settings->quota_mb << 20, MIN_FREE_BYTES,
                                        MAX_ATTEMPTS};
    char folder[PATH_MAX];
    if (smrf_path_format(folder, error, "%s/jobs", settings->data_dir) != SMRF_OK ||
        smrf_store_open(&jobs->store, error, folder, &limits) != SMRF_OK ||
        jobs->backend->start(&jobs->backend_state, error, jobs) != SMRF_OK)
        return error->status;
    return smrf_thread_group_start(&jobs->maintenance, error, "maintenance", 1, tidy, jobs);
}

static void drain(void *state)
{
    smrf_jobs_t *jobs = state;
    if (jobs)
        jobs->backend->drain(jobs->backend_state);
}

static void abandon(void *state)
{
    smrf_jobs_t *jobs = state;
    if (jobs && jobs->backend->abandon)
        jobs->backend->abandon(jobs->backend_state);
}

static void stop(void *state)
{
    smrf_jobs_t *jobs = state;
    if (!jobs)
        return;
    smrf_thread_group_join(&jobs->maintenance);
    if (jobs->backend_state)
        jobs->backend->stop(jobs->backend_state);
    smrf_store_close(jobs->store);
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
    if (jobs->backend->metrics)
        jobs->backend->metrics(jobs->backend_state, page);
}

const smrf_module_t smrf_jobs_module = {SMRF_ROUTES(routes), .start = start,
                                        .drain = drain,      .abandon = abandon,
                                        .stop = stop,        .metrics = write_metrics};
