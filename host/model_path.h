/* Models on disk. */
#ifndef SMRF_HOST_MODEL_PATH_H
#define SMRF_HOST_MODEL_PATH_H

#include "proto/model/model_file.h"

/* As smrf_model_read, of a file, which errors name. */
smrf_status_t smrf_model_read_file(smrf_model_t **model, smrf_error_t *error, const char *path);

#endif
