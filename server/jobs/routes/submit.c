/* POST /v1/jobs. Whatever can be refused without decoding is refused now, while the sender is still
 * there to hear it. */
#include "host/log.h"
#include "proto/api/state.h"
#include "proto/artifacts/artifacts.h"
#include "proto/image/complete.h"
#include "server/jobs/routes/routes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_KEY 255
#define MAX_METADATA 16384

/* What the sender says about the frame. */
typedef struct {
    char vehicle[SMRF_MAX_VEHICLE + 1];
    char captured_at[SMRF_TIMESTAMP_SIZE];
    char metadata[MAX_METADATA + 1];
    char previous_job[SMRF_JOB_ID_LENGTH + 1];
} frame_info_t;

const smrf_field_t smrf_job_submit_fields[] = {
    {"vehicle", SMRF_FIELD_TEXT, offsetof(frame_info_t, vehicle),
     "The vehicle that took the frame; by default the name of an upload token",
     .max = SMRF_MAX_VEHICLE},
    {"captured_at", SMRF_FIELD_TEXT, offsetof(frame_info_t, captured_at),
     "When it was taken: RFC 3339 with a zone, or seconds since 1970",
     .max = SMRF_TIMESTAMP_SIZE - 1},
    {"metadata", SMRF_FIELD_TEXT, offsetof(frame_info_t, metadata),
     "A JSON object of your own, kept with the job; it may be a part of the body instead",
     .max = MAX_METADATA},
    {SMRF_PREVIOUS_JOB, SMRF_FIELD_TEXT, offsetof(frame_info_t, previous_job),
     "The job of the frame before this one in a drive; it need not be done",
     .max = SMRF_JOB_ID_LENGTH},
    {0},
};

typedef struct {
    frame_info_t info;
    smrf_parts_t parts;
    smrf_parts_t stored_parts; /* borrowed from those, and from the camera */
    smrf_request_t request;
    smrf_lookup_t found;
    smrf_buffer_t options, options_json, head;
    smrf_new_job_t job;
    const smrf_previous_job_t *previous; /* or NULL */
} upload_t;

static smrf_status_t take_info_part(upload_t *upload, smrf_error_t *error,
                                    const smrf_field_t *field)
{
    smrf_bytes_t value = smrf_parts_take(&upload->parts, field->name);
    if (!value.data)
        return SMRF_OK;
    value = smrf_bytes_text(value);
    char *text = (char *)&upload->info + field->offset;
    if (*text)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "%s is in both the query and the body; give it once", field->name);
    if (value.size > (size_t)field->max)
        return smrf_fail(error, SMRF_TOO_LARGE, "part_too_large",
                         "%s has %zu bytes, and the limit is %.0f", field->name, value.size,
                         field->max);
    if (memchr(value.data, 0, value.size))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option", "%s is not UTF-8 text", field->name);
    memcpy(text, value.data, value.size);
    return SMRF_OK;
}

/* A JSON body's strings are read as base64, so only the metadata, an object, can stand there. */
static smrf_status_t take_info_parts(upload_t *upload, smrf_error_t *error, smrf_bytes_t body)
{
    for (const smrf_field_t *field = smrf_job_submit_fields; field->name; field++) {
        const smrf_part_t *part = smrf_parts_find(&upload->parts, field->name, 0);
        const bool decoded = part && (uintptr_t)part->bytes.data - (uintptr_t)body.data > body.size;
        if (decoded && field->offset != offsetof(frame_info_t, metadata))
            return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                             "with a JSON body, %s goes in the query", field->name);
        const smrf_status_t status = take_info_part(upload, error, field);
        if (status != SMRF_OK)
            return status;
    }
    return SMRF_OK;
}

