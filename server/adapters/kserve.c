#include "server/adapters/kserve.h"

#include "core/model/model.h"
#include "host/backbones.h"
#include "host/catalog/registry.h"
#include "proto/bytes/json.h"
#include "proto/kserve/kserve.h"
#include "server/infer/infer.h"

#include <string.h>

#define PLATFORM "stereomrf"

static smrf_status_t show_server(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return smrf_reply_json(exchange, error, 200,
                           json_pack("{ss ss s[ss]}", "name", PLATFORM, "version", SMRF_VERSION,
                                     "extensions", "binary_tensor_data", "model_configuration"));
}

static smrf_status_t show_live(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return smrf_reply_json(exchange, error, 200, json_pack("{sb}", "live", true));
}

static smrf_status_t show_ready(smrf_exchange_t *exchange, smrf_error_t *error)
{
    if (exchange->server->draining)
        return smrf_fail(error, SMRF_BUSY, "draining", "the daemon is shutting down");
    return smrf_reply_json(exchange, error, 200, json_pack("{sb sb}", "live", true, "ready", true));
}

/* A name serves one version at a time. */
static smrf_status_t check_version(smrf_error_t *error, const smrf_exchange_t *exchange,
                                   const char *served)
{
    const char *version = smrf_exchange_path(exchange, "version");
    if (!version || strcmp(version, served) == 0)
        return SMRF_OK;
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_model",
                     "version \"%.80s\" of this model is not being served; %s is", version, served);
}

static smrf_status_t show_model(smrf_exchange_t *exchange, smrf_error_t *error,
                                json_t *(*describe)(const smrf_held_model_t *held),
                                bool must_be_ready)
{
    const smrf_held_model_t *held = NULL;
    smrf_status_t status = smrf_registry_hold(&held, error, exchange->server->models,
                                              smrf_exchange_path(exchange, "name"));
    if (status == SMRF_OK)
        status = check_version(error, exchange, held->version);
    if (status == SMRF_OK && must_be_ready)
        status = smrf_backbone_check(error, held->model->net.backbone);
    if (status == SMRF_OK)
        status = smrf_reply_json(exchange, error, 200, describe(held));
    smrf_registry_release(held);
    return status;
}

/* In the words of the protocol's metadata, or of Triton's model configuration. */
static json_t *describe_tensors(const smrf_tensor_t *tensors, bool for_triton)
{
    json_t *list = json_array();
    for (const smrf_tensor_t *tensor = tensors; tensor->name; tensor++) {
        json_t *shape = json_array();
        for (int i = 0; i < tensor->rank; i++)
            json_array_append_new(shape, json_integer(-1));
        const char *type = strcmp(tensor->datatype, "BYTES") == 0 ? "STRING" : tensor->datatype;
        json_array_append_new(list, for_triton
                                        ? json_pack("{ss ss+ so}", "name", tensor->name,
                                                    "data_type", "TYPE_", type, "dims", shape)
                                        : json_pack("{ss ss so}", "name", tensor->name, "datatype",
                                                    tensor->datatype, "shape", shape));
    }
    return list;
}

static json_t *metadata_of(const smrf_held_model_t *held)
{
    return json_pack("{ss s[s] ss so so}", "name", held->name, "versions", held->version,
                     "platform", PLATFORM, "inputs", describe_tensors(smrf_kserve_inputs, false),
                     "outputs", describe_tensors(smrf_kserve_outputs, false));
}

static json_t *config_of(const smrf_held_model_t *held)
{
    return json_pack("{ss ss si so so}", "name", held->name, "platform", PLATFORM, "max_batch_size",
                     0, "input", describe_tensors(smrf_kserve_inputs, true), "output",
                     describe_tensors(smrf_kserve_outputs, true));
}

static json_t *readiness_of(const smrf_held_model_t *held)
{
    return json_pack("{ss sb}", "name", held->name, "ready", true);
}

static smrf_status_t show_metadata(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return show_model(exchange, error, metadata_of, false);
}

static smrf_status_t show_config(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return show_model(exchange, error, config_of, false);
}

static smrf_status_t show_model_ready(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return show_model(exchange, error, readiness_of, true);
}

static smrf_status_t reply_tensors(smrf_exchange_t *exchange, smrf_error_t *error,
                                   const smrf_answer_t *answer, const void *call)
{
    smrf_buffer_t reply = {0};
    size_t json_length = 0;
    smrf_status_t status = check_version(error, exchange, answer->model->version);
    if (status == SMRF_OK)
        status = smrf_kserve_write(&reply, &json_length, error, exchange->worker->workspace, call,
                                   answer);
    if (status == SMRF_OK)
        status =
            smrf_reply_buffer(exchange, error, 200,
                              json_length ? "application/octet-stream" : SMRF_JSON_TYPE, &reply);
    if (status == SMRF_OK && json_length)
        smrf_reply_header(exchange, SMRF_KSERVE_LENGTH_HEADER, "%zu", json_length);
    smrf_buffer_release(&reply);
    return status;
}

