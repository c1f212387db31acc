/* /v1/cameras: store, show, list and delete. */
#include "server/cameras/routes.h"

#include "proto/image/image.h"
#include "server/exchange.h"

#include <stdlib.h>
#include <string.h>

static const char *const no_query[] = {NULL};

static const char *name_of(const smrf_exchange_t *exchange)
{
    return smrf_exchange_path(exchange, "name");
}

static smrf_status_t reply_camera(smrf_exchange_t *exchange, smrf_error_t *error)
{
    json_t *camera;
    const smrf_status_t status =
        smrf_camera_store_describe(&camera, error, exchange->server->cameras, name_of(exchange));
    return status == SMRF_OK ? smrf_reply_json(exchange, error, 200, camera) : status;
}

/* A body that is not a form is one calibration file, as `curl -T` sends it. */
static smrf_status_t read_parts(smrf_parts_t *parts, smrf_error_t *error,
                                const smrf_exchange_t *exchange)
{
    const char *type = smrf_exchange_header(exchange, "Content-Type");
    const smrf_bytes_t body = {exchange->body, exchange->body_size};
    if (body.size == 0)
        return SMRF_OK;
    if ((type && strcasestr(type, "multipart/")) || strstr((const char *)body.data, "\"calib\""))
        return smrf_parts_parse(parts, error, type, body);
    return smrf_parts_add(parts, error, "calib", NULL, body);
}

static smrf_status_t add_mask(smrf_calibration_t *calibration, smrf_error_t *error,
                              smrf_worker_t *worker, smrf_bytes_t bytes)
{
    const smrf_image_file_t file = {"mask", bytes};
    smrf_image_header_t header;
    smrf_arena_t arena = {0};
    smrf_image_t mask;
    smrf_status_t status = smrf_image_probe(&header, error, file);
    if (status == SMRF_OK)
        status = smrf_worker_reserve(worker, error, header.decode_bytes);
    if (status == SMRF_OK)
        status = smrf_mask_decode(&mask, error, &arena, file);
    if (status == SMRF_OK)
        status = smrf_calibration_set_mask(calibration, error, &mask);
    smrf_arena_release(&arena);
    return status;
}

static smrf_status_t read_camera(smrf_calibration_t *calibration, smrf_error_t *error,
                                 smrf_exchange_t *exchange, smrf_parts_t *parts)
{
    smrf_options_t options;
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_calibration_fields, &options, NULL, NULL);
    if (status != SMRF_OK)
        return status;
    smrf_calib_source_t source = smrf_options_calibration(&options);
    const smrf_bytes_t mask = smrf_parts_take(parts, "mask");
    for (int i = 0; i < parts->count && status == SMRF_OK; i++) {
        const smrf_part_t *part = &parts->items[i];
        const smrf_calib_file_t file = {part->bytes.data, part->bytes.size};
        if (strcmp(part->name, "calib") != 0)
            return smrf_fail(error, SMRF_MALFORMED, "unknown_part",
                             "there is a part \"%s\" too many; a camera takes calib parts and one "
                             "mask",
                             part->name);
        status = smrf_calib_source_add(&source, error, file, part->filename);
    }
    if (status == SMRF_OK)
        status = smrf_calibration_read(calibration, error, &source);
    if (status == SMRF_OK && calibration->mode_count == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "calibration_required",
                         "a camera needs a calib part, or fx, cx, cy and baseline_m");
    if (status == SMRF_OK && mask.data)
        status = add_mask(calibration, error, exchange->worker, mask);
    return status == SMRF_OK ? smrf_calibration_check_mask(error, calibration) : status;
}

static smrf_status_t write_camera(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_status_t status =
        smrf_camera_store_put(exchange->server->cameras, error, name_of(exchange), exchange->data);
    return status == SMRF_OK ? reply_camera(exchange, error) : status;
}

static void release_calibration(void *calibration)
{
    smrf_calibration_release(calibration);
    free(calibration);
}

static smrf_status_t put(smrf_exchange_t *exchange, smrf_error_t *error)
{
    exchange->data = calloc(1, sizeof(smrf_calibration_t));
    if (!exchange->data)
        return smrf_fail_memory(error);
    exchange->release = release_calibration;
    smrf_parts_t parts = {0};
    smrf_status_t status = read_parts(&parts, error, exchange);
    if (status == SMRF_OK)
        status = read_camera(exchange->data, error, exchange, &parts);
    smrf_parts_release(&parts);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_DISK, write_camera) : status;
}

static smrf_status_t show(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_status_t status = smrf_exchange_check_query(exchange, error, no_query);
    return status == SMRF_OK ? reply_camera(exchange, error) : status;
}

static smrf_status_t download(smrf_exchange_t *exchange, smrf_error_t *error)
{
    char *text;
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_query);
    if (status == SMRF_OK)
        status = smrf_camera_store_get(&text, error, exchange->server->cameras, name_of(exchange));
    return status == SMRF_OK ? smrf_reply_take(exchange, 200, SMRF_JSON_TYPE, text, strlen(text))
                             : status;
}

static smrf_status_t list(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_status_t status = smrf_exchange_check_query(exchange, error, no_query);
    if (status != SMRF_OK)
        return status;
    return smrf_reply_json(exchange, error, 200, smrf_camera_store_list(exchange->server->cameras));
}

static smrf_status_t discard(smrf_exchange_t *exchange, smrf_error_t *error)
{
    smrf_status_t status = smrf_exchange_check_query(exchange, error, no_query);
    if (status == SMRF_OK)
        status = smrf_camera_store_remove(exchange->server->cameras, error, name_of(exchange));
    return status == SMRF_OK ? smrf_reply_static(exchange, 204, NULL, NULL, 0) : status;
}

static const smrf_route_doc_t put_doc = {
    .summary = "Store a camera, or replace one",
    .query = {smrf_calibration_fields},
    .body = "CameraFiles",
    .body_type = SMRF_MULTIPART_TYPE,
    .reply = "StoredCamera",
};
static const smrf_route_doc_t show_doc = {"Show a stored camera", .reply = "StoredCamera"};
static const smrf_route_doc_t download_doc = {
    "A stored camera with its lenses and mask, as a calibration file", .reply = "Object"};
static const smrf_route_doc_t list_doc = {"List the stored cameras", .reply = "CameraList"};
static const smrf_route_doc_t discard_doc = {"Delete a stored camera; jobs keep their own copy",
                                             .status = 204};

static const smrf_route_t routes[] = {
    {"GET", "/v1/cameras", SMRF_ROLE_UPLOAD, SMRF_BODY_NONE, SMRF_ON_DISK, list, &list_doc},
    {"PUT", "/v1/cameras/{name}", SMRF_ROLE_ADMIN, SMRF_BODY_LARGE, SMRF_ON_WORKER, put, &put_doc},
    {"GET", "/v1/cameras/{name}", SMRF_ROLE_UPLOAD, SMRF_BODY_NONE, SMRF_ON_DISK, show, &show_doc},
    {"GET", "/v1/cameras/{name}/calib.json", SMRF_ROLE_UPLOAD, SMRF_BODY_NONE, SMRF_ON_LOOP,
     download, &download_doc},
    {"DELETE", "/v1/cameras/{name}", SMRF_ROLE_ADMIN, SMRF_BODY_NONE, SMRF_ON_DISK, discard,
     &discard_doc},
};

const smrf_module_t smrf_cameras_module = {SMRF_ROUTES(routes)};
