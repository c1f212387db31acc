/* Training on the server: the module, and what its routes share. */
#ifndef SMRF_SERVER_TRAININGS_TRAININGS_H
#define SMRF_SERVER_TRAININGS_TRAININGS_H

#include "server/exchange.h"
#include "server/trainings/records.h"
#include "server/work/thread_group.h"

extern const smrf_module_t smrf_trainings_module;

typedef struct {
    smrf_server_t *server;
    smrf_training_records_t *records;
    smrf_thread_group_t thread;
} smrf_trainings_t;

/* Replies with the path's training as it is now. */
smrf_status_t smrf_reply_training(smrf_exchange_t *exchange, smrf_error_t *error, int http_status);

smrf_step_fn smrf_trainings_start, smrf_trainings_list, smrf_trainings_show, smrf_trainings_cancel,
    smrf_trainings_delete;
extern const smrf_field_t smrf_training_list_fields[], smrf_training_show_fields[];

smrf_step_fn smrf_trainings_compare, smrf_trainings_promote, smrf_version_artifact;

smrf_step_fn smrf_jobs_relabel;

#endif
