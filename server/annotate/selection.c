#include "server/annotate/selection.h"

#include "proto/masks/frame_name.h"
#include "server/jobs/job_query.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_JOBS 200
#define MAX_LIST_BYTES 32767

typedef struct {
    char jobs[MAX_LIST_BYTES + 1];
    bool blur;
    char blur_model[SMRF_MAX_NAME + 1];
    smrf_job_query_t matching;
} query_t;

/* A list that is posted takes all but the first. */
const smrf_field_t smrf_export_fields[] = {
    {"jobs", SMRF_FIELD_TEXT, offsetof(query_t, jobs),
     "Ids with commas between; by default every approved job that the filters select",
     .max = MAX_LIST_BYTES},
    {"blur", SMRF_FIELD_BOOL, offsetof(query_t, blur),
     .help = "Blur people and vehicles in every picture of the export"},
    {"blur_model", SMRF_FIELD_NAME, offsetof(query_t, blur_model),
     .help = "Blur what this model finds, and not the built-in one"},
    {0},
};

static smrf_status_t check_count(smrf_error_t *error, const smrf_buffer_t *jobs)
{
    if (jobs->size / sizeof(smrf_job_t) <= SMRF_MAX_EXPORT_JOBS)
        return smrf_buffer_check(jobs, error);
    return smrf_fail(error, SMRF_TOO_LARGE, "too_many_jobs",
                     "one export holds at most %d jobs; take them in parts, by jobs, vehicle, "
                     "since or until",
                     SMRF_MAX_EXPORT_JOBS);
}

static smrf_status_t find_listed(smrf_buffer_t *jobs, smrf_error_t *error,
                                 const smrf_exchange_t *exchange, const json_t *ids)
{
    json_t *seen = json_object();
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < json_array_size(ids) && status == SMRF_OK; i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        smrf_job_t job;
        if (json_object_get(seen, id))
            continue;
        status = id ? smrf_job_open(&job, error, exchange, id)
                    : smrf_fail(error, SMRF_MALFORMED, "bad_option", "jobs[%zu] is not an id", i);
        if (status == SMRF_OK)
            status = smrf_job_require_done(error, &job);
        if (status == SMRF_OK) {
            smrf_buffer_append(jobs, &job, sizeof job);
            jobs->failed |= json_object_set_new(seen, id, json_true()) != 0;
            status = check_count(error, jobs);
        }
    }
    json_decref(seen);
    return status;
}

static void keep_job(void *jobs, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    (void)texts;
    smrf_buffer_append(jobs, job, sizeof *job);
}

static smrf_status_t find_approved(smrf_buffer_t *jobs, smrf_error_t *error, smrf_store_t *store,
                                   const query_t *query)
{
    smrf_job_filter_t filter = query->matching.filter;
    if (filter.approved && !*filter.approved)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "filters choose among the approved jobs; list others by id, in jobs");
    filter.approved = &(bool){true};
    filter.statuses = 1 << SMRF_JOB_DONE;
    smrf_status_t status = SMRF_OK;
    smrf_job_cursor_t cursor = {""};
    for (bool more = true; more && status == SMRF_OK; more = cursor.text[0]) {
        status = smrf_store_list(&cursor, error, store, &filter, PAGE_JOBS, keep_job, jobs);
        if (status == SMRF_OK)
            status = check_count(error, jobs);
    }
    return status;
}

/* The caller owns *ids, which stays NULL where the request lists none. */
static smrf_status_t read_ids(json_t **ids, smrf_error_t *error, const smrf_exchange_t *exchange,
                              char *list)
{
    const bool posted = strcmp(exchange->route->method, "POST") == 0;
    if (!posted && !smrf_exchange_query(exchange, "jobs"))
        return SMRF_OK;
    const int of_blur =
        !!smrf_exchange_query(exchange, "blur") + !!smrf_exchange_query(exchange, "blur_model");
    if (exchange->query_count > !posted + of_blur)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "a list of jobs is exported as it is, with no other option than blur");
    smrf_status_t status = SMRF_OK;
    if (posted) {
        json_t *root = NULL;
        status = smrf_json_parse(&root, error, "the body",
                                 (smrf_bytes_t){exchange->body, exchange->body_size});
        *ids = json_incref(json_object_get(root, "jobs"));
        json_decref(root);
    } else {
        *ids = json_array();
        for (char *rest = NULL, *id = strtok_r(list, ", ", &rest); id;
             id = strtok_r(NULL, ", ", &rest))
            if (json_array_append_new(*ids, smrf_json_text(id)) != 0)
                return smrf_fail_memory(error);
    }
    if (status == SMRF_OK && json_array_size(*ids) == 0)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option", "jobs must list at least one id");
    return status;
}

static smrf_status_t find_jobs(smrf_selection_t *selection, smrf_error_t *error,
                               const smrf_exchange_t *exchange)
{
    query_t query = {0};
    json_t *ids = NULL;
    smrf_buffer_t jobs = {0};
    smrf_status_t status =
        smrf_job_query_read(&query.matching, error, exchange, smrf_export_fields, &query);
    if (status == SMRF_OK)
        status = read_ids(&ids, error, exchange, query.jobs);
    if (status == SMRF_OK)
        status = ids ? find_listed(&jobs, error, exchange, ids)
                     : find_approved(&jobs, error, smrf_jobs_store(exchange->server), &query);
    selection->listed = ids;
    selection->blur = query.blur || *query.blur_model;
    memcpy(selection->blur_model, query.blur_model, sizeof query.blur_model);
    selection->jobs = (smrf_job_t *)(void *)jobs.data;
    selection->count = (int)(jobs.size / sizeof(smrf_job_t));
    json_decref(ids);
    if (status == SMRF_OK && selection->count == 0)
        return smrf_fail(error, SMRF_NOT_FOUND, "nothing_approved",
                         "there is no approved job%s; PUT /v1/jobs/{id}/approval approves one",
                         exchange->query_count ? " that matches" : "");
    return status;
}

/* Names that are safe as they were sent choose first, so that none is lost to a name that had to be
 * changed. A name with no extension, such as "left", is a client's placeholder. */
static bool choose_names(const smrf_selection_t *selection)
{
    json_t *stems = json_object();
    bool good = stems && selection->named;
    for (int step = 0; step < 2 * selection->count && good; step++) {
        const int i = step % selection->count;
        char name[SMRF_FRAME_NAME_BYTES];
        const bool same = smrf_frame_name_make_safe(name, selection->jobs[i].name);
        char *extension = name + smrf_frame_name_stem(name);
        if (same != (step == i) || !*extension)
            continue;
        *extension = 0;
        selection->named[i] = !json_object_get(stems, name);
        good = json_object_set_new(stems, name, json_true()) == 0;
    }
    json_decref(stems);
    return good;
}

smrf_status_t smrf_selection_read(smrf_selection_t *selection, smrf_error_t *error,
                                  const smrf_exchange_t *exchange)
{
    const smrf_status_t status = find_jobs(selection, error, exchange);
    if (status != SMRF_OK)
        return status;
    selection->named = calloc((size_t)selection->count, sizeof *selection->named);
    return choose_names(selection) ? SMRF_OK : smrf_fail_memory(error);
}

void smrf_selection_release(smrf_selection_t *selection)
{
    free(selection->jobs);
    free(selection->named);
}
