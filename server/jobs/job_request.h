/* The request that a job stands for: its inputs, options, camera and model version as they were
 * when it was accepted. Running it again gives the same maps. */
#ifndef SMRF_JOBS_JOB_REQUEST_H
#define SMRF_JOBS_JOB_REQUEST_H

#include "host/catalog/registry.h"
#include "host/inference.h"
#include "host/store/store.h"
#include "proto/api/pack.h"
#include "proto/api/views.h"
#include "server/server.h"

/* The part of a job's pack that holds the stored camera that it named. */
#define SMRF_CAMERA_PART "camera"

/* Zero-initialise, and release on failure too. It points into itself, so it cannot be moved. */
typedef struct {
    smrf_request_t request;
    const smrf_held_model_t *model;
    smrf_pack_t pack;
    smrf_buffer_t file;
} smrf_job_request_t;

/* Reads the disk. */
smrf_status_t smrf_job_request_load(smrf_job_request_t *loaded, smrf_error_t *error,
                                    smrf_server_t *server, const smrf_job_t *job);

/* These fill in all but the model: from the store, or from a pack that stays borrowed. */
smrf_status_t smrf_job_inputs_load(smrf_job_request_t *loaded, smrf_error_t *error,
                                   smrf_store_t *store, const char *id);
smrf_status_t smrf_job_request_parse(smrf_job_request_t *loaded, smrf_error_t *error,
                                     smrf_bytes_t inputs);

void smrf_job_request_release(smrf_job_request_t *loaded);

/* Sets what a job's run computes: its outputs, and with labels the objects that searches go by. */
void smrf_job_request_want(smrf_request_t *request);

#endif
