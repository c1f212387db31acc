/* Each step does one batch, so that other requests take turns with a large erasure. */
#include "server/privacy/erase.h"

#include "host/log.h"
#include "host/store/erase.h"
#include "server/annotate/snapshot_cache.h"
#include "server/jobs/job_query.h"
#include "server/jobs/routes/routes.h"

#include <stdlib.h>

typedef struct {
    bool dry_run;
    smrf_job_query_t query;
    smrf_job_cursor_t cursor;
    smrf_job_batch_t batch;
    smrf_blob_t last_blob;
    json_int_t jobs, corrected;
} erasure_t;

static const smrf_field_t fields[] = {
    {"dry_run", SMRF_FIELD_BOOL, offsetof(erasure_t, dry_run), .help = "Only count the jobs"},
    {0},
};

static smrf_status_t reply(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const erasure_t *erasure = exchange->data;
    return smrf_reply_json(exchange, error, 200,
                           json_pack("{sI sI sb}", "jobs", erasure->jobs, "corrected",
                                     erasure->corrected, "erased", !erasure->dry_run));
}

static smrf_status_t erase_traces(smrf_exchange_t *exchange, smrf_error_t *error)
{
    erasure_t *erasure = exchange->data;
    smrf_store_t *store = smrf_jobs_store(exchange->server);
    smrf_status_t status = smrf_store_erase_blobs(&erasure->last_blob, error, store);
    if (status == SMRF_OK && *erasure->last_blob.name)
        return smrf_exchange_then(exchange, SMRF_ON_FRAMES, erase_traces);
    smrf_snapshots_clear(exchange->server);
    if (status == SMRF_OK)
        status = smrf_store_scrub(error, store);
    if (status == SMRF_OK)
        return reply(exchange, error);
    return smrf_fail(error, status, error->code,
                     "the jobs are deleted, but traces of them may be left: %.350s. The same call "
                     "finishes the work",
                     error->detail);
}

static smrf_status_t erase_batch(smrf_exchange_t *exchange, smrf_error_t *error)
{
    erasure_t *erasure = exchange->data;
    smrf_jobs_t *jobs = smrf_server_state(exchange->server, &smrf_jobs_module);
    smrf_job_batch_t *batch = &erasure->batch;
    const smrf_job_filter_t *filter = &erasure->query.filter;
    smrf_status_t status =
        smrf_store_list_batch(batch, &erasure->cursor, error, jobs->store, filter);
    if (status == SMRF_OK && !erasure->dry_run)
        status = smrf_store_erase_jobs(batch, error, jobs->store, filter);
    if (status != SMRF_OK)
        return status;
    for (const smrf_job_t *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        erasure->jobs++;
        erasure->corrected += job->corrections_version || job->approved;
        if (!erasure->dry_run)
            smrf_jobs_note_deleted(jobs, job);
    }
    if (*erasure->cursor.text)
        return smrf_exchange_then(exchange, SMRF_ON_DISK, erase_batch);
    if (erasure->dry_run)
        return reply(exchange, error);
    smrf_log(SMRF_LOG_INFO, "jobs_erased", "%lld jobs, by %s", (long long)erasure->jobs,
             *exchange->client ? exchange->client : "a caller with no token");
    return smrf_exchange_then(exchange, SMRF_ON_FRAMES, erase_traces);
}

/* A listing ignores an empty filter. Here a shell's unset variable would erase other jobs too. */
static smrf_status_t start(smrf_exchange_t *exchange, smrf_error_t *error)
{
    for (int i = 0; i < exchange->query_count; i++)
        if (!*exchange->query[i].value)
            return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                             "%.80s is empty, so nothing is erased", exchange->query[i].name);
    erasure_t *erasure = exchange->data = calloc(1, sizeof *erasure);
    if (!erasure)
        return smrf_fail_memory(error);
    exchange->release = free;
    const smrf_status_t status =
        smrf_job_query_read(&erasure->query, error, exchange, fields, erasure);
    if (status == SMRF_OK && !erasure->query.given)
        return smrf_fail(error, SMRF_MALFORMED, "filter_required",
                         "say which jobs to erase, as in ?vehicle=car-7 or "
                         "?since=2026-05-01&until=2026-06-01");
    return status == SMRF_OK ? erase_batch(exchange, error) : status;
}

static const smrf_route_doc_t doc = {
    "Erase for good every job that the filters select, with its files and corrections",
    {smrf_job_query_fields, fields},
    .reply = "Erasure"};

static const smrf_route_t routes[] = {
    {"DELETE", "/v1/jobs", SMRF_ROLE_ADMIN, SMRF_BODY_NONE, SMRF_ON_DISK, start, &doc},
};

const smrf_module_t smrf_erase_module = {SMRF_ROUTES(routes)};
