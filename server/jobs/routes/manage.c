/* The routes that list, show, wait for, cancel, retry and delete jobs. */
#include "host/timestamp.h"
#include "server/jobs/routes/routes.h"

#include <string.h>

smrf_status_t smrf_job_open(smrf_job_t *job, smrf_error_t *error, const smrf_exchange_t *exchange,
                            const char *id)
{
    const smrf_status_t status = smrf_store_find(job, error, smrf_jobs_store(exchange->server), id);
    if (status == SMRF_OK && !smrf_role_includes(exchange->role, SMRF_ROLE_ANNOTATE) &&
        strcmp(job->client, exchange->client) != 0)
        return smrf_fail_unknown_job(error, id);
    return status;
}

smrf_status_t smrf_job_require_done(smrf_error_t *error, const smrf_job_t *job)
{
    if (job->status == SMRF_JOB_DONE)
        return SMRF_OK;
    const char *status = smrf_job_status_names[job->status];
    if (smrf_job_is_finished(job))
        return smrf_fail(error, SMRF_CONFLICT, "job_has_no_result",
                         "job %s has the status %s, and so no result; see GET /v1/jobs/%s", job->id,
                         status, job->id);
    return smrf_fail(error, SMRF_CONFLICT, "job_not_done",
                     "job %s is still %s; wait for it with GET /v1/jobs/%s?wait=30", job->id,
                     status, job->id);
}

smrf_status_t smrf_reply_job(smrf_exchange_t *exchange, smrf_error_t *error, int status,
                             const char *id)
{
    smrf_buffer_t out = {0};
    smrf_status_t outcome = smrf_store_describe(&out, error, smrf_jobs_store(exchange->server), id);
    smrf_buffer_puts(&out, "\n");
    if (outcome == SMRF_OK)
        outcome = smrf_reply_buffer(exchange, error, status, SMRF_JSON_TYPE, &out);
    smrf_buffer_release(&out);
    return outcome;
}

const smrf_field_t smrf_job_show_fields[] = {
    {"wait", SMRF_FIELD_NUMBER, 0, "Seconds to wait for the job to be done, failed or cancelled",
     .fallback = "0", .min = 0, .max = 300},
    {0},
};

static smrf_status_t show_now(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return smrf_reply_job(exchange, error, 200, smrf_exchange_path(exchange, "id"));
}

smrf_status_t smrf_job_show(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *id = smrf_exchange_path(exchange, "id");
    double wait_s;
    if (smrf_exchange_fields(exchange, error, smrf_job_show_fields, &wait_s, NULL, NULL) != SMRF_OK)
        return error->status;
    if (wait_s > 0 && strlen(id) == SMRF_JOB_ID_LENGTH)
        smrf_exchange_watch(exchange, id);
    smrf_job_t job;
    if (smrf_job_open(&job, error, exchange, id) != SMRF_OK)
        return error->status;
    if (wait_s > 0 && !smrf_job_is_finished(&job))
        return smrf_exchange_wait(exchange, 1e3 * wait_s, SMRF_ON_DISK, show_now);
    return show_now(exchange, error);
}

smrf_status_t smrf_job_open_path(smrf_job_t *job, smrf_error_t *error,
                                 const smrf_exchange_t *exchange)
{
    static const smrf_field_t no_fields[] = {{0}};
    if (smrf_exchange_fields(exchange, error, no_fields, job, NULL, NULL) != SMRF_OK)
        return error->status;
    return smrf_job_open(job, error, exchange, smrf_exchange_path(exchange, "id"));
}

static void call_off(smrf_jobs_t *jobs, const smrf_job_t *job)
{
    if (!smrf_job_is_finished(job))
        jobs->backend->cancel(jobs->backend_state, job->id);
    smrf_server_notify(jobs->server, job->id);
}

smrf_status_t smrf_job_cancel(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_jobs_t *jobs = exchange->state;
    smrf_job_t job;
    if (smrf_job_open_path(&job, error, exchange) != SMRF_OK ||
        smrf_store_cancel(error, jobs->store, job.id) != SMRF_OK)
        return error->status;
    call_off(jobs, &job);
    return smrf_reply_job(exchange, error, 200, job.id);
}

smrf_status_t smrf_job_retry(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_jobs_t *jobs = exchange->state;
    smrf_job_t job;
    if (smrf_job_open_path(&job, error, exchange) != SMRF_OK ||
        smrf_store_retry(error, jobs->store, job.id) != SMRF_OK)
        return error->status;
    jobs->backend->wake(jobs->backend_state);
    return smrf_reply_job(exchange, error, 202, job.id);
}

