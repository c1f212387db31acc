#include "server/annotate/selection.h"

#include "host/timestamp.h"
#include "proto/model/class_match.h"
#include "server/jobs/routes/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_JOBS 200
#define MAX_LIST_BYTES 32767

typedef struct {
    char jobs[MAX_LIST_BYTES + 1], vehicle[SMRF_MAX_VEHICLE + 1];
    char since[SMRF_TIMESTAMP_SIZE], until[SMRF_TIMESTAMP_SIZE];
} query_t;

#define TEXT(member, help)                                                                         \
    {                                                                                              \
#member, SMRF_FIELD_TEXT, offsetof(query_t, member), help,                                 \
            .max = sizeof((query_t *)0)->member - 1                                                \
    }

const smrf_field_t smrf_export_fields[] = {
    TEXT(jobs, "Ids with commas between; by default every approved job"),
    TEXT(vehicle, "Only this vehicle's approved jobs"),
    TEXT(since, "Only those captured at or after this time"),
    TEXT(until, "Only those captured before this time"),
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
    int64_t since = 0, until = 0;
    const smrf_job_filter_t filter = {
        .vehicle = *query->vehicle ? query->vehicle : NULL,
        .since_ns = *query->since ? &since : NULL,
        .until_ns = *query->until ? &until : NULL,
        .approved = &(bool){true},
    };
    smrf_status_t status = SMRF_OK;
    if (filter.since_ns)
        status = smrf_timestamp_parse(&since, error, "since", query->since);
    if (filter.until_ns && status == SMRF_OK)
        status = smrf_timestamp_parse(&until, error, "until", query->until);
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
    if (exchange->query_count > !posted)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "a list of jobs is exported as it is, with no other option");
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
    query_t query;
    json_t *ids = NULL;
    smrf_buffer_t jobs = {0};
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_export_fields, &query, NULL, NULL);
    if (status == SMRF_OK)
        status = read_ids(&ids, error, exchange, query.jobs);
    if (status == SMRF_OK)
        status = ids ? find_listed(&jobs, error, exchange, ids)
                     : find_approved(&jobs, error, smrf_jobs_store(exchange->server), &query);
    selection->listed = ids;
    selection->jobs = (smrf_job_t *)(void *)jobs.data;
    selection->count = (int)(jobs.size / sizeof(smrf_job_t));
    json_decref(ids);
    if (status == SMRF_OK && selection->count == 0)
        return smrf_fail(error, SMRF_NOT_FOUND, "nothing_approved",
                         "there is no approved job%s; PUT /v1/jobs/{id}/approval approves one",
                         exchange->query_count ? " that matches" : "");
    return status;
}

/* Two models may give one colour to different classes, which a class map does not allow. */
static int add_class(smrf_model_t *classes, const char *name, const uint8_t colour[3])
{
    const int label = classes->class_count++;
    snprintf(classes->class_names[label], SMRF_CLASS_NAME_BYTES, "%s", name);
    memcpy(classes->class_colours[label], colour, 3);
    for (int other = 0; other < label; other++)
        if (memcmp(classes->class_colours[other], classes->class_colours[label], 3) == 0) {
            classes->class_colours[label][1] += 85;
            classes->class_colours[label][2] += 1;
            other = -1;
        }
    return label;
}

#define KEY_BYTES (2 * (SMRF_MAX_NAME + 1))

/* Jobs with one key have the same classes. */
static void format_key(char key[KEY_BYTES], const smrf_job_t *job)
{
    snprintf(key, (size_t)KEY_BYTES, "%s/%s", job->model_version, job->classes);
}

static smrf_status_t add_classes(smrf_selection_t *selection, smrf_error_t *error,
                                 const smrf_held_model_t *held, const smrf_job_t *job)
{
    const smrf_model_t *model = smrf_model_view(held->model, job->classes);
    if (!model)
        return smrf_fail(error, SMRF_INTERNAL, "job_damaged",
                         "the model of job %s lacks its classes", job->id);
    if (model != held->model && !selection->finer.fine_name[0])
        smrf_class_map_of_model(&selection->finer, held->model);
    char key[KEY_BYTES];
    format_key(key, job);
    json_t *indices = json_array();
    if (json_object_set_new(selection->indices, key, indices) != 0)
        return smrf_fail_memory(error);
    for (int i = 0; i < model->class_count; i++) {
        int label = smrf_model_find_class(selection->classes, model->class_names[i]);
        if (label < 0 && selection->classes->class_count == SMRF_MAX_CLASSES)
            return smrf_fail(error, SMRF_UNUSABLE, "too_many_classes",
                             "the jobs' models have more than %d classes between them; export "
                             "those of the model %s apart",
                             SMRF_MAX_CLASSES, held->name);
        if (label < 0)
            label = add_class(selection->classes, model->class_names[i], model->class_colours[i]);
        if (json_array_append_new(indices, json_integer(label)) != 0)
            return smrf_fail_memory(error);
    }
    return SMRF_OK;
}

smrf_status_t smrf_selection_read(smrf_selection_t *selection, smrf_error_t *error,
                                  const smrf_exchange_t *exchange)
{
    selection->classes = smrf_model_create();
    selection->indices = json_object();
    if (!selection->classes || !selection->indices)
        return smrf_fail_memory(error);
    smrf_status_t status = find_jobs(selection, error, exchange);
    for (int i = 0; i < selection->count && status == SMRF_OK; i++) {
        const smrf_job_t *job = &selection->jobs[i];
        const smrf_held_model_t *held = NULL;
        char key[KEY_BYTES];
        format_key(key, job);
        if (json_object_get(selection->indices, key))
            continue;
        status = smrf_registry_hold_version(&held, error, exchange->server->models, job->model,
                                            job->model_version);
        if (status == SMRF_OK)
            status = add_classes(selection, error, held, job);
        smrf_registry_release(held);
    }
    return status;
}

void smrf_selection_class_map(smrf_class_map_t *map, const smrf_selection_t *selection)
{
    smrf_class_map_of_model(map, selection->classes);
    if (selection->finer.fine_name[0])
        smrf_classes_adopt_finer(map, &selection->finer);
}

void smrf_selection_release(smrf_selection_t *selection)
{
    free(selection->jobs);
    smrf_model_destroy(selection->classes);
    json_decref(selection->indices);
}

void smrf_selection_relabel(smrf_map_u8_t labels, const smrf_map_u16_t *own,
                            const smrf_selection_t *selection, const smrf_job_t *job)
{
    char key[KEY_BYTES];
    format_key(key, job);
    const json_t *indices = json_object_get(selection->indices, key);
    uint8_t table[UINT8_MAX + 1];
    memset(table, SMRF_NO_LABEL, sizeof table);
    for (size_t i = 0; i < json_array_size(indices); i++)
        table[i] = (uint8_t)json_integer_value(json_array_get(indices, i));
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++)
            SMRF_ROW(labels, y)[x] = table[SMRF_ROW(*own, y)[x] & UINT8_MAX];
}
