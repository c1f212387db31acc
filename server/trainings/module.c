/* The module: its routes, and the thread that runs the trainings one after another. */
#include "host/json_file.h"
#include "host/log.h"
#include "server/jobs/job_query.h"
#include "server/metrics.h"
#include "server/trainings/run.h"
#include "server/trainings/trainings.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Beside a request or a job on the same core, a training gets a quarter of it. Any lower, and a
 * busy machine would starve it while it holds a lock that requests need. */
#define NICENESS 5
#define IDLE_MS 5000
#define MAX_ATTEMPTS 3 /* that the daemon died in, perhaps because of the training */
#define MAX_RESTARTS 20
#define BUCKET_PAUSE_MS 15000

static smrf_status_t run_with_restarts(smrf_error_t *error, smrf_trainings_t *trainings,
                                       const json_t *record)
{
    if (json_integer_value(json_object_get(record, "attempts")) > MAX_ATTEMPTS)
        return smrf_fail(error, SMRF_INTERNAL, "too_many_attempts",
                         "the daemon died %d times during this training; if it ran out of memory, "
                         "lower training-memory-mb",
                         MAX_ATTEMPTS);
    smrf_status_t status;
    int restarts = 0;
    do {
        status = smrf_training_run(error, trainings->server, trainings->records, record);
    } while (
        restarts++ < MAX_RESTARTS &&
        (status == SMRF_STALE ||
         (status == SMRF_BUSY && smrf_thread_group_wait(&trainings->thread, BUCKET_PAUSE_MS))));
    return status;
}

static void run_one(smrf_trainings_t *trainings, const json_t *record)
{
    const char *id = smrf_json_string_of(record, "id");
    smrf_error_t error;
    smrf_log(SMRF_LOG_INFO, "training_started", "%s", id);
    const smrf_status_t status = run_with_restarts(&error, trainings, record);
    smrf_training_finish(trainings->records, status == SMRF_OK ? NULL : &error);
    if (status == SMRF_OK || status == SMRF_CANCELLED)
        smrf_log(SMRF_LOG_INFO, status == SMRF_OK ? "training_done" : "training_stopped", "%s", id);
    else
        smrf_log(SMRF_LOG_ERROR, "training_failed", "%s: %s", id, error.detail);
    smrf_server_notify(trainings->server, id);
}

/* Linux gives each thread its own niceness, which the threads that it starts inherit. */
static void *work(void *state)
{
    smrf_trainings_t *trainings = state;
    const id_t self = (id_t)gettid();
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + NICENESS);
    while (!smrf_thread_group_stopping(&trainings->thread)) {
        json_t *record;
        smrf_error_t error;
        const smrf_status_t status = smrf_training_take(&record, &error, trainings->records);
        if (status == SMRF_OK)
            run_one(trainings, record);
        else if (status != SMRF_NOT_FOUND)
            smrf_log(SMRF_LOG_ERROR, "training_delayed", "%s", error.detail);
        json_decref(record);
        if (status != SMRF_OK)
            smrf_thread_group_wait(&trainings->thread, IDLE_MS);
    }
    return NULL;
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    if (server->settings->role == SMRF_NODE_WORKER)
        return SMRF_OK;
    smrf_trainings_t *trainings = *state = calloc(1, sizeof *trainings);
    if (!trainings)
        return smrf_fail_memory(error);
    trainings->server = server;
    const smrf_status_t status =
        smrf_training_records_open(&trainings->records, error, server->settings->data_dir);
    return status == SMRF_OK
               ? smrf_thread_group_start(&trainings->thread, error, "training", 1, work, trainings)
               : status;
}

/* A training is too long to wait for. It starts again with the next daemon. */
static void drain(void *state)
{
    smrf_trainings_t *trainings = state;
    if (!trainings || !trainings->records)
        return;
    smrf_thread_group_stop(&trainings->thread);
    smrf_training_interrupt(trainings->records);
}

