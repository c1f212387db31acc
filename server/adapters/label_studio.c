/* Label Studio appends each route to the backend's URL, which is /label-studio for the default
 * model and /label-studio/NAME for another. It gives health one second and setup three, so neither
 * enters a queue. */
#include "server/adapters/label_studio.h"

#include "server/adapters/label_studio_predict.h"

#include <curl/curl.h>
#include <stdlib.h>

static smrf_status_t health(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return smrf_reply_json(exchange, error, 200,
                           json_pack("{ss ss}", "status", "UP", "model_class", "stereomrf"));
}

/* The body's hostname and access_token are not used: a caller must not choose where we connect. */
static smrf_status_t setup(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_held_model_t *held;
    char version[SMRF_LS_VERSION_BYTES];
    const smrf_status_t status = smrf_ls_hold_model(&held, version, error, exchange);
    if (status != SMRF_OK)
        return status;
    smrf_registry_release(held);
    return smrf_reply_json(exchange, error, 200, json_pack("{ss}", "model_version", version));
}

/* Label Studio registers this with no credentials, so it is open to all. */
static smrf_status_t webhook(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const smrf_ls_backend_t *backend = exchange->state;
    const smrf_status_t status = smrf_ls_inbox_receive(backend->inbox, error, exchange);
    return status == SMRF_OK ? smrf_reply_json(exchange, error, 200, json_object()) : status;
}

static smrf_status_t start(void **state, smrf_error_t *error, smrf_server_t *server)
{
    smrf_ls_backend_t *backend = calloc(1, sizeof *backend);
    if (!backend || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(backend);
        return smrf_fail_memory(error);
    }
    *state = backend;
    const smrf_status_t status = smrf_ls_hosts_read(&backend->hosts, error, server->settings);
    return status == SMRF_OK ? smrf_ls_inbox_open(&backend->inbox, error, server, &backend->hosts,
                                                  &backend->downloaded_bytes)
                             : status;
}

static bool is_busy(void *state)
{
    const smrf_ls_backend_t *backend = state;
    return smrf_ls_inbox_is_busy(backend->inbox);
}

static void abandon(void *state)
{
    const smrf_ls_backend_t *backend = state;
    smrf_ls_inbox_abandon(backend->inbox);
}

static smrf_status_t check(smrf_error_t *error, const smrf_settings_t *settings)
{
    smrf_ls_hosts_t hosts;
    return smrf_ls_hosts_read(&hosts, error, settings);
}

static void stop(void *state)
{
    const smrf_ls_backend_t *backend = state;
    smrf_ls_inbox_close(backend->inbox);
    curl_global_cleanup();
    free(state);
}

static const smrf_route_doc_t health_doc = {"Label Studio: whether the backend is up",
                                            .reply = "LabelStudioHealth"};
static const smrf_route_doc_t setup_doc = {"Label Studio: the version of the predictions",
                                           .body = "Object", .reply = "LabelStudioSetup"};
static const smrf_route_doc_t predict_doc = {
    "Label Studio: regions for each task, or for the prompts on one",
    .body = "LabelStudioTasks",
    .reply = "LabelStudioPredictions",
};
static const smrf_route_doc_t webhook_doc = {
    "Label Studio: stores submitted annotations as approved corrections", .body = "Object",
    .reply = "Object"};

#define AT "/label-studio"
#define NAMED AT "/{model}"

static const smrf_route_t routes[] = {
    {"GET", AT, SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, health, &health_doc},
    {"GET", AT "/health", SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, health, &health_doc},
    {"GET", NAMED "/health", SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, health, &health_doc},
    {"POST", AT "/setup", SMRF_ROLE_ANNOTATE, SMRF_BODY_IGNORED, SMRF_ON_LOOP, setup, &setup_doc},
    {"POST", NAMED "/setup", SMRF_ROLE_ANNOTATE, SMRF_BODY_IGNORED, SMRF_ON_LOOP, setup,
     &setup_doc},
    {"POST", AT "/predict", SMRF_ROLE_ANNOTATE, SMRF_BODY_LARGE, SMRF_ON_DISK, smrf_ls_predict,
     &predict_doc},
    {"POST", NAMED "/predict", SMRF_ROLE_ANNOTATE, SMRF_BODY_LARGE, SMRF_ON_DISK, smrf_ls_predict,
     &predict_doc},
    {"POST", AT "/webhook", SMRF_ROLE_PUBLIC, SMRF_BODY_SMALL, SMRF_ON_DISK, webhook, &webhook_doc},
    {"POST", NAMED "/webhook", SMRF_ROLE_PUBLIC, SMRF_BODY_SMALL, SMRF_ON_DISK, webhook,
     &webhook_doc},
};

const smrf_module_t smrf_label_studio_module = {SMRF_ROUTES(routes), .check = check,
                                                .start = start,      .is_busy = is_busy,
                                                .abandon = abandon,  .stop = stop};
