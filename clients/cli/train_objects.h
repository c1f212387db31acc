/* The part of stereomrf train that learns the object net. */
#ifndef SMRF_CLI_TRAIN_OBJECTS_H
#define SMRF_CLI_TRAIN_OBJECTS_H

#include "clients/cli/dataset/dataset.h"
#include "core/base/context.h"
#include "proto/api/fields.h"

typedef struct {
    int steps;
    bool afresh;
} smrf_object_flags_t;

extern const smrf_field_t smrf_object_flags[];

/* Replaces the model's object net, from the frames that have instances. */
smrf_status_t smrf_cli_learn_objects(smrf_model_t *model, smrf_error_t *error,
                                     smrf_context_t *context, const smrf_object_flags_t *flags,
                                     const smrf_dataset_t *dataset, uint64_t seed);

/* Whether the path ends in .net, which stands for the object net alone; and writing that. */
bool smrf_cli_names_object_net(const char *path);
smrf_status_t smrf_cli_save_object_net(smrf_error_t *error, const char *path, smrf_model_t *model);

#endif
