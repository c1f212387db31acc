/* The routes that start, show, wait for, cancel and delete trainings. */
#include "host/backbones.h"
#include "host/catalog/model_load.h"
#include "host/catalog/versions.h"
#include "host/json_file.h"
#include "server/body_members.h"
#include "server/jobs/jobs.h"
#include "server/trainings/trainings.h"

#include <string.h>

#define AUTOMATIC "auto"
#define NO_TEACHER "none"

typedef struct {
    char name[SMRF_MAX_NAME + 1], from[SMRF_MAX_NAME + 1], teacher[SMRF_MAX_NAME + 1];
    int unlabelled, steps, seed;
    double held_out;
} wishes_t;

#define AT(member) offsetof(wishes_t, member)

/* proto/openapi/schemas/trainings.json describes them. */
static const smrf_field_t fields[] = {
    {"name", SMRF_FIELD_NAME, .offset = AT(name)},
    {"from", SMRF_FIELD_NAME, .offset = AT(from)},
    {"teacher", SMRF_FIELD_NAME, AT(teacher), .fallback = AUTOMATIC},
    {"unlabelled", SMRF_FIELD_INT, AT(unlabelled), .fallback = "200", .max = 2000},
    {"held_out", SMRF_FIELD_NUMBER, AT(held_out), .fallback = "0.15", .max = 0.4},
    {"steps", SMRF_FIELD_INT, AT(steps), .fallback = "0", .max = 1e6},
    {"seed", SMRF_FIELD_INT, AT(seed), .fallback = "1", .max = INT_MAX},
    {0},
};

/* Adds what changes after the training has ended: whether its name serves its model now. */
static smrf_status_t add_served(json_t *record, smrf_error_t *error, smrf_registry_t *registry)
{
    const smrf_held_model_t *held;
    smrf_registry_hold(&held, error, registry, smrf_json_string_of(record, "name"));
    const bool served = held && strcmp(held->version, smrf_json_string_of(record, "version")) == 0;
    smrf_registry_release(held);
    return json_object_set_new(record, "served", json_boolean(served)) == 0
               ? SMRF_OK
               : smrf_fail_memory(error);
}

static smrf_status_t reply_record(smrf_exchange_t *exchange, smrf_error_t *error, int http_status,
                                  json_t *record)
{
    smrf_status_t status = add_served(record, error, exchange->server->models);
    if (status == SMRF_OK)
        status = smrf_reply_json(exchange, error, http_status, json_incref(record));
    json_decref(record);
    return status;
}

smrf_status_t smrf_reply_training(smrf_exchange_t *exchange, smrf_error_t *error, int http_status)
{
    const smrf_trainings_t *trainings = exchange->state;
    json_t *record;
    const smrf_status_t status =
        smrf_training_find(&record, error, trainings->records, smrf_exchange_path(exchange, "id"));
    return status == SMRF_OK ? reply_record(exchange, error, http_status, record) : status;
}

static smrf_status_t check_trainable(smrf_error_t *error, const smrf_held_model_t *held)
{
    if (!smrf_model_holds(held->model, SMRF_VARIANT_LEARNED))
        return smrf_fail(error, SMRF_UNUSABLE, "variant_not_in_model",
                         "the model %s has no variant=learned, and so no net to train further",
                         held->name);
    return smrf_backbone_check(error, held->model->net.backbone);
}

/* Without from, the name's own model is trained further, or else the default. */
static smrf_status_t hold_parent(const smrf_held_model_t **parent, smrf_error_t *error,
                                 smrf_registry_t *registry, const wishes_t *wishes)
{
    smrf_status_t status =
        smrf_registry_hold(parent, error, registry, *wishes->from ? wishes->from : wishes->name);
    if (status != SMRF_OK && !*wishes->from)
        status = smrf_registry_hold(parent, error, registry, NULL);
    return status == SMRF_OK ? check_trainable(error, *parent) : status;
}

/* What the large model teaches falls under its licence. So unasked, it teaches only a model that is
 * known to be under that licence already. */
static smrf_status_t hold_teacher(const smrf_held_model_t **teacher, smrf_error_t *error,
                                  smrf_registry_t *registry, const wishes_t *wishes,
                                  const smrf_held_model_t *parent)
{
    const bool automatic = strcmp(wishes->teacher, AUTOMATIC) == 0;
    if (strcmp(wishes->teacher, NO_TEACHER) == 0 ||
        (automatic && (parent->model->net.backbone ||
                       !smrf_version_is_non_commercial(registry, parent->version))))
        return SMRF_OK;
    smrf_status_t status = smrf_registry_hold(teacher, error, registry,
                                              automatic ? SMRF_LARGE_MODEL_NAME : wishes->teacher);
    if (status == SMRF_OK)
        status = check_trainable(error, *teacher);
    if (status == SMRF_OK || !automatic)
        return status;
    smrf_registry_release(*teacher);
    *teacher = NULL;
    return SMRF_OK;
}

static void note_job(void *found, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    (void)job, (void)texts;
    *(bool *)found = true;
}

static smrf_status_t require_approved(smrf_error_t *error, smrf_store_t *store)
{
    const bool approved = true;
    bool found = false;
    const smrf_status_t status =
        smrf_store_list(&(smrf_job_cursor_t){0}, error, store,
                        &(smrf_job_filter_t){.approved = &approved}, 1, note_job, &found);
    if (status != SMRF_OK || found)
        return status;
    return smrf_fail(error, SMRF_CONFLICT, "nothing_approved",
                     "no job is approved, so there is nothing to train on; approve one with PUT "
                     "/v1/jobs/{id}/approval");
}