static smrf_status_t check_vehicle(smrf_error_t *error, const char *vehicle)
{
    json_t *text = json_string(vehicle);
    bool plain = text != NULL;
    json_decref(text);
    for (const char *c = vehicle; *c; c++)
        plain &= (unsigned char)*c >= ' ' && *c != 0x7f;
    return plain ? SMRF_OK
                 : smrf_fail(error, SMRF_MALFORMED, "bad_option",
                             "vehicle must be UTF-8 text with no control characters");
}

static smrf_status_t check_metadata(smrf_error_t *error, const char *text)
{
    json_t *value;
    const smrf_status_t status = smrf_json_parse(&value, error, "metadata", smrf_bytes_of(text));
    if (status != SMRF_OK)
        return status;
    const bool is_object = json_is_object(value) && text[strspn(text, " \t\r\n")] == '{';
    json_decref(value);
    return is_object ? SMRF_OK
                     : smrf_fail(error, SMRF_MALFORMED, "bad_option",
                                 "metadata must be a JSON object, such as {\"route\": 7}");
}

static smrf_status_t read_info(upload_t *upload, smrf_error_t *error,
                               const smrf_exchange_t *exchange)
{
    frame_info_t *info = &upload->info;
    smrf_new_job_t *job = &upload->job;
    if (!*info->vehicle && exchange->role == SMRF_ROLE_UPLOAD)
        snprintf(info->vehicle, sizeof info->vehicle, "%s", exchange->client);
    job->client = exchange->client;
    job->vehicle = info->vehicle;
    job->time_ns = smrf_timestamp_now_ms() * 1000000;
    if (*info->captured_at) {
        const smrf_status_t status =
            smrf_timestamp_parse(&job->time_ns, error, "captured_at", info->captured_at);
        if (status != SMRF_OK)
            return status;
        smrf_timestamp_format(info->captured_at, job->time_ns);
        job->captured_at = info->captured_at;
    }
    if (*info->metadata) {
        const smrf_status_t status = check_metadata(error, info->metadata);
        if (status != SMRF_OK)
            return status;
        job->metadata = info->metadata;
    }
    job->key = smrf_exchange_header(exchange, "Idempotency-Key");
    if (job->key && (!*job->key || strlen(job->key) > MAX_KEY))
        return smrf_fail(error, SMRF_MALFORMED, "bad_idempotency_key",
                         "Idempotency-Key has %zu bytes; it must have 1 to %d", strlen(job->key),
                         MAX_KEY);
    return check_vehicle(error, info->vehicle);
}

static smrf_status_t read_sequence(upload_t *upload, smrf_error_t *error)
{
    smrf_options_t *options = &upload->request.options;
    const bool named = *upload->info.previous_job,
               sent = smrf_parts_find(&upload->parts, SMRF_PREVIOUS_PART, 0);
    if (named && (sent || !upload->previous))
        return smrf_fail(
            error, SMRF_MALFORMED, "bad_option",
            "previous_job goes in the query, and takes the place of the part previous");
    options->sequence |= named || sent;
    if (options->sequence && isnan(options->time_s) && upload->job.captured_at)
        options->time_s = (double)upload->job.time_ns / 1e9;
    return SMRF_OK;
}

static smrf_status_t read_upload(upload_t *upload, smrf_error_t *error,
                                 const smrf_exchange_t *exchange)
{
    const smrf_bytes_t body = {exchange->body, exchange->body_size};
    const char *type = smrf_exchange_header(exchange, "Content-Type");
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_option_fields, &upload->request.options,
                             smrf_job_submit_fields, &upload->info);
    if (status == SMRF_OK)
        status = smrf_parts_parse(&upload->parts, error, type, body);
    if (status == SMRF_OK)
        status = take_info_parts(upload, error, body);
    if (status == SMRF_OK)
        status = read_info(upload, error, exchange);
    if (status == SMRF_OK)
        status = read_sequence(upload, error);
    if (status != SMRF_OK)
        return status;
    upload->request.parts = &upload->parts;
    smrf_options_format(&upload->options, &upload->request.options);
    return smrf_buffer_check(&upload->options, error);
}

