#include "server/models/routes.h"

#include "host/backbones.h"
#include "host/catalog/versions.h"
#include "host/json_file.h"
#include "proto/api/parts.h"
#include "proto/model/model_file.h"
#include "server/body_members.h"
#include "server/metrics.h"
#include "server/models/own_classes.h"

#include <string.h>
#include <strings.h>

static const char *const no_options[] = {NULL};

/* Appends, or once anything has failed leaves NULL, which fails the json_pack that takes it. */
static void append(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

static json_t *class_names(const smrf_model_t *model)
{
    json_t *names = json_array();
    for (int i = 0; i < model->class_count; i++)
        append(&names, json_string(model->class_names[i]));
    return names;
}

static json_t *class_colours(const smrf_model_t *model)
{
    json_t *colours = json_array();
    for (int i = 0; i < model->class_count; i++) {
        const uint8_t *rgb = model->class_colours[i];
        append(&colours, json_sprintf("#%02x%02x%02x", rgb[0], rgb[1], rgb[2]));
    }
    return colours;
}

static json_t *describe_finer(const smrf_model_t *model)
{
    const smrf_model_t *view = model->fine_view;
    if (!view)
        return json_null();
    json_t *groups = json_array();
    for (int i = 0; i < view->class_count; i++)
        append(&groups, json_string(model->class_names[model->fine.group_of[i]]));
    return json_pack("{ss so so so}", "name", model->fine.name, "classes", class_names(view),
                     "colors", class_colours(view), "groups", groups);
}

static json_t *describe(const smrf_registry_t *registry, const smrf_held_model_t *held)
{
    const smrf_model_t *model = held->model;
    json_t *variants = json_array();
    for (smrf_variant_t v = SMRF_VARIANT_NW_EP; v <= SMRF_VARIANT_LEARNED; v++)
        if (smrf_model_holds(model, v))
            append(&variants, json_string(smrf_variant_name(v)));
    smrf_error_t ignored;
    return json_pack("{ss ss sb sb so so so so ss? sb}", "name", held->name, "version",
                     held->version, "default",
                     strcmp(held->name, smrf_registry_default_name(registry)) == 0, "built_in",
                     held->built_in, "classes", class_names(model), "colors", class_colours(model),
                     "finer", describe_finer(model), "variants", variants, "backbone",
                     model->net.backbone ? model->net.backbone_name : NULL, "ready",
                     smrf_backbone_check(&ignored, model->net.backbone) == SMRF_OK);
}

smrf_status_t smrf_reply_model(smrf_exchange_t *exchange, smrf_error_t *error, int http_status,
                               const smrf_held_model_t *held)
{
    return smrf_reply_json(exchange, error, http_status, describe(exchange->server->models, held));
}

static smrf_status_t list(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_status_t status = smrf_exchange_check_query(exchange, error, no_options);
    if (status != SMRF_OK)
        return status;
    smrf_registry_t *registry = exchange->server->models;
    const smrf_held_model_t *held[SMRF_MAX_MODELS];
    const int count = smrf_registry_hold_all(held, registry);
    json_t *models = json_array();
    const char *first = smrf_registry_default_name(registry); /* the others follow by name */
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < count; i++)
            if ((strcmp(held[i]->name, first) != 0) == pass)
                append(&models, describe(registry, held[i]));
    for (int i = 0; i < count; i++)
        smrf_registry_release(held[i]);
    return smrf_reply_json(
        exchange, error, 200,
        json_pack("{ss so}", "default", smrf_registry_default_name(registry), "models", models));
}

static smrf_status_t hold_named(const smrf_held_model_t **held, smrf_error_t *error,
                                const smrf_exchange_t *exchange)
{
    const smrf_status_t status = smrf_exchange_check_query(exchange, error, no_options);
    if (status != SMRF_OK)
        return status;
    smrf_registry_t *registry = exchange->server->models;
    const char *version = smrf_exchange_path(exchange, "version");
    return version
               ? smrf_registry_hold_version(held, error, registry, version, version)
               : smrf_registry_hold(held, error, registry, smrf_exchange_path(exchange, "name"));
}

static smrf_status_t show(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_held_model_t *held = NULL;
    smrf_status_t status = hold_named(&held, error, exchange);
    if (status == SMRF_OK)
        status = smrf_reply_model(exchange, error, 200, held);
    smrf_registry_release(held);
    return status;
}

