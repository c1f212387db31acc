/* A job's files. Only result.json is stored, and the three maps within it are cut out of it. Any
 * other artifact is computed again from the job's exact request when someone asks, which few do. */
#include "proto/bytes/base64.h"
#include "server/infer/infer.h"
#include "server/jobs/routes/routes.h"

#include <stdlib.h>
#include <string.h>

/* The text between opening and the next closing; its data is NULL where there is none. */
static smrf_bytes_t between(smrf_bytes_t text, const char *opening, char closing)
{
    const uint8_t *found =
        text.size ? memmem(text.data, text.size, opening, strlen(opening)) : NULL;
    if (!found)
        return (smrf_bytes_t){0};
    text = smrf_bytes_after(text, (size_t)(found - text.data) + strlen(opening));
    return smrf_bytes_split(&text, closing);
}

/* Parsing the whole result would take a hundred times as long. These openings cannot occur inside
 * a string, where their quotes would be escaped. */
static smrf_status_t cut_map(smrf_buffer_t *out, smrf_error_t *error, smrf_bytes_t result,
                             const char *opening)
{
    const smrf_bytes_t map = between(result, opening, '}');
    const smrf_bytes_t scale = between(map, "\"scale\":", ','),
                       data = between(map, "\"data\":\"", '"');
    const bool has_offset = between(map, "\"offset\":", ',').size > 0;
    if (!data.size || has_offset || (scale.data && !smrf_bytes_are(scale, "256")))
        return smrf_fail(error, SMRF_NOT_FOUND, "not_stored", "the job's result has no such map");
    return smrf_base64_decode(out, error, "the stored map", data);
}

smrf_status_t smrf_job_stored_map(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                                  const char *id, const char *artifact)
{
    static const char *const maps[][2] = {{"labels.png", "\"labels\":{"},
                                          {"disparity.png", "\"disparity\":{"},
                                          {"segments.png", "\"segments\":{"}};
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++) {
        if (strcmp(artifact, maps[i][0]) != 0)
            continue;
        smrf_buffer_t result = {0};
        smrf_status_t status = smrf_store_read(&result, error, store, id, SMRF_JOB_RESULT);
        if (status == SMRF_OK)
            status = cut_map(out, error, smrf_buffer_bytes(&result), maps[i][1]);
        smrf_buffer_release(&result);
        return status;
    }
    return smrf_fail(error, SMRF_NOT_FOUND, "not_stored", "%s is not kept with a job", artifact);
}

typedef struct {
    smrf_job_t job;
    const smrf_artifact_t *artifact;
    char outputs[128];
} fetch_t;

const smrf_field_t smrf_job_artifact_fields[] = {
    {"outputs", SMRF_FIELD_TEXT, offsetof(fetch_t, outputs),
     "For result.json: other outputs than the job's own, which are then computed",
     .max = sizeof((fetch_t *)0)->outputs - 1},
    {0},
};

static smrf_status_t compute_artifact(smrf_exchange_t *exchange, smrf_error_t *error,
                                      smrf_request_t *request)
{
    const fetch_t *fetch = exchange->data;
    if (*fetch->outputs && smrf_fields_set(&request->options, error, smrf_option_fields, "outputs",
                                           fetch->outputs) != SMRF_OK)
        return error->status;
    smrf_request_want(request, fetch->artifact);
    smrf_answer_t answer;
    if (smrf_worker_run(&answer, error, exchange->server, exchange->worker, request) != SMRF_OK)
        return error->status;
    answer.queue_ms = exchange->queue_ms;
    return smrf_reply_artifact(exchange, error, fetch->artifact, &answer);
}

/* The inputs are read here, on the worker, so that no request holds them while it waits. */
static smrf_status_t recompute(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const fetch_t *fetch = exchange->data;
    smrf_job_request_t loaded = {0};
    smrf_status_t status = smrf_job_request_load(&loaded, error, exchange->server, &fetch->job);
    if (status == SMRF_OK)
        status = compute_artifact(exchange, error, &loaded.request);
    smrf_job_request_release(&loaded);
    return status;
}

