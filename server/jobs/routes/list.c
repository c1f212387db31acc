/* GET /v1/jobs, and the values that its filters can take. */
#include "host/store/descriptors.h"
#include "server/jobs/job_query.h"
#include "server/jobs/review/describe.h"
#include "server/jobs/review/ordered_list.h"
#include "server/jobs/routes/routes.h"

#define MAX_LISTED_VEHICLES 10000

typedef struct {
    smrf_job_query_t query;
    smrf_job_cursor_t cursor;
    char like[SMRF_MAX_NAME + 1];
    smrf_job_t example; /* the job that like names */
    int sort, limit;
} listing_t;

#define AT(member) offsetof(listing_t, member)

static const char *const sorts[] = {"created_at",  "-created_at",  "captured_at", "-captured_at",
                                    "uncertainty", "-uncertainty", "review",      NULL};

enum {
    SORT_REVIEW = SMRF_SORT_LEAST_SURE + 1
};

const smrf_field_t smrf_job_list_fields[] = {
    {"sort", SMRF_FIELD_CHOICE, AT(sort),
     "The order; a minus puts the largest first, and review what a model would learn most from",
     .fallback = "-created_at", .choices = sorts},
    {"like", SMRF_FIELD_TEXT, AT(like),
     "A job's id, in place of sort: the frames most like it first", .max = SMRF_MAX_NAME},
    {"limit", SMRF_FIELD_INT, AT(limit), "The most jobs on a page", .fallback = "100", .min = 1,
     .max = 1000},
    {"cursor", SMRF_FIELD_TEXT, AT(cursor.text), "The next_cursor of the page before",
     .max = sizeof(smrf_job_cursor_t) - 1},
    {0},
};

static void write_job(void *page, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    smrf_buffer_t *out = page;
    smrf_buffer_puts(out, out->size && out->data[out->size - 1] == '}' ? "," : "");
    smrf_job_write_json(out, job, texts);
}

static smrf_status_t reply_page(smrf_exchange_t *exchange, smrf_error_t *error)
{
    listing_t *listing = exchange->data;
    const smrf_ordered_list_t ordered = {
        &listing->query.filter, *listing->like ? listing->like : NULL, listing->limit, write_job};
    smrf_buffer_t page = {0};
    smrf_buffer_puts(&page, "{\"jobs\":[");
    smrf_status_t status =
        ordered.like || listing->sort == SORT_REVIEW
            ? smrf_ordered_list_page(&page, &listing->cursor, error, exchange->server, &ordered)
            : smrf_store_list(&listing->cursor, error, smrf_jobs_store(exchange->server),
                              &listing->query.filter, listing->limit, write_job, &page);
    if (*listing->cursor.text)
        smrf_buffer_printf(&page, "],\"next_cursor\":\"%s\"}\n", listing->cursor.text);
    else
        smrf_buffer_puts(&page, "],\"next_cursor\":null}\n");
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, 200, SMRF_JSON_TYPE, &page);
    smrf_buffer_release(&page);
    return status;
}

static smrf_status_t describe_example(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const listing_t *listing = exchange->data;
    const smrf_status_t status =
        smrf_describe_job(error, exchange->server, exchange->worker, &listing->example);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_DISK, reply_page) : status;
}

static smrf_status_t open_example(smrf_exchange_t *exchange, smrf_error_t *error)
{
    listing_t *listing = exchange->data;
    if (smrf_exchange_query(exchange, "sort"))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "like orders the jobs by their distance, so leave out sort");
    bool described = false;
    smrf_status_t status = smrf_job_open(&listing->example, error, exchange, listing->like);
    if (status == SMRF_OK)
        status = smrf_job_require_done(error, &listing->example);
    if (status == SMRF_OK)
        status = smrf_store_appearance(&(smrf_appearance_t){0}, &described, error,
                                       smrf_jobs_store(exchange->server), listing->like);
    if (status != SMRF_OK)
        return status;
    return described ? reply_page(exchange, error)
                     : smrf_exchange_then(exchange, SMRF_ON_WORKER, describe_example);
}

smrf_status_t smrf_job_list(smrf_exchange_t *exchange, smrf_error_t *error)
{
    listing_t *listing = exchange->data = calloc(1, sizeof *listing);
    exchange->release = free;
    if (!listing)
        return smrf_fail_memory(error);
    const smrf_status_t status =
        smrf_job_query_read(&listing->query, error, exchange, smrf_job_list_fields, listing);
    if (status != SMRF_OK)
        return status;
    if (listing->sort != SORT_REVIEW)
        listing->query.filter.sort = (smrf_job_sort_t)listing->sort;
    if ((*listing->like || listing->sort == SORT_REVIEW) &&
        !smrf_role_includes(exchange->role, SMRF_ROLE_ANNOTATE))
        return smrf_fail(error, SMRF_FORBIDDEN, "role_required",
                         "like and sort=review need a token with the role annotate");
    return *listing->like && !*listing->cursor.text ? open_example(exchange, error)
                                                    : reply_page(exchange, error);
}

static void add_name(void *list, const char *name)
{
    smrf_buffer_t *out = list;
    smrf_buffer_puts(out, out->size && out->data[out->size - 1] == '"' ? "," : "");
    smrf_json_write(out, smrf_json_text(name));
}

static void add_model(void *list, const char *name, const char *version)
{
    smrf_buffer_t *out = list;
    smrf_buffer_puts(out, out->size && out->data[out->size - 1] == '}' ? "," : "");
    smrf_json_write(out, json_pack("{so so}", "name", smrf_json_text(name), "version",
                                   smrf_json_text(version)));
}

smrf_status_t smrf_job_filters(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_store_t *store = smrf_jobs_store(exchange->server);
    smrf_buffer_t out = {0};
    smrf_status_t status = smrf_exchange_check_query(exchange, error, (const char *[]){NULL});
    smrf_buffer_puts(&out, "{\"vehicles\":[");
    if (status == SMRF_OK)
        status = smrf_store_vehicles(error, store, MAX_LISTED_VEHICLES, add_name, &out);
    smrf_buffer_puts(&out, "],\"classes\":[");
    if (status == SMRF_OK)
        status = smrf_store_classes(error, store, add_name, &out);
    smrf_buffer_puts(&out, "],\"models\":[");
    if (status == SMRF_OK)
        status = smrf_store_models(error, store, add_model, &out);
    smrf_buffer_puts(&out, "]}\n");
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, 200, SMRF_JSON_TYPE, &out);
    smrf_buffer_release(&out);
    return status;
}
