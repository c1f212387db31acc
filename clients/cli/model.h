/* What --model and --camera name. data_dir is that flag; where it is empty, the daemon's own is
 * found. */
#ifndef SMRF_CLI_MODEL_H
#define SMRF_CLI_MODEL_H

#include "core/model/model.h"
#include "proto/bytes/limits.h"

/* given is empty for the built-in model, or a file, or the name of a model that was uploaded. The
 * caller destroys the model. */
smrf_status_t smrf_cli_load_model(smrf_model_t **model, char name[SMRF_MAX_NAME + 1],
                                  smrf_error_t *error, const char *given, const char *data_dir);

/* A stored camera's text, which the caller frees; NULL for an empty name. */
smrf_status_t smrf_cli_load_camera(char **text, smrf_error_t *error, const char *name,
                                   const char *data_dir);

#endif
