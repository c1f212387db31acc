/* The routes that show, save and approve a job's corrections. */
#include "proto/masks/label_map.h"
#include "server/annotate/annotate.h"

#include <stdlib.h>
#include <string.h>

#define MAX_VERSION_DIGITS 9

static const char *const no_query[] = {NULL};

static smrf_corrections_t *corrections_of(const smrf_exchange_t *exchange)
{
    return &((smrf_refinement_t *)exchange->data)->corrections;
}

/* Takes "3", 3, and the W/"3" that a compressing proxy makes of it; but not *, which would let one
 * annotator overwrite another. */
smrf_status_t smrf_read_if_match(int *version, smrf_error_t *error, const smrf_exchange_t *exchange)
{
    const smrf_status_t status = smrf_exchange_check_query(exchange, error, no_query);
    if (status != SMRF_OK)
        return status;
    const char *header = smrf_exchange_header(exchange, "If-Match");
    if (!header || strcmp(header, "*") == 0)
        return smrf_fail(error, SMRF_PRECONDITION_MISSING, "if_match_required",
                         "send If-Match with the ETag of GET /v1/jobs/{id}/corrections, which is "
                         "\"0\" before the first save");
    const char *digits = header + (strncmp(header, "W/", 2) == 0 ? 2 : 0);
    const bool quoted = *digits == '"';
    digits += quoted;
    const size_t count = strspn(digits, "0123456789");
    if (count == 0 || count > MAX_VERSION_DIGITS || strcmp(digits + count, quoted ? "\"" : "") != 0)
        return smrf_fail(error, SMRF_STALE, "corrections_changed",
                         "If-Match is %.40s, which is not an ETag of these corrections", header);
    *version = (int)strtol(digits, NULL, 10);
    return SMRF_OK;
}

smrf_status_t smrf_require_version(smrf_error_t *error, const smrf_job_t *job, int version)
{
    if (smrf_job_labels_version(job) == version)
        return SMRF_OK;
    return smrf_fail(error, SMRF_STALE, "corrections_changed",
                     "If-Match is \"%d\", but %s version %d; load the corrections again", version,
                     job->corrections_version ? "someone else has saved"
                                              : "the job's labels are at",
                     smrf_job_labels_version(job));
}

/* Stale work is refused before it is done. The store checks again as it commits. */
static smrf_status_t open_version(smrf_exchange_t *exchange, smrf_error_t *error)
{
    int version = 0;
    smrf_status_t status = smrf_read_if_match(&version, error, exchange);
    if (status == SMRF_OK)
        status = smrf_refinement_open(exchange, error);
    return status == SMRF_OK ? smrf_require_version(error, &corrections_of(exchange)->job, version)
                             : status;
}

smrf_status_t smrf_reply_corrections(smrf_exchange_t *exchange, smrf_error_t *error,
                                     const smrf_corrections_t *corrections)
{
    const smrf_job_t *job = &corrections->job;
    const json_t *head = corrections->pack.head;
    smrf_reply_header(exchange, "ETag", "\"%d\"", smrf_job_labels_version(job));
    json_t *reply =
        json_pack("{si so sb sb sO? sO?}", "version", smrf_job_labels_version(job), "hints",
                  head ? json_incref(json_object_get(head, "hints")) : json_array(), "mask",
                  json_is_true(json_object_get(head, "mask")), "approved", job->approved, "author",
                  json_object_get(head, "author"), "saved_at", json_object_get(head, "saved_at"));
    return smrf_reply_json(exchange, error, 200, smrf_add_approval(reply, job));
}

smrf_status_t smrf_corrections_show(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_query);
    if (status == SMRF_OK)
        status = smrf_refinement_open(exchange, error);
    return status == SMRF_OK ? smrf_reply_corrections(exchange, error, corrections_of(exchange))
                             : status;
}

smrf_status_t smrf_corrections_labels(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_job_t job;
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_query);
    if (status == SMRF_OK)
        status = smrf_annotate_open(&job, error, exchange);
    if (status == SMRF_OK)
        status = smrf_corrected_labels(&file, &job, error, smrf_jobs_store(exchange->server));
    if (status == SMRF_OK) {
        smrf_reply_header(exchange, "ETag", "\"%d\"", smrf_job_labels_version(&job));
        status = smrf_reply_buffer(exchange, error, 200, "image/png", &file);
    }
    smrf_buffer_release(&file);
    return status;
}

