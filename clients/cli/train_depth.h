/* The part of stereomrf train that learns depth. */
#ifndef SMRF_CLI_TRAIN_DEPTH_H
#define SMRF_CLI_TRAIN_DEPTH_H

#include "clients/cli/dataset/dataset.h"
#include "core/learn/depth/train.h"
#include "proto/api/fields.h"

#include <limits.h>

typedef struct {
    char from[PATH_MAX];
    int fast_steps, best_steps, edge_steps;
    double rate, rendered_share;
} smrf_depth_flags_t;

extern const smrf_field_t smrf_depth_flags[];

/* Replaces the model's depth nets by better ones. The training needs its frames and seed. */
smrf_status_t smrf_cli_learn_depth(smrf_model_t *model, smrf_error_t *error,
                                   smrf_context_t *context, const smrf_depth_flags_t *flags,
                                   smrf_depth_training_t training);

/* The sample stays borrowed. */
smrf_depth_frame_t smrf_cli_depth_frame(const smrf_sample_t *sample,
                                        const smrf_class_map_t *classes);

/* Whether a path is that of depth nets alone, in the form that the core has built in. */
bool smrf_cli_names_depth_nets(const char *path);
smrf_status_t smrf_cli_save_depth_nets(smrf_error_t *error, const char *path, smrf_model_t *model);

#endif
