/* PUT /v1/models/{name}/classes: a model with a team's own classes, made from another at once. The
 * list is a class map whose items also have "from", and may leave out their colour. */
#include "server/models/own_classes.h"

#include "core/learn/classes/derive.h"
#include "core/learn/label/architecture.h"
#include "proto/model/class_map.h"
#include "proto/model/model_file.h"
#include "server/models/routes.h"

#include <stdlib.h>
#include <string.h>

#define ALL_LEFT "*"

#define bad_list(error, ...) smrf_fail(error, SMRF_MALFORMED, "bad_class_map", __VA_ARGS__)

/* Hues that no street class has. */
static const uint32_t spare_colours[] = {0x00e5ff, 0xff6f00, 0xb388ff, 0x00c853,
                                         0xffff8d, 0x8d6e63, 0xff80ab, 0x1de9b6,
                                         0xaa00ff, 0xffffff, 0x2962ff, 0xaeea00};

static const uint8_t *known_colour(const smrf_model_t *parent, const char *name)
{
    const int group = smrf_model_find_class(parent, name);
    const int fine = parent->fine_view ? smrf_model_find_class(parent->fine_view, name) : -1;
    return group >= 0  ? parent->class_colours[group]
           : fine >= 0 ? parent->fine.colours[fine]
                       : NULL;
}

static bool is_taken(const json_t *items, const json_t *colour)
{
    bool taken = false;
    for (size_t i = 0; i < json_array_size(items); i++)
        taken |= json_equal(json_object_get(json_array_get(items, i), "color"), colour);
    return taken;
}

/* The parent's for a class of that name, unless that is taken. NULL when memory runs out. */
static json_t *choose_colour(const json_t *items, const smrf_model_t *parent, const char *name)
{
    const uint8_t *known = known_colour(parent, name);
    json_t *colour = known ? json_sprintf("#%06x", smrf_colour_source(known) & 0xffffff) : NULL;
    for (int i = 0; (i == 0 && !known) || (colour && is_taken(items, colour)); i++) {
        const int round = i / SMRF_COUNT(spare_colours);
        json_decref(colour);
        colour = json_sprintf("#%06x", spare_colours[i % SMRF_COUNT(spare_colours)] ^
                                           (uint32_t)round * 0x1d2b17u);
    }
    return colour;
}

/* Rewrites the items as a class map has them, and moves each "from" to origins. */
static smrf_status_t make_plain(json_t *origins, smrf_error_t *error, json_t *items,
                                const smrf_model_t *parent)
{
    bool good = origins;
    for (size_t i = 0; i < json_array_size(items) && good; i++) {
        json_t *item = json_array_get(items, i);
        if (json_is_string(item)) {
            item = json_pack("{sO}", "name", item);
            good = json_array_set_new(items, i, item) == 0;
        }
        if (!good)
            break;
        const char *name = json_string_value(json_object_get(item, "name"));
        json_t *from = json_object_get(item, "from");
        good = json_array_append(origins, from ? from : json_null()) == 0;
        json_object_del(item, "from");
        if (good && name && !json_object_get(item, "color") && !json_object_get(item, "colour"))
            good = json_object_set_new(item, "color", choose_colour(items, parent, name)) == 0;
    }
    return good ? SMRF_OK : smrf_fail_memory(error);
}

static smrf_status_t add_start(uint64_t *start, smrf_error_t *error, const smrf_model_t *parent,
                               const char *own, const char *from)
{
    if (!from)
        return bad_list(error, "\"from\" of \"%s\" must be a class's name, or a list of names",
                        own);
    const uint64_t set = strcmp(from, ALL_LEFT) == 0
                             ? UINT64_MAX >> (SMRF_MAX_CLASSES - smrf_model_net_classes(parent))
                             : smrf_net_classes_named(parent, from, true);
    *start |= set;
    return set ? SMRF_OK
               : smrf_fail(error, SMRF_UNUSABLE, "unknown_class",
                           "the model has no class \"%.80s\". Say in \"from\" which of its classes "
                           "or finer classes \"%s\" starts from; GET /v1/models lists them",
                           from, own);
}