/* The reply is what this request saved, whatever others have saved since. */
static smrf_status_t commit(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_corrections_t *corrections = corrections_of(exchange);
    smrf_job_t *job = &corrections->job;
    const smrf_status_t status =
        smrf_store_correct(error, smrf_jobs_store(exchange->server), job->id,
                           job->corrections_version, smrf_buffer_bytes(&corrections->file));
    job->corrections_version++;
    job->approved = false;
    return status == SMRF_OK ? smrf_reply_corrections(exchange, error, corrections_of(exchange))
                             : status;
}

static smrf_status_t apply_hints(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_refinement_t *refinement = exchange->data;
    smrf_corrections_t *corrections = &refinement->corrections;
    smrf_answer_t answer;
    smrf_status_t status = smrf_refinement_run(&answer, error, exchange);
    if (status == SMRF_OK)
        status =
            smrf_snapshots_correct_objects(&answer, error, exchange, refinement->frame,
                                           refinement->hints.edits, refinement->hints.edit_count);
    if (status != SMRF_OK)
        return status;
    const smrf_new_corrections_t fresh = {
        .hints = refinement->hints.list,
        .author = exchange->client,
        .is_mask = json_is_true(json_object_get(corrections->pack.head, "mask")),
        .labels = answer.result.labels,
        .base = corrections->base,
        .instances = answer.result.instances,
    };
    status = smrf_corrections_write(corrections, error, &fresh);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_DISK, commit) : status;
}

smrf_status_t smrf_corrections_save(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_status_t status = open_version(exchange, error);
    if (status == SMRF_OK)
        status = smrf_refinement_fetch(exchange->data, error);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, apply_hints) : status;
}

static smrf_status_t read_mask(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_corrections_t *corrections = corrections_of(exchange);
    const smrf_job_t *job = &corrections->job;
    smrf_job_classes_t classes = {0};
    smrf_arena_t scratch = {0};
    smrf_status_t status = smrf_job_classes_hold(&classes, error, exchange->server, job);
    if (status == SMRF_OK)
        status = smrf_worker_reserve(exchange->worker, error,
                                     (size_t)2 * SMRF_LABEL_MAP_BYTES_PER_PIXEL *
                                         (size_t)job->width * (size_t)job->height);
    const smrf_new_corrections_t fresh = {
        .author = exchange->client,
        .is_mask = true,
        .labels = smrf_arena_map_u8(&scratch, job->width, job->height),
    };
    const smrf_image_file_t file = {"the body", {exchange->body, exchange->body_size}};
    if (status == SMRF_OK)
        status =
            smrf_label_map_decode(fresh.labels, error, &scratch, file, classes.model->class_count);
    if (status == SMRF_OK)
        status = smrf_corrections_write(corrections, error, &fresh);
    smrf_arena_release(&scratch);
    smrf_job_classes_release(&classes);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_DISK, commit) : status;
}

smrf_status_t smrf_corrections_save_mask(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_status_t status = open_version(exchange, error);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, read_mask) : status;
}

static smrf_status_t check_has_labels(smrf_error_t *error, smrf_store_t *store, smrf_job_t job)
{
    smrf_buffer_t labels = {0};
    const smrf_status_t status = smrf_corrected_labels(&labels, &job, error, store);
    smrf_buffer_release(&labels);
    return status;
}

static smrf_status_t set_approval(smrf_exchange_t *exchange, smrf_error_t *error, bool approved)
{
    smrf_store_t *store = smrf_jobs_store(exchange->server);
    smrf_status_t status = open_version(exchange, error);
    if (status != SMRF_OK)
        return status;
    smrf_job_t *job = &corrections_of(exchange)->job;
    if (approved)
        status = check_has_labels(error, store, *job);
    if (status == SMRF_OK)
        status = smrf_store_approve(error, store, job->id, job->corrections_version, approved,
                                    exchange->client);
    smrf_job_t now;
    if (status == SMRF_OK)
        status = smrf_store_find(&now, error, store, job->id);
    if (status == SMRF_OK && now.corrections_version == job->corrections_version)
        *job = now;
    job->approved = approved;
    return status == SMRF_OK ? smrf_reply_corrections(exchange, error, corrections_of(exchange))
                             : status;
}

smrf_status_t smrf_corrections_approve(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return set_approval(exchange, error, true);
}

smrf_status_t smrf_corrections_withdraw(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return set_approval(exchange, error, false);
}