static bool has_parts_of(const smrf_parts_t *parts, const smrf_parts_t *other)
{
    for (int i = 0; i < other->count; i++) {
        const smrf_part_t *wanted = &other->items[i], *part;
        for (int nth = 0; (part = smrf_parts_find(parts, wanted->name, nth)); nth++)
            if (part->bytes.size == wanted->bytes.size &&
                (!part->bytes.size ||
                 !memcmp(part->bytes.data, wanted->bytes.data, part->bytes.size)))
                break;
        if (!part)
            return false;
    }
    return true;
}

/* What a repeated upload has that the first had not, or NULL. */
static const char *find_difference(const upload_t *upload, const smrf_job_request_t *first,
                                   const smrf_buffer_t *first_options)
{
    if (!has_parts_of(&first->pack.parts, &upload->parts) ||
        !has_parts_of(&upload->parts, &first->pack.parts))
        return "files";
    if (strcmp((const char *)first_options->data, (const char *)upload->options.data) != 0)
        return "options";
    for (const smrf_field_t *field = smrf_job_submit_fields; field->name; field++)
        if (strcmp(smrf_pack_text(&first->pack, field->name),
                   (const char *)&upload->info + field->offset) != 0)
            return field->name;
    return NULL;
}

static smrf_status_t check_repeat(smrf_error_t *error, smrf_store_t *store, const upload_t *upload,
                                  const char *id)
{
    smrf_job_request_t first = {0};
    smrf_buffer_t options = {0};
    smrf_status_t status = smrf_job_inputs_load(&first, error, store, id);
    if (status == SMRF_OK) {
        if (*smrf_pack_text(&first.pack, SMRF_PREVIOUS_JOB))
            smrf_parts_take(&first.pack.parts, SMRF_PREVIOUS_PART);
        smrf_options_format(&options, &first.request.options);
        status = smrf_buffer_check(&options, error);
    }
    const char *difference = status == SMRF_OK ? find_difference(upload, &first, &options) : NULL;
    if (difference)
        status = smrf_fail(error, SMRF_UNUSABLE, "idempotency_conflict",
                           "this Idempotency-Key belongs to job %s, which differs in its %s; give "
                           "each frame a key of its own",
                           id, difference);
    smrf_buffer_release(&options);
    smrf_job_request_release(&first);
    return status;
}

static smrf_status_t check_upload(upload_t *upload, smrf_error_t *error, smrf_server_t *server)
{
    smrf_request_t *request = &upload->request;
    smrf_status_t status =
        smrf_lookup_request(&upload->found, error, server->models, server->cameras, request);
    if (status != SMRF_OK)
        return status;

    smrf_request_cost_t cost = {0};
    smrf_job_request_want(request);
    status = smrf_request_check(&cost, error, request);
    /* A gateway's budget says nothing of its worker nodes'. */
    if (status == SMRF_OK && server->settings->role == SMRF_NODE_STANDALONE)
        status = smrf_workers_check(server->workers, error, cost.bytes);
    upload->job.width = cost.width;
    upload->job.height = cost.height;
    for (int i = 0; status == SMRF_OK && i < upload->parts.count; i++) {
        const smrf_image_file_t file = {upload->parts.items[i].name, upload->parts.items[i].bytes};
        smrf_buffer_t state = {0};
        if (strcmp(file.name, SMRF_PREVIOUS_PART) == 0)
            status = smrf_state_inflate(&state, error, file.bytes);
        else if (strcmp(file.name, "calib") != 0)
            status = smrf_image_check_complete(error, file);
        smrf_buffer_release(&state);
    }
    return status;
}