static json_t *describe(const wishes_t *wishes, const smrf_exchange_t *exchange,
                        const smrf_held_model_t *parent, const smrf_held_model_t *teacher)
{
    const char *key = smrf_exchange_header(exchange, "Idempotency-Key"), *client = exchange->client;
    return json_pack("{so? ss so so ss? s{si sf si si} sn sn s[] sn}", "key",
                     key ? smrf_json_text(key) : NULL, "name", wishes->name, "from",
                     smrf_model_reference(parent), "teacher", smrf_model_reference(teacher),
                     "created_by", *client ? client : NULL, "options", "unlabelled",
                     wishes->unlabelled, "held_out", wishes->held_out, "steps", wishes->steps,
                     "seed", wishes->seed, "version", "frames", "comparisons", "comparing");
}

/* The parent and the teacher are kept at once, so that they outlive a change to their names. */
smrf_status_t smrf_trainings_start(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_trainings_t *trainings = exchange->state;
    smrf_registry_t *registry = exchange->server->models;
    const smrf_held_model_t *parent = NULL, *teacher = NULL;
    json_t *record = NULL;
    wishes_t wishes;
    smrf_status_t status = smrf_exchange_members(exchange, error, fields, &wishes);
    if (status == SMRF_OK && !*wishes.name)
        status = smrf_fail(error, SMRF_MALFORMED, "bad_option",
                           "the new model needs a name, as in {\"from\": \"street\", \"name\": "
                           "\"tuned\"}");
    if (status == SMRF_OK)
        status = hold_parent(&parent, error, registry, &wishes);
    if (status == SMRF_OK)
        status = hold_teacher(&teacher, error, registry, &wishes, parent);
    if (status == SMRF_OK)
        status = require_approved(error, smrf_jobs_store(exchange->server));
    if (status == SMRF_OK)
        status = smrf_version_keep(error, registry, parent, NULL, NULL);
    if (status == SMRF_OK && teacher)
        status = smrf_version_keep(error, registry, teacher, NULL, NULL);
    if (status == SMRF_OK)
        status = smrf_training_add(&record, error, trainings->records,
                                   describe(&wishes, exchange, parent, teacher));
    smrf_registry_release(parent);
    smrf_registry_release(teacher);
    if (status != SMRF_OK)
        return status;
    smrf_thread_group_wake(&trainings->thread);
    smrf_reply_header(exchange, "Location", "/v1/trainings/%s", smrf_json_string_of(record, "id"));
    return reply_record(exchange, error, 202, record);
}

const smrf_field_t smrf_training_list_fields[] = {
    {"limit", SMRF_FIELD_INT, 0, "The most trainings to list", "100", 1, 10000, NULL},
    {0},
};

smrf_status_t smrf_trainings_list(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_trainings_t *trainings = exchange->state;
    int limit;
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_training_list_fields, &limit, NULL, NULL);
    json_t *list = status == SMRF_OK ? smrf_training_list(trainings->records, limit) : NULL;
    for (size_t i = 0; status == SMRF_OK && i < json_array_size(list); i++)
        status = add_served(json_array_get(list, i), error, exchange->server->models);
    if (status == SMRF_OK)
        status = smrf_reply_json(exchange, error, 200, json_pack("{sO}", "trainings", list));
    json_decref(list);
    return status;
}

const smrf_field_t smrf_training_show_fields[] = {
    {"wait", SMRF_FIELD_NUMBER, 0, "Seconds to wait for the training to be finished",
     .fallback = "0", .max = 300},
    {0},
};

static smrf_status_t show_now(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return smrf_reply_training(exchange, error, 200);
}

smrf_status_t smrf_trainings_show(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_trainings_t *trainings = exchange->state;
    const char *id = smrf_exchange_path(exchange, "id");
    double wait_s;
    json_t *record;
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_training_show_fields, &wait_s, NULL, NULL);
    if (status != SMRF_OK)
        return status;
    if (wait_s > 0 && strlen(id) == SMRF_TRAINING_ID_LENGTH)
        smrf_exchange_watch(exchange, id);
    status = smrf_training_find(&record, error, trainings->records, id);
    if (status != SMRF_OK)
        return status;
    if (wait_s == 0 || smrf_training_status(record) >= SMRF_JOB_DONE)
        return reply_record(exchange, error, 200, record);
    json_decref(record);
    return smrf_exchange_wait(exchange, 1e3 * wait_s, SMRF_ON_DISK, show_now);
}

smrf_status_t smrf_trainings_cancel(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_trainings_t *trainings = exchange->state;
    const char *id = smrf_exchange_path(exchange, "id");
    smrf_status_t status = smrf_exchange_check_query(exchange, error, (const char *[]){NULL});
    if (status == SMRF_OK)
        status = smrf_training_cancel(error, trainings->records, id);
    if (status != SMRF_OK)
        return status;
    smrf_thread_group_wake(&trainings->thread); /* it may be waiting for the bucket */
    smrf_server_notify(exchange->server, id);
    return show_now(exchange, error);
}

smrf_status_t smrf_trainings_delete(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_trainings_t *trainings = exchange->state;
    smrf_status_t status = smrf_exchange_check_query(exchange, error, (const char *[]){NULL});
    if (status == SMRF_OK)
        status =
            smrf_training_delete(error, trainings->records, smrf_exchange_path(exchange, "id"));
    return status == SMRF_OK ? smrf_reply_static(exchange, 204, NULL, NULL, 0) : status;
}