static smrf_status_t infer(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_kserve_body_t body = {
        .bytes = {exchange->body, exchange->body_size},
        .json_length = smrf_exchange_header(exchange, SMRF_KSERVE_LENGTH_HEADER),
        .content_encoding = smrf_exchange_header(exchange, "Content-Encoding"),
        .max_bytes = (size_t)exchange->server->settings->max_body_mb << 20,
    };
    smrf_kserve_call_t call;
    smrf_options_t *options = &call.request.options;
    smrf_status_t status = smrf_kserve_read(&call, error, &body);
    if (status == SMRF_OK && exchange->query_count)
        status = smrf_fail(error, SMRF_MALFORMED, "unknown_option",
                           "this route takes no query; put %.80s in the body's \"parameters\"",
                           exchange->query[0].name);
    if (status == SMRF_OK)
        status = smrf_fields_set(options, error, smrf_option_fields, "model",
                                 smrf_exchange_path(exchange, "name"));
    if (status == SMRF_OK)
        status = smrf_exchange_infer(exchange, error, &call.request, reply_tensors, &call);
    smrf_kserve_release(&call);
    return status;
}

static void reply_error(smrf_exchange_t *exchange, int http_status, const smrf_error_t *error)
{
    smrf_error_t ignored;
    smrf_reply_json(
        exchange, &ignored, http_status,
        json_pack("{so ss}", "error", smrf_json_text(error->detail), "code", error->code));
}

#define FAILURE .failure = "InferenceError"

static const smrf_route_doc_t server_doc = {.summary =
                                                "Open Inference Protocol: the server's metadata",
                                            .reply = "ServerMetadata",
                                            FAILURE};
static const smrf_route_doc_t health_doc = {
    .summary = "Open Inference Protocol: health", .reply = "ServerHealth", FAILURE};
static const smrf_route_doc_t metadata_doc = {
    .summary = "Open Inference Protocol: a model's metadata", .reply = "ModelMetadata", FAILURE};
static const smrf_route_doc_t config_doc = {
    .summary = "A model's configuration, as Triton gives it", .reply = "ModelConfig", FAILURE};
static const smrf_route_doc_t ready_doc = {.summary =
                                               "Open Inference Protocol: whether a model is served",
                                           .reply = "ModelReady",
                                           FAILURE};
static const smrf_field_t infer_headers[] = {
    {SMRF_KSERVE_LENGTH_HEADER, .help = "The length of the JSON, where binary tensors follow it"},
    {0},
};
static const smrf_route_doc_t infer_doc = {.summary = "Open Inference Protocol: one pair",
                                           .headers = infer_headers,
                                           .body = "InferenceRequest",
                                           .reply = "InferenceResponse",
                                           FAILURE};

#define GET(path, role, step, doc)                                                                 \
    {                                                                                              \
        "GET", path, role, SMRF_BODY_NONE, SMRF_ON_LOOP, step, &(doc)                              \
    }
#define MODEL_ROUTES(path)                                                                         \
    GET(path, SMRF_ROLE_UPLOAD, show_metadata, metadata_doc),                                      \
        GET(path "/ready", SMRF_ROLE_UPLOAD, show_model_ready, ready_doc),                         \
        GET(path "/config", SMRF_ROLE_UPLOAD, show_config, config_doc),                            \
    {                                                                                              \
        "POST", path "/infer", SMRF_ROLE_UPLOAD, SMRF_BODY_LARGE, SMRF_ON_WORKER, infer,           \
            &infer_doc                                                                             \
    }

static const smrf_route_t routes[] = {
    GET("/v2", SMRF_ROLE_UPLOAD, show_server, server_doc),
    GET("/v2/", SMRF_ROLE_UPLOAD, show_server, server_doc),
    GET("/v2/health/live", SMRF_ROLE_PUBLIC, show_live, health_doc),
    GET("/v2/health/ready", SMRF_ROLE_PUBLIC, show_ready, health_doc),
    MODEL_ROUTES("/v2/models/{name}"),
    MODEL_ROUTES("/v2/models/{name}/versions/{version}"),
};

const smrf_module_t smrf_kserve_module = {SMRF_ROUTES(routes), .reply_error = reply_error,
                                          .inflates = true};