static smrf_status_t read_starts(uint64_t starts[], smrf_error_t *error, const smrf_model_t *model,
                                 const smrf_model_t *parent, const json_t *origins)
{
    smrf_status_t status = SMRF_OK;
    for (int c = 0; c < model->class_count && status == SMRF_OK; c++) {
        const json_t *from = json_array_get(origins, (size_t)c);
        const char *own = model->class_names[c];
        if (json_array_size(from) == 0)
            status = add_start(&starts[c], error, parent, own,
                               json_is_null(from) ? own : json_string_value(from));
        for (size_t i = 0; i < json_array_size(from) && status == SMRF_OK; i++)
            status = add_start(&starts[c], error, parent, own,
                               json_string_value(json_array_get(from, i)));
    }
    return status;
}

static smrf_status_t make_model(smrf_model_t *model, smrf_error_t *error,
                                const smrf_model_t *parent, json_t *items)
{
    json_t *origins = json_array();
    smrf_buffer_t text = {0};
    smrf_class_map_t map;
    uint64_t starts[SMRF_MAX_CLASSES] = {0};
    smrf_status_t status = make_plain(origins, error, items, parent);
    smrf_json_write(&text, json_incref(items));
    if (status == SMRF_OK)
        status = text.failed ? smrf_fail_memory(error)
                             : smrf_class_map_read(&map, error, text.data, text.size);
    if (status == SMRF_OK) {
        smrf_class_map_to_model(model, &map);
        status = read_starts(starts, error, model, parent, origins);
    }
    smrf_buffer_release(&text);
    json_decref(origins);
    return status == SMRF_OK ? smrf_model_derive(model, error, parent, starts) : status;
}

/* A name's trained model is replaced only by one that is made from it. */
static smrf_status_t serve(smrf_exchange_t *exchange, smrf_error_t *error,
                           const smrf_model_t *model, const smrf_held_model_t *parent)
{
    const char *name = smrf_exchange_path(exchange, "name");
    const bool in_place = strcmp(name, parent->name) == 0;
    const smrf_deployment_t deployment = {"classes", exchange->client,
                                          in_place ? parent->version : "", parent};
    size_t size = 0;
    uint8_t *file = smrf_model_write(&size, model);
    const smrf_held_model_t *held = NULL;
    bool replaced = false;
    smrf_status_t status =
        file ? smrf_registry_put(&held, &replaced, error, exchange->server->models, name,
                                 (smrf_bytes_t){file, size}, &deployment)
             : smrf_fail_memory(error);
    if (status == SMRF_CONFLICT && !in_place)
        status = smrf_fail(error, SMRF_CONFLICT, "model_exists",
                           "there is a model %s already. To change its classes and keep what it "
                           "has learned, give it as \"from\"; to start afresh, delete it first",
                           name);
    if (status == SMRF_OK)
        status = smrf_reply_model(exchange, error, replaced ? 200 : 201, held);
    smrf_registry_release(held);
    free(file);
    return status;
}

smrf_status_t smrf_put_own_classes(smrf_exchange_t *exchange, smrf_error_t *error)
{
    json_t *body = NULL, *items = NULL;
    const char *from = NULL;
    const smrf_held_model_t *parent = NULL;
    smrf_model_t *model = smrf_model_create();
    smrf_status_t status = model
                               ? smrf_exchange_check_query(exchange, error, (const char *[]){NULL})
                               : smrf_fail_memory(error);
    if (status == SMRF_OK)
        status = smrf_json_parse(&body, error, "the body",
                                 (smrf_bytes_t){exchange->body, exchange->body_size});
    if (status == SMRF_OK &&
        (json_unpack(body, "{ss so !}", "from", &from, "classes", &items) != 0 ||
         json_array_size(items) < 2 || json_array_size(items) > SMRF_MAX_CLASSES))
        status = bad_list(error,
                          "the body must have just \"from\", a model's name, and \"classes\", a "
                          "list of 2 to %d",
                          SMRF_MAX_CLASSES);
    if (status == SMRF_OK)
        status = smrf_registry_hold(&parent, error, exchange->server->models, from);
    if (status == SMRF_OK)
        status = make_model(model, error, parent->model, items);
    if (status == SMRF_OK)
        status = serve(exchange, error, model, parent);
    smrf_registry_release(parent);
    smrf_model_destroy(model);
    json_decref(body);
    return status;
}
