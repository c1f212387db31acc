/* A job's saved corrections and their approval.
 *
 * They are stored as a pack: the hints, and the labels that those gave. What was approved is thus
 * what is exported, even by a later program that would spread the same hints differently. */
#include "host/timestamp.h"
#include "proto/image/write.h"
#include "server/annotate/annotate.h"

#include <stdlib.h>
#include <string.h>

#define LABELS_PART "labels"
#define MAX_VERSION_DIGITS 9

static const char *const no_query[] = {NULL};

/* Zero-initialise. The pack has no head at version 0. */
typedef struct {
    smrf_job_t job;
    smrf_buffer_t file;
    smrf_pack_t pack;
} saved_t;

static smrf_status_t load(saved_t *saved, smrf_error_t *error, smrf_store_t *store, const char *id)
{
    const smrf_status_t status =
        smrf_store_corrections(&saved->file, &saved->job, error, store, id);
    return status == SMRF_OK && saved->job.corrections_version > 0
               ? smrf_pack_parse(&saved->pack, error, smrf_buffer_bytes(&saved->file))
               : status;
}

static void release(saved_t *saved)
{
    smrf_pack_release(&saved->pack);
    smrf_buffer_release(&saved->file);
}

smrf_status_t smrf_corrected_labels(smrf_buffer_t *out, smrf_job_t *job, smrf_error_t *error,
                                    smrf_store_t *store)
{
    saved_t saved = {0};
    smrf_status_t status = load(&saved, error, store, job->id);
    const smrf_part_t *labels = smrf_parts_find(&saved.pack.parts, LABELS_PART, 0);
    if (status == SMRF_OK) {
        *job = saved.job;
        if (labels)
            smrf_buffer_append(out, labels->bytes.data, labels->bytes.size);
        else if ((status = smrf_job_stored_map(out, error, store, job->id, "labels.png")) ==
                 SMRF_NOT_FOUND)
            status = smrf_fail(error, SMRF_CONFLICT, "no_labels",
                               "job %s was run without labels among its outputs; saving "
                               "corrections, even with no hints, makes them",
                               job->id);
    }
    release(&saved);
    return status == SMRF_OK ? smrf_buffer_check(out, error) : status;
}

/* Takes "3", 3, and the W/"3" that a compressing proxy makes of it; but not *, which would let one
 * annotator overwrite another. */
static smrf_status_t read_if_match(int *version, smrf_error_t *error,
                                   const smrf_exchange_t *exchange)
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

static smrf_status_t reply_saved(smrf_exchange_t *exchange, smrf_error_t *error,
                                 const saved_t *saved)
{
    const json_t *head = saved->pack.head;
    smrf_reply_header(exchange, "ETag", "\"%d\"", saved->job.corrections_version);
    return smrf_reply_json(
        exchange, error, 200,
        json_pack("{si so sb sO? sO?}", "version", saved->job.corrections_version, "hints",
                  head ? json_incref(json_object_get(head, "hints")) : json_array(), "approved",
                  saved->job.approved, "author", json_object_get(head, "author"), "saved_at",
                  json_object_get(head, "saved_at")));
}

static smrf_status_t load_for(saved_t *saved, smrf_error_t *error, const smrf_exchange_t *exchange)
{
    smrf_job_t job;
    const smrf_status_t status = smrf_annotate_open(&job, error, exchange);
    return status == SMRF_OK ? load(saved, error, smrf_jobs_store(exchange->server), job.id)
                             : status;
}

smrf_status_t smrf_corrections_show(smrf_exchange_t *exchange, smrf_error_t *error)
{
    saved_t saved = {0};
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_query);
    if (status == SMRF_OK)
        status = load_for(&saved, error, exchange);
    if (status == SMRF_OK)
        status = reply_saved(exchange, error, &saved);
    release(&saved);
    return status;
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
        smrf_reply_header(exchange, "ETag", "\"%d\"", job.corrections_version);
        status = smrf_reply_buffer(exchange, error, 200, "image/png", &file);
    }
    smrf_buffer_release(&file);
    return status;
}

static smrf_status_t write_document(smrf_buffer_t *out, smrf_error_t *error,
                                    const smrf_refinement_t *refinement, const char *author)
{
    char now[SMRF_TIMESTAMP_SIZE];
    smrf_timestamp_format(now, smrf_timestamp_now_ms() * 1000000);
    smrf_buffer_t labels = {0};
    smrf_parts_t parts = {0};
    smrf_png_write_u8(&labels, refinement->answer.result.labels);
    smrf_status_t status = smrf_buffer_check(&labels, error);
    if (status == SMRF_OK)
        status = smrf_parts_add(&parts, error, LABELS_PART, NULL, smrf_buffer_bytes(&labels));
    if (status == SMRF_OK) {
        smrf_pack_write_head(out,
                             json_pack("{sO ss? ss}", "hints", refinement->hints.list, "author",
                                       *author ? author : NULL, "saved_at", now),
                             &parts);
        smrf_buffer_append(out, labels.data, labels.size);
        status = smrf_buffer_check(out, error);
    }
    smrf_buffer_release(&labels);
    return status;
}

/* The reply is what this request saved, whatever others have saved since. */
static smrf_status_t commit(smrf_exchange_t *exchange, smrf_error_t *error)
{
    saved_t *saved = exchange->data;
    const smrf_bytes_t document = smrf_buffer_bytes(&saved->file);
    smrf_status_t status = smrf_pack_parse(&saved->pack, error, document);
    if (status == SMRF_OK)
        status = smrf_store_correct(error, smrf_jobs_store(exchange->server), saved->job.id,
                                    saved->job.corrections_version, document);
    saved->job.corrections_version++;
    saved->job.approved = false;
    return status == SMRF_OK ? reply_saved(exchange, error, saved) : status;
}

static void destroy(void *saved)
{
    release(saved);
    free(saved);
}

smrf_status_t smrf_corrections_save(smrf_exchange_t *exchange, smrf_error_t *error)
{
    saved_t *saved = exchange->data = calloc(1, sizeof *saved);
    if (!saved)
        return smrf_fail_memory(error);
    exchange->release = destroy;
    smrf_refinement_t refinement = {0};
    smrf_status_t status = read_if_match(&saved->job.corrections_version, error, exchange);
    if (status == SMRF_OK)
        status = smrf_refinement_run(&refinement, error, exchange);
    if (status == SMRF_OK)
        status = write_document(&saved->file, error, &refinement, exchange->client);
    memcpy(saved->job.id, refinement.job.id, sizeof saved->job.id);
    smrf_refinement_release(&refinement, exchange->server);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_DISK, commit) : status;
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
    saved_t saved = {0};
    int version = 0;
    smrf_status_t status = read_if_match(&version, error, exchange);
    if (status == SMRF_OK)
        status = load_for(&saved, error, exchange);
    if (status == SMRF_OK && approved)
        status = check_has_labels(error, store, saved.job);
    if (status == SMRF_OK)
        status =
            smrf_store_approve(error, store, saved.job.id, version, approved, exchange->client);
    saved.job.approved = approved;
    if (status == SMRF_OK)
        status = reply_saved(exchange, error, &saved);
    release(&saved);
    return status;
}

smrf_status_t smrf_corrections_approve(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return set_approval(exchange, error, true);
}

smrf_status_t smrf_corrections_withdraw(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return set_approval(exchange, error, false);
}