static void stop(void *state)
{
    smrf_trainings_t *trainings = state;
    if (!trainings)
        return;
    drain(state);
    smrf_thread_group_join(&trainings->thread);
    smrf_training_records_close(trainings->records);
    free(trainings);
}

static void write_metrics(void *state, smrf_metrics_page_t *page)
{
    const smrf_trainings_t *trainings = state;
    if (!trainings)
        return;
    int counts[SMRF_JOB_STATUS_COUNT];
    smrf_training_count(counts, trainings->records);
    smrf_metrics_family(page, "trainings", "gauge", "Trainings, by status.");
    for (int i = 0; i < SMRF_JOB_STATUS_COUNT; i++)
        smrf_metrics_sample(page, "status", smrf_job_status_names[i], counts[i]);
}

static const smrf_field_t start_headers[] = {
    {"Idempotency-Key", .help = "The same key from the same client gives the same training"},
    {0},
};

static const smrf_route_doc_t start_doc = {"Queue a training on the approved jobs",
                                           .headers = start_headers, .body = "NewTraining",
                                           .status = 202, .reply = "Training"};
static const smrf_route_doc_t list_doc = {
    "List trainings, newest first", {smrf_training_list_fields}, .reply = "TrainingList"};
static const smrf_route_doc_t show_doc = {
    "Show a training, or wait for it", {smrf_training_show_fields}, .reply = "Training"};
static const smrf_route_doc_t cancel_doc = {"Cancel an unfinished training", .reply = "Training"};
static const smrf_route_doc_t delete_doc = {
    "Delete a finished training's record; its version stays", .status = 204};
static const smrf_route_doc_t compare_doc = {
    "Score a training's model again, against the model that a name serves now",
    .body = "NewComparison", .status = 202, .reply = "Training"};
static const smrf_route_doc_t promote_doc = {
    "Serve a training's model under a name, unless it is worse than what that serves",
    .body = "Promotion", .reply = "Model"};
static const smrf_route_doc_t artifact_doc = {
    "A file of what a kept version makes of a job's pair; nothing is stored",
    .reply = SMRF_REPLY_ARTIFACT};
static const smrf_route_doc_t relabel_doc = {
    "Label done jobs again with this model, but for those corrected or approved",
    {smrf_job_query_fields},
    .status = 202,
    .reply = "Relabelling"};

#define ROUTE(method, path, role, body, place, step, doc)                                          \
    {                                                                                              \
        method, "/v1/" path, SMRF_ROLE_##role, SMRF_BODY_##body, SMRF_ON_##place, step, &(doc)     \
    }

static const smrf_route_t routes[] = {
    ROUTE("POST", "trainings", ADMIN, SMALL, DISK, smrf_trainings_start, start_doc),
    ROUTE("GET", "trainings", ANNOTATE, NONE, DISK, smrf_trainings_list, list_doc),
    ROUTE("GET", "trainings/{id}", ANNOTATE, NONE, DISK, smrf_trainings_show, show_doc),
    ROUTE("DELETE", "trainings/{id}", ADMIN, NONE, DISK, smrf_trainings_delete, delete_doc),
    ROUTE("POST", "trainings/{id}/cancel", ADMIN, NONE, DISK, smrf_trainings_cancel, cancel_doc),
    ROUTE("POST", "trainings/{id}/compare", ADMIN, SMALL, DISK, smrf_trainings_compare,
          compare_doc),
    ROUTE("POST", "trainings/{id}/promote", ADMIN, SMALL, DISK, smrf_trainings_promote,
          promote_doc),
    ROUTE("GET", "versions/{version}/jobs/{id}/{artifact}", ANNOTATE, NONE, WORKER,
          smrf_version_artifact, artifact_doc),
    ROUTE("POST", "models/{name}/relabel", ADMIN, NONE, DISK, smrf_jobs_relabel, relabel_doc),
};

const smrf_module_t smrf_trainings_module = {SMRF_ROUTES(routes), .start = start, .drain = drain,
                                             .stop = stop, .metrics = write_metrics};