smrf_status_t smrf_job_delete(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_jobs_t *jobs = exchange->state;
    smrf_job_t job;
    const bool annotator = smrf_role_includes(exchange->role, SMRF_ROLE_ANNOTATE);
    if (smrf_job_open_path(&job, error, exchange) != SMRF_OK ||
        smrf_store_delete(error, jobs->store, job.id, annotator) != SMRF_OK)
        return error->status;
    call_off(jobs, &job);
    atomic_store(&jobs->deleted, true);
    return smrf_reply_static(exchange, 204, NULL, NULL, 0);
}

typedef struct {
    char vehicle[SMRF_MAX_VEHICLE + 1], client[SMRF_MAX_NAME + 1], class_name[SMRF_MAX_NAME + 1];
    char since[SMRF_TIMESTAMP_SIZE], until[SMRF_TIMESTAMP_SIZE];
    bool approved;
    smrf_job_filter_t filter;
    smrf_job_cursor_t cursor;
    int limit;
} listing_t;

#define AT(member) offsetof(listing_t, member)
#define TEXT(member, words)                                                                        \
    SMRF_FIELD_TEXT, AT(member), words, .max = sizeof((listing_t *)0)->member - 1

static const char *const sorts[] = {"created_at",  "-created_at",  "captured_at", "-captured_at",
                                    "uncertainty", "-uncertainty", NULL};

const smrf_field_t smrf_job_list_fields[] = {
    {"vehicle", TEXT(vehicle, "Only this vehicle's jobs")},
    {"client", TEXT(client, "Only jobs sent with the token of this name")},
    {"status", SMRF_FIELD_SET, AT(filter.statuses), "Only jobs with one of these statuses",
     .choices = smrf_job_status_names},
    {"class", TEXT(class_name, "Only jobs whose labels hold this class")},
    {"since", TEXT(since, "Only frames captured (else uploaded) at or after this time")},
    {"until", TEXT(until, "Only frames captured (else uploaded) before this time")},
    {"approved", SMRF_FIELD_BOOL, AT(approved), .help = "Only jobs that are, or are not, approved"},
    {"sort", SMRF_FIELD_CHOICE, AT(filter.sort), "The order; a minus puts the largest first",
     .fallback = "-created_at", .choices = sorts},
    {"limit", SMRF_FIELD_INT, AT(limit), "The most jobs on a page", .fallback = "100", .min = 1,
     .max = 1000},
    {"cursor", TEXT(cursor.text, "The next_cursor of the page before")},
    {0},
};

static void write_job(void *page, const smrf_job_t *job, const char *json)
{
    (void)job;
    smrf_buffer_t *out = page;
    smrf_buffer_puts(out, out->size && out->data[out->size - 1] == '}' ? "," : "");
    smrf_buffer_puts(out, json);
}

static smrf_status_t reply_page(smrf_exchange_t *exchange, smrf_error_t *error, listing_t *listing)
{
    smrf_buffer_t page = {0};
    smrf_buffer_puts(&page, "{\"jobs\":[");
    smrf_status_t status =
        smrf_store_list(&listing->cursor, error, smrf_jobs_store(exchange->server),
                        &listing->filter, listing->limit, write_job, &page);
    if (*listing->cursor.text)
        smrf_buffer_printf(&page, "],\"next_cursor\":\"%s\"}\n", listing->cursor.text);
    else
        smrf_buffer_puts(&page, "],\"next_cursor\":null}\n");
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, 200, SMRF_JSON_TYPE, &page);
    smrf_buffer_release(&page);
    return status;
}

smrf_status_t smrf_job_list(smrf_exchange_t *exchange, smrf_error_t *error)
{
    listing_t listing = {0};
    int64_t since_ns, until_ns;
    if (smrf_exchange_fields(exchange, error, smrf_job_list_fields, &listing, NULL, NULL) !=
            SMRF_OK ||
        (*listing.since &&
         smrf_timestamp_parse(&since_ns, error, "since", listing.since) != SMRF_OK) ||
        (*listing.until &&
         smrf_timestamp_parse(&until_ns, error, "until", listing.until) != SMRF_OK))
        return error->status;

    smrf_job_filter_t *filter = &listing.filter;
    filter->since_ns = *listing.since ? &since_ns : NULL;
    filter->until_ns = *listing.until ? &until_ns : NULL;
    filter->vehicle = *listing.vehicle ? listing.vehicle : NULL;
    filter->client = *listing.client ? listing.client : NULL;
    filter->class_name = *listing.class_name ? listing.class_name : NULL;
    filter->approved = smrf_exchange_query(exchange, "approved") ? &listing.approved : NULL;
    if (!smrf_role_includes(exchange->role, SMRF_ROLE_ANNOTATE)) {
        if (filter->client && strcmp(filter->client, exchange->client) != 0)
            return smrf_fail(error, SMRF_FORBIDDEN, "role_too_low",
                             "an upload token lists only its own jobs; leave out client");
        filter->client = exchange->client;
    }
    return reply_page(exchange, error, &listing);
}
