/* What --model names. */
#ifndef SMRF_CLI_MODEL_H
#define SMRF_CLI_MODEL_H

#include "core/model.h"
#include "proto/limits.h"

/* given is empty for the built-in model; or a file; or, with a data_dir, the name of a model that
 * was uploaded there. The caller destroys the model. */
smrf_status_t smrf_cli_load_model(smrf_model_t **model, char name[SMRF_MAX_NAME + 1],
                                  smrf_error_t *error, const char *given, const char *data_dir);

#endif
