/* The two ends of a training, for the command and the daemon alike. */
#ifndef SMRF_HOST_CATALOG_NEW_MODEL_H
#define SMRF_HOST_CATALOG_NEW_MODEL_H

#include "proto/bytes/buffer.h"
#include "proto/model/class_map.h"

/* A model for smrf_train to fill in. It has the classes, the backbone of this name unless that is
 * empty, and the stereo weights of the parent or, without one, of the default model. The caller
 * destroys it, after a failure too. */
smrf_status_t smrf_model_begin(smrf_model_t **model, smrf_error_t *error,
                               const smrf_class_map_t *classes, const char *backbone,
                               const smrf_model_t *parent);

/* Appends the model's file and reads it back, which proves that a daemon will take it and gives
 * its version. The caller destroys *saved. */
smrf_status_t smrf_model_finish(smrf_model_t **saved, smrf_buffer_t *file, smrf_error_t *error,
                                const smrf_model_t *model);

#endif
