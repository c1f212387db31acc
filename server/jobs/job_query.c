#include "server/jobs/job_query.h"

#include <stdlib.h>
#include <string.h>

#define METADATA_PREFIX "metadata."

#define AT(member) offsetof(smrf_job_query_t, member)
#define TEXT(member, words)                                                                        \
    SMRF_FIELD_TEXT, AT(member), words, .max = sizeof((smrf_job_query_t *)0)->member - 1
#define FLAG(member, words) SMRF_FIELD_BOOL, AT(member), .help = (words)

const smrf_field_t smrf_job_query_fields[] = {
    {"vehicle", TEXT(vehicle, "Only this vehicle's jobs. metadata.KEY=VALUE selects by any other "
                              "member of the metadata")},
    {"client", TEXT(client, "Only jobs sent with the token of this name")},
    {"status", SMRF_FIELD_SET, AT(filter.statuses), "Only jobs with one of these statuses",
     .choices = smrf_job_status_names},
    {"class", TEXT(class_name, "Only jobs whose labels hold this class")},
    {"object", TEXT(object, "Only jobs with an object of this class, or of this group of classes")},
    {"within_m", SMRF_FIELD_NUMBER, AT(filter.within_m),
     "Only jobs with an object, of the class object if that is given, at most this far away",
     .min = 0.01, .max = 1e4},
    {"model", TEXT(model, "Only jobs of the model of this name")},
    {"model_version", TEXT(model_version, "Only jobs of this version of a model")},
    {"since", TEXT(since, "Only frames captured (else uploaded) at or after this time")},
    {"until", TEXT(until, "Only frames captured (else uploaded) before this time")},
    {"approved", FLAG(approved, "Only jobs that are, or are not, approved")},
    {"corrected", FLAG(corrected, "Only jobs that have, or have no, saved corrections")},
    {"labelled", FLAG(labelled, "Only jobs whose result has, or has no, labels")},
    {0},
};

/* Takes the metadata's filters, whose names no table can list, and leaves the rest in others. */
static smrf_status_t take_metadata(smrf_job_query_t *query, smrf_query_item_t *others, int *count,
                                   smrf_error_t *error, const smrf_exchange_t *exchange)
{
    smrf_job_filter_t *filter = &query->filter;
    *count = 0;
    for (int i = 0; i < exchange->query_count; i++) {
        const smrf_query_item_t item = exchange->query[i];
        if (!smrf_bytes_start_with(smrf_bytes_of(item.name), METADATA_PREFIX)) {
            others[(*count)++] = item;
            query->given += *item.value && smrf_fields_find(smrf_job_query_fields, item.name);
        } else if (filter->metadata_count < SMRF_MAX_METADATA_FILTERS) {
            filter->metadata[filter->metadata_count++] =
                (smrf_metadata_filter_t){item.name + strlen(METADATA_PREFIX), item.value};
            query->given++;
        } else {
            return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                             "at most %d members of the metadata can be compared at once",
                             SMRF_MAX_METADATA_FILTERS);
        }
    }
    return SMRF_OK;
}

static const char *text_or_none(const char *text)
{
    return *text ? text : NULL;
}

static void point_filter(smrf_job_query_t *query, const smrf_exchange_t *exchange)
{
    smrf_job_filter_t *filter = &query->filter;
    filter->since_ns = *query->since ? &query->since_ns : NULL;
    filter->until_ns = *query->until ? &query->until_ns : NULL;
    filter->vehicle = text_or_none(query->vehicle);
    filter->client = text_or_none(query->client);
    filter->class_name = text_or_none(query->class_name);
    filter->object = text_or_none(query->object);
    filter->model = text_or_none(query->model);
    filter->model_version = text_or_none(query->model_version);
    filter->approved = smrf_exchange_query(exchange, "approved") ? &query->approved : NULL;
    filter->corrected = smrf_exchange_query(exchange, "corrected") ? &query->corrected : NULL;
    filter->labelled = smrf_exchange_query(exchange, "labelled") ? &query->labelled : NULL;
}

smrf_status_t smrf_job_query_read(smrf_job_query_t *query, smrf_error_t *error,
                                  const smrf_exchange_t *exchange, const smrf_field_t *own_table,
                                  void *own_target)
{
    *query = (smrf_job_query_t){0};
    smrf_query_item_t *others = calloc((size_t)exchange->query_count + 1, sizeof *others);
    if (!others)
        return smrf_fail_memory(error);
    smrf_exchange_t plain = {.query = others};
    smrf_status_t status = take_metadata(query, others, &plain.query_count, error, exchange);
    if (status == SMRF_OK)
        status = smrf_exchange_fields(&plain, error, smrf_job_query_fields, query, own_table,
                                      own_target);
    free(others);
    if (status == SMRF_OK && *query->since)
        status = smrf_timestamp_parse(&query->since_ns, error, "since", query->since);
    if (status == SMRF_OK && *query->until)
        status = smrf_timestamp_parse(&query->until_ns, error, "until", query->until);
    point_filter(query, exchange);
    if (status != SMRF_OK || smrf_role_includes(exchange->role, SMRF_ROLE_ANNOTATE))
        return status;
    if (*query->client && strcmp(query->client, exchange->client) != 0)
        return smrf_fail(error, SMRF_FORBIDDEN, "role_too_low",
                         "an upload token lists only its own jobs; leave out client");
    query->filter.client = exchange->client;
    return SMRF_OK;
}
