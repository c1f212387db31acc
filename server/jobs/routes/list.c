/* GET /v1/jobs, and the values that its filters can take. */
#include "server/jobs/routes/routes.h"

#include <string.h>

#define MAX_LISTED_VEHICLES 10000

typedef struct {
    char vehicle[SMRF_MAX_VEHICLE + 1], client[SMRF_MAX_NAME + 1], class_name[SMRF_MAX_NAME + 1];
    char since[SMRF_TIMESTAMP_SIZE], until[SMRF_TIMESTAMP_SIZE];
    bool approved, labelled;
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
    {"labelled", SMRF_FIELD_BOOL, AT(labelled),
     .help = "Only jobs whose result has, or has no, labels"},
    {"sort", SMRF_FIELD_CHOICE, AT(filter.sort), "The order; a minus puts the largest first",
     .fallback = "-created_at", .choices = sorts},
    {"limit", SMRF_FIELD_INT, AT(limit), "The most jobs on a page", .fallback = "100", .min = 1,
     .max = 1000},
    {"cursor", TEXT(cursor.text, "The next_cursor of the page before")},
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
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_job_list_fields, &listing, NULL, NULL);
    if (status == SMRF_OK && *listing.since)
        status = smrf_timestamp_parse(&since_ns, error, "since", listing.since);
    if (status == SMRF_OK && *listing.until)
        status = smrf_timestamp_parse(&until_ns, error, "until", listing.until);
    if (status != SMRF_OK)
        return status;

    smrf_job_filter_t *filter = &listing.filter;
    filter->since_ns = *listing.since ? &since_ns : NULL;
    filter->until_ns = *listing.until ? &until_ns : NULL;
    filter->vehicle = *listing.vehicle ? listing.vehicle : NULL;
    filter->client = *listing.client ? listing.client : NULL;
    filter->class_name = *listing.class_name ? listing.class_name : NULL;
    filter->approved = smrf_exchange_query(exchange, "approved") ? &listing.approved : NULL;
    filter->labelled = smrf_exchange_query(exchange, "labelled") ? &listing.labelled : NULL;
    if (!smrf_role_includes(exchange->role, SMRF_ROLE_ANNOTATE)) {
        if (filter->client && strcmp(filter->client, exchange->client) != 0)
            return smrf_fail(error, SMRF_FORBIDDEN, "role_too_low",
                             "an upload token lists only its own jobs; leave out client");
        filter->client = exchange->client;
    }
    return reply_page(exchange, error, &listing);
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
