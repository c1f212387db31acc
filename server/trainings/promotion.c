/* The routes that compare a training's model with another, show the difference, and promote it. */
#include "host/catalog/versions.h"
#include "host/json_file.h"
#include "server/body_members.h"
#include "server/infer/infer.h"
#include "server/models/routes.h"
#include "server/trainings/comparison.h"
#include "server/trainings/run.h"
#include "server/trainings/trainings.h"

#include <stdio.h>

/* The name that a training's model is to be set against, and what that serves. */
typedef struct {
    char name[SMRF_MAX_NAME + 1];
    bool force;
    json_t *record;
    const smrf_held_model_t *served; /* NULL for a name that is not in use */
} target_t;

static const smrf_field_t compare_fields[] = {
    {"against", SMRF_FIELD_NAME, .offset = offsetof(target_t, name)},
    {0},
};

static const smrf_field_t promote_fields[] = {
    {"name", SMRF_FIELD_NAME, .offset = offsetof(target_t, name)},
    {"force", SMRF_FIELD_BOOL, offsetof(target_t, force), .fallback = "false"},
    {0},
};

/* The name is by default the training's own. Release the target on failure too. */
static smrf_status_t open_target(target_t *target, smrf_error_t *error,
                                 const smrf_exchange_t *exchange, const smrf_field_t *fields)
{
    const smrf_trainings_t *trainings = exchange->state;
    smrf_status_t status = smrf_exchange_members(exchange, error, fields, target);
    if (status == SMRF_OK)
        status = smrf_training_find(&target->record, error, trainings->records,
                                    smrf_exchange_path(exchange, "id"));
    if (status != SMRF_OK)
        return status;
    if (!*smrf_json_string_of(target->record, "version"))
        return smrf_fail(error, SMRF_CONFLICT, "training_has_no_model",
                         "training %s has the status %s, and so no model",
                         smrf_json_string_of(target->record, "id"),
                         smrf_json_string_of(target->record, "status"));
    if (!*target->name)
        snprintf(target->name, sizeof target->name, "%s",
                 smrf_json_string_of(target->record, "name"));
    smrf_registry_hold(&target->served, error, exchange->server->models, target->name);
    return SMRF_OK;
}

static void release_target(target_t *target)
{
    json_decref(target->record);
    smrf_registry_release(target->served);
}

static bool serves_it_already(const target_t *target)
{
    return target->served &&
           strcmp(target->served->version, smrf_json_string_of(target->record, "version")) == 0;
}

/* Against itself a model says nothing, so its parent stands in for it. */
smrf_status_t smrf_trainings_compare(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_trainings_t *trainings = exchange->state;
    smrf_registry_t *registry = exchange->server->models;
    target_t target = {0};
    smrf_status_t status = open_target(&target, error, exchange, compare_fields);
    if (status == SMRF_OK && !target.served)
        status = smrf_registry_hold(&target.served, error, registry, target.name);
    if (status == SMRF_OK)
        status = smrf_version_keep(error, registry, target.served, NULL, NULL);
    if (status == SMRF_OK)
        status = smrf_training_requeue(
            error, trainings->records, smrf_exchange_path(exchange, "id"),
            json_pack("{so}", "comparing",
                      serves_it_already(&target)
                          ? json_incref(json_object_get(target.record, "from"))
                          : smrf_model_reference(target.served)));
    release_target(&target);
    if (status != SMRF_OK)
        return status;
    smrf_thread_group_wake(&trainings->thread);
    return smrf_reply_training(exchange, error, 202);
}

static smrf_status_t check_not_worse(smrf_error_t *error, const target_t *target)
{
    const json_t *comparisons = json_object_get(target->record, "comparisons");
    const json_t *comparison =
        json_array_get(comparisons, smrf_comparison_index(comparisons, target->served->version));
    const char *verdict = smrf_json_string_of(comparison, "verdict");
    const char *id = smrf_json_string_of(target->record, "id");
    if (strcmp(verdict, "ok") == 0)
        return SMRF_OK;
    if (!comparison)
        return smrf_fail(error, SMRF_CONFLICT, "not_compared",
                         "the model has not been scored against what %s serves now. POST "
                         "/v1/trainings/%s/compare with {\"against\": \"%s\"} does that; or send "
                         "\"force\": true",
                         target->name, id, target->name);
    if (strcmp(verdict, "worse") != 0)
        return smrf_fail(error, SMRF_CONFLICT, "not_compared",
                         "every approved frame is like one that the models learned from, so none "
                         "could score them. Approve frames of another drive and POST "
                         "/v1/trainings/%s/compare with {\"against\": \"%s\"}; or send \"force\": "
                         "true",
                         id, target->name);
    const json_t *reasons = json_object_get(comparison, "reasons");
    const char *first = json_string_value(json_array_get(reasons, 0));
    return smrf_fail(error, SMRF_CONFLICT, "worse_model",
                     "the model is worse than what %s serves: %s%s. Send \"force\": true to serve "
                     "it all the same",
                     target->name, first ? first : "",
                     json_array_size(reasons) > 1 ? ", and more that the training lists" : "");
}

smrf_status_t smrf_trainings_promote(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_registry_t *registry = exchange->server->models;
    const smrf_held_model_t *candidate = NULL, *promoted = NULL;
    target_t target = {0};
    smrf_status_t status = open_target(&target, error, exchange, promote_fields);
    if (status == SMRF_OK && target.served && !target.force && !serves_it_already(&target))
        status = check_not_worse(error, &target);
    if (status == SMRF_OK)
        status = smrf_registry_hold_version(&candidate, error, registry, target.name,
                                            smrf_json_string_of(target.record, "version"));
    const smrf_deployment_t deployment = {.reason = target.force ? "forced" : "promotion",
                                          .by = exchange->client,
                                          .replacing = target.served ? target.served->version : ""};
    bool replaced;
    if (status == SMRF_OK)
        status =
            smrf_registry_put(&promoted, &replaced, error, registry, target.name,
                              (smrf_bytes_t){candidate->file, candidate->file_size}, &deployment);
    if (status == SMRF_OK)
        status = smrf_reply_model(exchange, error, 200, promoted);
    smrf_registry_release(candidate);
    smrf_registry_release(promoted);
    release_target(&target);
    return status;
}

/* Pictures are made when they are asked for, so that none outlives its job. */
smrf_status_t smrf_version_artifact(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_server_t *server = exchange->server;
    const char *version = smrf_exchange_path(exchange, "version");
    const smrf_artifact_t *artifact;
    smrf_job_request_t loaded = {0};
    smrf_job_t job;
    smrf_answer_t answer;
    smrf_status_t status = smrf_exchange_check_query(exchange, error, (const char *[]){NULL});
    if (status == SMRF_OK)
        status = smrf_artifact_find(&artifact, error, smrf_exchange_path(exchange, "artifact"));
    if (status == SMRF_OK)
        status = smrf_job_open(&job, error, exchange, smrf_exchange_path(exchange, "id"));
    if (status == SMRF_OK)
        status = smrf_job_inputs_load(&loaded, error, smrf_jobs_store(server), job.id);
    if (status == SMRF_OK)
        status = smrf_registry_hold_version(&loaded.model, error, server->models, version, version);
    if (status == SMRF_OK) {
        smrf_request_use_model(&loaded.request, loaded.model);
        smrf_request_want(&loaded.request, artifact);
        status = smrf_worker_run(&answer, error, server, exchange->worker, &loaded.request);
    }
    if (status == SMRF_OK)
        status = smrf_reply_artifact(exchange, error, artifact, &answer);
    smrf_job_request_release(&loaded);
    return status;
}
