/* GET /v1/jobs, and the values that its filters can take. */
#include "server/jobs/job_query.h"
#include "server/jobs/routes/routes.h"

#define MAX_LISTED_VEHICLES 10000

typedef struct {
    smrf_job_query_t query;
    smrf_job_cursor_t cursor;
    int sort, limit;
} listing_t;

#define AT(member) offsetof(listing_t, member)

static const char *const sorts[] = {"created_at",  "-created_at",  "captured_at", "-captured_at",
                                    "uncertainty", "-uncertainty", NULL};

const smrf_field_t smrf_job_list_fields[] = {
    {"sort", SMRF_FIELD_CHOICE, AT(sort), "The order; a minus puts the largest first",
     .fallback = "-created_at", .choices = sorts},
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

static smrf_status_t reply_page(smrf_exchange_t *exchange, smrf_error_t *error, listing_t *listing)
{
    smrf_buffer_t page = {0};
    smrf_buffer_puts(&page, "{\"jobs\":[");
    smrf_status_t status =
        smrf_store_list(&listing->cursor, error, smrf_jobs_store(exchange->server),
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

smrf_status_t smrf_job_list(smrf_exchange_t *exchange, smrf_error_t *error)
{
    listing_t listing = {0};
    const smrf_status_t status =
        smrf_job_query_read(&listing.query, error, exchange, smrf_job_list_fields, &listing);
    listing.query.filter.sort = (smrf_job_sort_t)listing.sort;
    return status == SMRF_OK ? reply_page(exchange, error, &listing) : status;
}

static void add_name(void *list, const char *name)
{
    smrf_buffer_t *out = list;
    smrf_buffer_puts(out, out->size && out->data[out->size - 1] == '"' ? "," : "");
    smrf_json_write(out, smrf_json_text(name));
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
    smrf_buffer_puts(&out, "]}\n");
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, 200, SMRF_JSON_TYPE, &out);
    smrf_buffer_release(&out);
    return status;
}
