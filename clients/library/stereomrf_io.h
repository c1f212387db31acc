/* libstereomrf: models and pairs from files, for the functions of stereomrf.h. */
#ifndef STEREOMRF_IO_H
#define STEREOMRF_IO_H

#include "core/stereomrf.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reads a file that `stereomrf train` wrote or, where path is NULL, the built-in street model. Any
 * number of threads may share a model. The caller frees it; after a failure it is NULL.
 * A large model's backbone is taken from $STEREOMRF_BACKBONE_DIR, or else from where `make large`
 * puts it. Loading the first such model calls setenv, so do that before starting threads. */
smrf_status_t smrf_model_load(smrf_model_t **model, smrf_error_t *error, const char *path);
void smrf_model_free(smrf_model_t *model);

/* Borrowed from the model. NULL where label is not one of its classes, as SMRF_NO_LABEL is not. */
const char *smrf_model_class_name(const smrf_model_t *model, int label);

/* Reads two images and up to two calibration files, in any format that the daemon takes; either
 * calibration path may be NULL. The caller frees the input; after a failure it is NULL. For a
 * stream from one camera, load once, copy the struct, and give the copy new pixels.
 */
smrf_status_t smrf_input_load(smrf_input_t **input, smrf_error_t *error, const char *left_path,
                              const char *right_path, const char *calib_path,
                              const char *second_calib_path);
void smrf_input_free(smrf_input_t *input);

#ifdef __cplusplus
}
#endif

#endif
