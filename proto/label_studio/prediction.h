/* A result as one entry of Label Studio's `results`. */
#ifndef SMRF_LABEL_STUDIO_PREDICTION_H
#define SMRF_LABEL_STUDIO_PREDICTION_H

#include "core/base/arena.h"
#include "proto/label_studio/task.h"

typedef struct {
    const smrf_ls_config_t *config;
    const char *version;              /* needs no escaping */
    const smrf_result_t *result;      /* with labels, segments and beliefs */
    const smrf_ls_prompts_t *prompts; /* NULL for the whole frame; else the objects prompted */
    const smrf_model_t *model;
} smrf_ls_prediction_t;

/* A brush region for each object and for the rest of each class, or a polygon for each connected
 * piece of those. arena is for scratch. */
smrf_status_t smrf_ls_prediction_write(smrf_buffer_t *out, smrf_error_t *error, smrf_arena_t *arena,
                                       const smrf_ls_prediction_t *prediction);

#endif