smrf_status_t smrf_job_artifact(smrf_exchange_t *exchange, smrf_error_t *error)
{
    fetch_t *fetch = exchange->data = calloc(1, sizeof *fetch);
    exchange->release = free;
    if (!fetch)
        return smrf_fail_memory(error);
    if (smrf_exchange_fields(exchange, error, smrf_job_artifact_fields, fetch, NULL, NULL) !=
            SMRF_OK ||
        smrf_job_open(&fetch->job, error, exchange, smrf_exchange_path(exchange, "id")) !=
            SMRF_OK ||
        smrf_artifact_find(&fetch->artifact, error, smrf_exchange_path(exchange, "artifact")) !=
            SMRF_OK ||
        smrf_job_require_done(error, &fetch->job) != SMRF_OK)
        return error->status;

    smrf_store_t *store = smrf_jobs_store(exchange->server);
    smrf_buffer_t file = {0};
    smrf_status_t status =
        fetch->artifact == &smrf_artifacts[0] && !*fetch->outputs
            ? smrf_store_read(&file, error, store, fetch->job.id, SMRF_JOB_RESULT)
            : smrf_job_stored_map(&file, error, store, fetch->job.id, fetch->artifact->name);
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, 200, fetch->artifact->media_type, &file);
    smrf_buffer_release(&file);
    return status == SMRF_NOT_FOUND ? smrf_exchange_then(exchange, SMRF_ON_WORKER, recompute)
                                    : status;
}

static const char *media_type(smrf_bytes_t bytes)
{
    if (smrf_bytes_start_with(bytes, "\x89PNG"))
        return "image/png";
    return smrf_bytes_start_with(bytes, "\xff\xd8\xff") ? "image/jpeg" : "application/octet-stream";
}

/* A stored camera serves as a calib file, so it goes by that name. */
static smrf_status_t find_input(smrf_bytes_t *bytes, smrf_error_t *error,
                                const smrf_job_request_t *loaded, const char *name)
{
    const smrf_parts_t *parts = &loaded->pack.parts;
    const bool second = strcmp(name, "calib2") == 0;
    const smrf_part_t *part = smrf_parts_find(parts, second ? "calib" : name, second);
    const smrf_bytes_t camera = loaded->request.stored_camera;
    if (part || (camera.size && strcmp(name, "calib") == 0)) {
        *bytes = part ? part->bytes : camera;
        return SMRF_OK;
    }
    smrf_error_set(error, SMRF_NOT_FOUND, "unknown_input",
                   "the job has no input \"%.80s\"; it has%s", name, camera.size ? " calib" : "");
    for (part = parts->items; part < parts->items + parts->count; part++)
        smrf_error_set(error, SMRF_NOT_FOUND, error->code, "%s %s%s", error->detail, part->name,
                       part == smrf_parts_find(parts, part->name, 1) ? "2" : "");
    return SMRF_NOT_FOUND;
}

smrf_status_t smrf_job_input(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_job_t job;
    smrf_job_request_t loaded = {0};
    smrf_bytes_t input;
    smrf_status_t status = smrf_job_open_path(&job, error, exchange);
    if (status == SMRF_OK)
        status = smrf_job_inputs_load(&loaded, error, smrf_jobs_store(exchange->server), job.id);
    if (status == SMRF_OK)
        status = find_input(&input, error, &loaded, smrf_exchange_path(exchange, "part"));
    if (status == SMRF_OK) {
        smrf_buffer_t file = {0};
        smrf_buffer_append(&file, input.data, input.size);
        status = smrf_reply_buffer(exchange, error, 200, media_type(input), &file);
    }
    smrf_job_request_release(&loaded);
    return status;
}
