#ifndef SMRF_MODELS_ROUTES_H
#define SMRF_MODELS_ROUTES_H

#include "server/exchange.h"

/* /v1/models. */
extern const smrf_module_t smrf_models_module;

/* Replies with what GET /v1/models/{name} shows. */
smrf_status_t smrf_reply_model(smrf_exchange_t *exchange, smrf_error_t *error, int http_status,
                               const smrf_held_model_t *held);

#endif