/* The options that are set, as a JSON object. */
static void describe_options(smrf_buffer_t *out, const smrf_options_t *options)
{
    json_t *object = json_object();
    smrf_buffer_t value = {0};
    for (const smrf_field_t *field = smrf_option_fields; field->name; field++) {
        smrf_buffer_clear(&value);
        smrf_field_format(&value, field, options);
        const char *text = (const char *)value.data;
        const bool bare = field->type == SMRF_FIELD_BOOL || field->type == SMRF_FIELD_INT ||
                          field->type == SMRF_FIELD_NUMBER;
        if (value.size)
            json_object_set_new(object, field->name,
                                bare ? json_loads(text, JSON_DECODE_ANY, NULL) : json_string(text));
    }
    smrf_buffer_release(&value);
    smrf_json_write(out, object);
}

static smrf_status_t add_previous_state(upload_t *upload, smrf_error_t *error, json_t *head)
{
    const smrf_previous_job_t *previous = upload->previous;
    if (previous->status != SMRF_OK)
        return smrf_fail(error, previous->status, previous->error.code, "previous_job: %s",
                         previous->error.detail);
    if (json_object_set_new(head, SMRF_PREVIOUS_JOB, json_string(previous->job.id)) != 0)
        return smrf_fail_memory(error);
    return previous->state.size ? smrf_parts_add(&upload->stored_parts, error, SMRF_PREVIOUS_PART,
                                                 NULL, smrf_buffer_bytes(&previous->state))
                                : SMRF_OK;
}

/* The inputs as they are stored: the head, and the parts with the stored camera among them. */
static smrf_status_t pack_inputs(upload_t *upload, smrf_error_t *error, const char *model,
                                 const char *model_version)
{
    const frame_info_t *info = &upload->info;
    upload->stored_parts = upload->parts;
    smrf_status_t status = upload->found.camera
                               ? smrf_parts_add(&upload->stored_parts, error, SMRF_CAMERA_PART,
                                                NULL, smrf_bytes_of(upload->found.camera))
                               : SMRF_OK;
    json_t *head =
        json_pack("{ss ss ss ss ss ss}", "options", (const char *)upload->options.data, "model",
                  model, "model_version", model_version, "vehicle", info->vehicle, "captured_at",
                  info->captured_at, "metadata", info->metadata);
    if (status == SMRF_OK && upload->previous)
        status = add_previous_state(upload, error, head);
    smrf_buffer_clear(&upload->head);
    smrf_pack_write_head(&upload->head, head, &upload->stored_parts);
    upload->job.head = smrf_buffer_bytes(&upload->head);
    upload->job.parts = &upload->stored_parts;
    return status == SMRF_OK ? smrf_buffer_check(&upload->head, error) : status;
}

static smrf_status_t store_upload(smrf_job_t *job, bool *added, smrf_error_t *error,
                                  smrf_jobs_t *jobs, upload_t *upload)
{
    smrf_status_t status = check_upload(upload, error, jobs->server);
    if (status != SMRF_OK)
        return status;
    const smrf_held_model_t *model = upload->found.model;
    describe_options(&upload->options_json, &upload->request.options);
    upload->job.model = model->name;
    upload->job.model_version = model->version;
    upload->job.options = (const char *)upload->options_json.data;
    status = smrf_buffer_check(&upload->options_json, error);
    if (status == SMRF_OK)
        status = smrf_registry_archive(jobs->server->models, error, model);
    if (status == SMRF_OK)
        status = pack_inputs(upload, error, model->name, model->version);
    return status == SMRF_OK ? smrf_store_add(job, added, error, jobs->store, &upload->job)
                             : status;
}

/* A repeat of a job whose inputs are damaged brings them back. */
static smrf_status_t restore_inputs(smrf_error_t *error, smrf_jobs_t *jobs, upload_t *upload,
                                    const smrf_job_t *job)
{
    /* Where the camera has gone or changed since, the store finds a difference. */
    if (!upload->found.camera && *upload->request.options.camera)
        smrf_camera_store_get(&upload->found.camera, error, jobs->server->cameras,
                              upload->request.options.camera);
    smrf_status_t status = pack_inputs(upload, error, job->model, job->model_version);
    if (status == SMRF_OK)
        status =
            smrf_store_restore_inputs(error, jobs->store, job, upload->job.head, upload->job.parts);
    if (status != SMRF_OK)
        return status;
    smrf_log(SMRF_LOG_WARNING, "job_restored", "%s: its damaged inputs were sent again", job->id);
    return job->status == SMRF_JOB_FAILED ? smrf_jobs_retry(jobs, error, job->id) : SMRF_OK;
}

