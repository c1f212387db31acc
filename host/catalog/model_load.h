/* Where a model's file is, and the one way by which it becomes a model that can run. */
#ifndef SMRF_HOST_CATALOG_MODEL_LOAD_H
#define SMRF_HOST_CATALOG_MODEL_LOAD_H

#include "proto/bytes/buffer.h"
#include "proto/model/model_file.h"

#include <limits.h>

/* The models that are built into the programs. The first is the default. */
#define SMRF_BUILT_IN_MODELS 3
extern const char *const smrf_built_in_names[SMRF_BUILT_IN_MODELS];

#define SMRF_LARGE_MODEL_NAME "street-large"

/* Its index, or -1. */
int smrf_built_in_find(const char *name);

/* The bytes are static. */
smrf_bytes_t smrf_built_in_file(int index);

/* Attaches the backbone that a large model names. It is not loaded yet; see host/backbones.h. */
smrf_status_t smrf_model_find_backbone(smrf_model_t *model, smrf_error_t *error);

/* The caller destroys *model, which is NULL after a failure. */
smrf_status_t smrf_model_from_bytes(smrf_model_t **model, smrf_error_t *error, smrf_bytes_t file);

/* The same of a file, which errors name. */
smrf_status_t smrf_model_read_file(smrf_model_t **model, smrf_error_t *error, const char *path);

/* The file of the model that is stored under this name in a data folder. It need not exist. */
smrf_status_t smrf_model_path(char path[PATH_MAX], smrf_error_t *error, const char *data_dir,
                              const char *name);

#endif
