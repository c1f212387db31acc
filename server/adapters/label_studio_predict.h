#ifndef SMRF_ADAPTERS_LABEL_STUDIO_PREDICT_H
#define SMRF_ADAPTERS_LABEL_STUDIO_PREDICT_H

#include "host/catalog/registry.h"
#include "server/adapters/label_studio_webhook.h"

/* The module's state. */
typedef struct {
    smrf_ls_hosts_t hosts;
    atomic_size_t downloaded_bytes;
    smrf_ls_inbox_t *inbox;
} smrf_ls_backend_t;

#define SMRF_LS_VERSION_BYTES (SMRF_MAX_NAME + 40)

/* Holds the model that the route names, or the default. Label Studio skips tasks that already have
 * a prediction of this version, so it covers the program and the default camera too. */
smrf_status_t smrf_ls_hold_model(const smrf_held_model_t **held,
                                 char version[SMRF_LS_VERSION_BYTES], smrf_error_t *error,
                                 const smrf_exchange_t *exchange);

/* The first step of predict, on a disk thread. */
smrf_step_fn smrf_ls_predict;

#endif