/* A repeat is looked for first: it is answered even if the disk has filled up since, or the model
 * or the camera has gone. */
static smrf_status_t accept_upload(smrf_exchange_t *exchange, smrf_error_t *error, upload_t *upload)
{
    smrf_jobs_t *jobs = exchange->state;
    smrf_status_t status = read_upload(upload, error, exchange);
    if (status != SMRF_OK)
        return status;
    smrf_job_t job;
    bool added = false;
    status = upload->job.key
                 ? smrf_store_find_key(&job, error, jobs->store, exchange->client, upload->job.key)
                 : SMRF_NOT_FOUND;
    if (status == SMRF_NOT_FOUND)
        status = store_upload(&job, &added, error, jobs, upload);
    if (status != SMRF_OK)
        return status;
    smrf_reply_header(exchange, "Location", "/v1/jobs/%s", job.id);
    status = added ? SMRF_OK : check_repeat(error, jobs->store, upload, job.id);
    if (smrf_is_damage(status, error))
        status = restore_inputs(error, jobs, upload, &job);
    if (status != SMRF_OK)
        return status;

    atomic_fetch_add(added ? &jobs->accepted : &jobs->repeated, 1);
    if (!added)
        smrf_reply_header(exchange, "Idempotent-Replayed", "true");
    status = smrf_reply_job(exchange, error, 202, job.id);
    if (added)
        jobs->backend.wake(jobs->backend.state);
    return status;
}

static void destroy_upload(upload_t *upload)
{
    smrf_buffer_release(&upload->head);
    smrf_buffer_release(&upload->options_json);
    smrf_buffer_release(&upload->options);
    smrf_lookup_release(&upload->found);
    smrf_parts_release(&upload->parts);
    free(upload);
}

smrf_status_t smrf_job_submit(smrf_exchange_t *exchange, smrf_error_t *error)
{
    upload_t *upload = calloc(1, sizeof *upload);
    if (!upload)
        return smrf_fail_memory(error);
    upload->previous = exchange->data;
    const smrf_status_t status = accept_upload(exchange, error, upload);
    destroy_upload(upload);
    return status;
}

smrf_status_t smrf_jobs_add(smrf_job_t *job, smrf_error_t *error, smrf_server_t *server,
                            const smrf_own_job_t *own)
{
    smrf_jobs_t *jobs = smrf_server_state(server, &smrf_jobs_module);
    smrf_status_t status = smrf_store_find_key(job, error, jobs->store, own->client, own->key);
    if (status != SMRF_NOT_FOUND)
        return status;
    upload_t *upload = calloc(1, sizeof *upload);
    if (!upload)
        return smrf_fail_memory(error);
    snprintf(upload->info.metadata, sizeof upload->info.metadata, "%s", own->metadata);
    upload->parts = *own->parts;
    upload->parts.storage = (smrf_buffer_t){0};
    upload->request = (smrf_request_t){.options = *own->options, .parts = &upload->parts};
    upload->job = (smrf_new_job_t){.client = own->client,
                                   .vehicle = "",
                                   .key = own->key,
                                   .time_ns = smrf_timestamp_now_ms() * 1000000,
                                   .metadata = upload->info.metadata};
    smrf_options_format(&upload->options, own->options);
    bool added = false;
    status = upload->options.failed ? smrf_fail_memory(error)
                                    : store_upload(job, &added, error, jobs, upload);
    destroy_upload(upload);
    if (added) {
        atomic_fetch_add(&jobs->accepted, 1);
        jobs->backend.wake(jobs->backend.state);
    }
    return status;
}