static smrf_status_t download(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_held_model_t *held = NULL;
    const smrf_status_t status = hold_named(&held, error, exchange);
    if (status != SMRF_OK)
        return status;
    smrf_buffer_t file = {0};
    smrf_buffer_append(&file, held->file, held->file_size);
    smrf_registry_release(held);
    return smrf_reply_buffer(exchange, error, 200, "application/octet-stream", &file);
}

/* The body is the file, as from curl -T, or a form whose one part is, as from curl -F. */
static smrf_status_t find_file(smrf_bytes_t *file, smrf_parts_t *parts, smrf_error_t *error,
                               const smrf_exchange_t *exchange)
{
    *file = (smrf_bytes_t){exchange->body, exchange->body_size};
    const char *type = smrf_exchange_header(exchange, "Content-Type");
    if (!type || strncasecmp(type, SMRF_MULTIPART_TYPE, strlen(SMRF_MULTIPART_TYPE)) != 0)
        return SMRF_OK;
    const smrf_status_t status = smrf_parts_parse(parts, error, type, *file);
    if (status != SMRF_OK)
        return status;
    if (parts->count != 1)
        return smrf_fail(error, SMRF_MALFORMED, "bad_parts",
                         "the form has %d parts; send one, the model file", parts->count);
    *file = parts->items[0].bytes;
    return SMRF_OK;
}

static smrf_status_t put(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_registry_t *registry = exchange->server->models;
    smrf_parts_t parts = {0};
    smrf_bytes_t file;
    const smrf_held_model_t *held = NULL;
    bool replaced = false;
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_options);
    if (status == SMRF_OK)
        status = find_file(&file, &parts, error, exchange);
    if (status == SMRF_OK)
        status = smrf_registry_put(
            &held, &replaced, error, registry, smrf_exchange_path(exchange, "name"), file,
            &(smrf_deployment_t){.reason = "upload", .by = exchange->client});
    if (status == SMRF_OK)
        status = smrf_reply_model(exchange, error, replaced ? 200 : 201, held);
    smrf_registry_release(held);
    smrf_parts_release(&parts);
    return status;
}

static smrf_status_t erase(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_options);
    if (status == SMRF_OK)
        status = smrf_registry_remove(exchange->server->models, error,
                                      smrf_exchange_path(exchange, "name"));
    return status == SMRF_OK ? smrf_reply_static(exchange, 204, NULL, NULL, 0) : status;
}

/* An entry of a history, with the card of its version but for the lists of jobs. */
static smrf_status_t add_origin(json_t *entry, smrf_error_t *error, const smrf_registry_t *registry)
{
    json_t *card;
    smrf_version_card(&card, error, registry, smrf_json_string_of(entry, "version"));
    json_t *origin = json_pack("{sO? sO?}", "parent", json_object_get(card, "parent"), "training",
                               json_object_get(card, "training"));
    json_decref(card);
    return json_object_update_new(entry, origin) == 0 ? SMRF_OK : smrf_fail_memory(error);
}

static smrf_status_t list_versions(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_registry_t *registry = exchange->server->models;
    json_t *history = NULL;
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_options);
    if (status == SMRF_OK)
        status =
            smrf_registry_history(&history, error, registry, smrf_exchange_path(exchange, "name"));
    for (size_t i = 0; status == SMRF_OK && i < json_array_size(history); i++)
        status = add_origin(json_array_get(history, i), error, registry);
    if (status == SMRF_OK)
        status = smrf_reply_json(exchange, error, 200, json_pack("{sO}", "versions", history));
    json_decref(history);
    return status;
}

static smrf_status_t show_version(smrf_exchange_t *exchange, smrf_error_t *error)
{
    json_t *card = NULL;
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_options);
    if (status == SMRF_OK)
        status = smrf_version_card(&card, error, exchange->server->models,
                                   smrf_exchange_path(exchange, "version"));
    return status == SMRF_OK ? smrf_reply_json(exchange, error, 200, card) : status;
}

static const smrf_field_t rollback_fields[] = {
    {"version", SMRF_FIELD_NAME, .help = "One that the name has served; by default the previous"},
    {0},
};

static smrf_status_t roll_back(smrf_exchange_t *exchange, smrf_error_t *error)
{
    char version[SMRF_MAX_NAME + 1];
    const smrf_held_model_t *held = NULL;
    smrf_status_t status = smrf_exchange_members(exchange, error, rollback_fields, version);
    if (status == SMRF_OK)
        status = smrf_registry_roll_back(&held, error, exchange->server->models,
                                         smrf_exchange_path(exchange, "name"),
                                         *version ? version : NULL, exchange->client);
    if (status == SMRF_OK)
        status = smrf_reply_model(exchange, error, 200, held);
    smrf_registry_release(held);
    return status;
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    (void)error;
    *state = server->models;
    return SMRF_OK;
}

