/* From the names that a user gives to the model and the camera that they stand for. */
#ifndef SMRF_HOST_CATALOG_LOOKUP_H
#define SMRF_HOST_CATALOG_LOOKUP_H

#include "host/catalog/camera_store.h"
#include "host/catalog/registry.h"
#include "proto/api/request.h"

/* What a request borrows. Zero-initialise, and release after a failure too. */
typedef struct {
    const smrf_held_model_t *model;
    char *camera; /* a stored camera's text; NULL where none was named */
} smrf_lookup_t;

/* Finds the model and the camera that the request's options name, and points the request at them.
 * It never waits for the disk. */
smrf_status_t smrf_lookup_request(smrf_lookup_t *found, smrf_error_t *error,
                                  smrf_registry_t *models, smrf_camera_store_t *cameras,
                                  smrf_request_t *request);
void smrf_lookup_release(smrf_lookup_t *found);

/* These are for a command, which has no registry and reads only what it needs. Where data_dir is
 * empty, the daemon's own is found. */

/* given is empty for the built-in model, or a file, or the name of a model that was uploaded. The
 * caller destroys the model. */
smrf_status_t smrf_lookup_model(smrf_model_t **model, char name[SMRF_MAX_NAME + 1],
                                smrf_error_t *error, const char *given, const char *data_dir);

/* A stored camera's text, which the caller frees; NULL for an empty name. */
smrf_status_t smrf_lookup_camera(char **text, smrf_error_t *error, const char *name,
                                 const char *data_dir);

#endif
