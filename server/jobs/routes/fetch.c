/* A job's files. Only result.json is stored, and the three maps within it are cut out of it. Any
 * other artifact is computed again from the job's exact request when someone asks, which few do. */
#include "host/store/upkeep.h"
#include "proto/bytes/base64.h"
#include "proto/bytes/json_span.h"
#include "server/infer/infer.h"
#include "server/jobs/routes/routes.h"

#include <openssl/sha.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* A disparity map with another scale, or an offset, is not what disparity.png promises. */
static smrf_status_t decode_map(smrf_buffer_t *out, smrf_error_t *error, smrf_bytes_t map)
{
    const smrf_bytes_t scale = smrf_json_member(map, "scale"), data = smrf_json_member(map, "data");
    if (data.size < 2 || smrf_json_member(map, "offset").size ||
        (scale.size && !smrf_bytes_are(scale, "256")))
        return smrf_fail(error, SMRF_NOT_FOUND, "not_stored", "the job's result has no such map");
    return smrf_base64_decode(out, error, "the stored map",
                              (smrf_bytes_t){data.data + 1, data.size - 2});
}

smrf_status_t smrf_job_stored_map(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                                  const char *id, const char *artifact)
{
    static const char *const maps[][2] = {
        {"labels.png", "labels"}, {"disparity.png", "disparity"}, {"segments.png", "segments"}};
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++) {
        if (strcmp(artifact, maps[i][0]) != 0)
            continue;
        smrf_buffer_t result = {0};
        smrf_status_t status = smrf_store_read(&result, error, store, id, SMRF_JOB_RESULT);
        if (status == SMRF_OK)
            status =
                decode_map(out, error, smrf_json_member(smrf_buffer_bytes(&result), maps[i][1]));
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
    smrf_status_t status = *fetch->outputs
                               ? smrf_fields_set(&request->options, error, smrf_option_fields,
                                                 "outputs", fetch->outputs)
                               : SMRF_OK;
    smrf_request_want(request, fetch->artifact);
    smrf_answer_t answer;
    if (status == SMRF_OK)
        status = smrf_worker_run(&answer, error, exchange->server, exchange->worker, request);
    if (status != SMRF_OK)
        return status;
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
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_job_artifact_fields, fetch, NULL, NULL);
    if (status == SMRF_OK)
        status = smrf_job_open(&fetch->job, error, exchange, smrf_exchange_path(exchange, "id"));
    if (status == SMRF_OK)
        status =
            smrf_artifact_find(&fetch->artifact, error, smrf_exchange_path(exchange, "artifact"));
    if (status == SMRF_OK)
        status = smrf_job_require_done(error, &fetch->job);
    if (status != SMRF_OK)
        return status;

    smrf_store_t *store = smrf_jobs_store(exchange->server);
    smrf_buffer_t file = {0};
    status = fetch->artifact == &smrf_artifacts[0] && !*fetch->outputs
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

/* The parts under the names that their routes have. A stored camera serves as a calib file. */
static smrf_status_t load_inputs(smrf_job_request_t *loaded, smrf_error_t *error,
                                 const smrf_exchange_t *exchange)
{
    smrf_job_t job;
    smrf_status_t status = smrf_job_open_path(&job, error, exchange);
    if (status == SMRF_OK)
        status = smrf_job_inputs_load(loaded, error, smrf_jobs_store(exchange->server), job.id);
    smrf_parts_t *parts = &loaded->pack.parts;
    for (int i = 0, seen = 0; i < parts->count; i++)
        if (strcmp(parts->items[i].name, "calib") == 0 && ++seen > 1)
            snprintf(parts->items[i].name, sizeof parts->items[i].name, "calib%d", seen);
    if (status == SMRF_OK && loaded->request.stored_camera.size &&
        !smrf_parts_find(parts, "calib", 0))
        status = smrf_parts_add(parts, error, "calib", NULL, loaded->request.stored_camera);
    return status;
}

static json_t *describe_input(const smrf_part_t *part)
{
    uint8_t hash[SHA256_DIGEST_LENGTH];
    char hex[2 * sizeof hash + 1];
    if (!SHA256(part->bytes.data, part->bytes.size, hash))
        return NULL;
    return json_pack("{ss so sI ss}", "name", part->name, "filename",
                     smrf_json_text(part->filename), "size", (json_int_t)part->bytes.size, "sha256",
                     sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}

/* A sender deletes its own copy on this answer, so it is not given from a damaged database. */
smrf_status_t smrf_job_inputs(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_job_request_t loaded = {0};
    smrf_status_t status = smrf_store_health(error, smrf_jobs_store(exchange->server));
    if (status == SMRF_OK)
        status = load_inputs(&loaded, error, exchange);
    json_t *list = json_array();
    for (int i = 0; status == SMRF_OK && i < loaded.pack.parts.count; i++)
        if (json_array_append_new(list, describe_input(&loaded.pack.parts.items[i])) != 0)
            status = smrf_fail_memory(error);
    if (status == SMRF_OK)
        status = smrf_reply_json(exchange, error, 200, json_pack("{sO}", "inputs", list));
    json_decref(list);
    smrf_job_request_release(&loaded);
    return status;
}

static smrf_status_t reply_input(smrf_exchange_t *exchange, smrf_error_t *error,
                                 const smrf_parts_t *parts, const char *name)
{
    const smrf_part_t *part = smrf_parts_find(parts, name, 0);
    if (part) {
        smrf_buffer_t file = {0};
        smrf_buffer_append(&file, part->bytes.data, part->bytes.size);
        return smrf_reply_buffer(exchange, error, 200, media_type(part->bytes), &file);
    }
    smrf_error_set(error, SMRF_NOT_FOUND, "unknown_input", "the job has no input \"%.80s\"; it has",
                   name);
    for (part = parts->items; part < parts->items + parts->count; part++)
        smrf_error_set(error, SMRF_NOT_FOUND, error->code, "%s %s", error->detail, part->name);
    return SMRF_NOT_FOUND;
}

smrf_status_t smrf_job_input(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_job_request_t loaded = {0};
    smrf_status_t status = load_inputs(&loaded, error, exchange);
    if (status == SMRF_OK)
        status =
            reply_input(exchange, error, &loaded.pack.parts, smrf_exchange_path(exchange, "part"));
    smrf_job_request_release(&loaded);
    return status;
}