static void reload(void *registry)
{
    smrf_registry_reload(registry);
}

static void write_metrics(void *registry, smrf_metrics_page_t *page)
{
    const smrf_held_model_t *held[SMRF_MAX_MODELS];
    const int count = smrf_registry_hold_all(held, registry);
    smrf_metrics_family(page, "model_info", "gauge", "The models being served.");
    for (int i = 0; i < count; i++) {
        smrf_buffer_printf(&page->text, "stereomrf_model_info{name=\"%s\",version=\"%s\"} 1\n",
                           held[i]->name, held[i]->version);
        smrf_registry_release(held[i]);
    }
    const smrf_registry_counts_t counts = smrf_registry_counts(registry);
    smrf_metrics_family(page, "models_loaded", "gauge", "Models in memory, old versions included.");
    smrf_metrics_sample(page, NULL, NULL, counts.loaded);
    smrf_metrics_family(page, "model_loads_total", "counter", "Model files offered for serving.");
    smrf_metrics_sample(page, "outcome", "loaded", (double)counts.accepted);
    smrf_metrics_sample(page, "outcome", "refused", (double)counts.refused);
}

static const smrf_route_doc_t list_doc = {.summary = "The models being served",
                                          .reply = "ModelList"};
static const smrf_route_doc_t show_doc = {.summary = "One model", .reply = "Model"};
static const smrf_route_doc_t download_doc = {
    .summary = "A model's file", .reply = "Binary", .reply_type = "application/octet-stream"};
static const smrf_route_doc_t put_doc = {
    .summary = "Store a model file and serve it under this name; 201 for a new name",
    .body = "Binary",
    .body_type = "application/octet-stream",
    .reply = "Model"};
static const smrf_route_doc_t erase_doc = {
    .summary = "Stop serving a model; jobs keep the versions that they use", .status = 204};
static const smrf_route_doc_t versions_doc = {
    .summary = "The versions that a name has served, oldest first", .reply = "ModelHistory"};
static const smrf_route_doc_t rollback_doc = {
    .summary = "Serve an earlier version of a name again", .body = "Rollback", .reply = "Model"};
static const smrf_route_doc_t version_doc = {
    .summary = "A kept version's parent, training and data", .reply = "ModelVersion"};

static const smrf_route_doc_t classes_doc = {
    "Make a model with your own classes from another, with no training", .body = "OwnClasses",
    .status = 201, .reply = "Model"};

static const smrf_route_t routes[] = {
    {"GET", "/v1/models", SMRF_ROLE_UPLOAD, SMRF_BODY_NONE, SMRF_ON_LOOP, list, &list_doc},
    {"GET", "/v1/models/{name}", SMRF_ROLE_UPLOAD, SMRF_BODY_NONE, SMRF_ON_LOOP, show, &show_doc},
    {"GET", "/v1/models/{name}/file", SMRF_ROLE_ADMIN, SMRF_BODY_NONE, SMRF_ON_DISK, download,
     &download_doc},
    {"PUT", "/v1/models/{name}", SMRF_ROLE_ADMIN, SMRF_BODY_SMALL, SMRF_ON_DISK, put, &put_doc},
    {"DELETE", "/v1/models/{name}", SMRF_ROLE_ADMIN, SMRF_BODY_NONE, SMRF_ON_DISK, erase,
     &erase_doc},
    {"PUT", "/v1/models/{name}/classes", SMRF_ROLE_ADMIN, SMRF_BODY_SMALL, SMRF_ON_DISK,
     smrf_put_own_classes, &classes_doc},
    {"GET", "/v1/models/{name}/versions", SMRF_ROLE_ANNOTATE, SMRF_BODY_NONE, SMRF_ON_DISK,
     list_versions, &versions_doc},
    {"POST", "/v1/models/{name}/rollback", SMRF_ROLE_ADMIN, SMRF_BODY_SMALL, SMRF_ON_DISK,
     roll_back, &rollback_doc},
    {"GET", "/v1/versions/{version}", SMRF_ROLE_ANNOTATE, SMRF_BODY_NONE, SMRF_ON_DISK,
     show_version, &version_doc},
    {"GET", "/v1/versions/{version}/file", SMRF_ROLE_ADMIN, SMRF_BODY_NONE, SMRF_ON_DISK, download,
     &download_doc},
};

const smrf_module_t smrf_models_module = {SMRF_ROUTES(routes), .start = start, .reload = reload,
                                          .metrics = write_metrics};
