/* What a Label Studio project's labelling config says to answer with. */
#ifndef SMRF_LABEL_STUDIO_CONFIG_H
#define SMRF_LABEL_STUDIO_CONFIG_H

#include "core/model/model.h"
#include "proto/bytes/buffer.h"

#include <jansson.h>

/* The strings are JSON values, which belong to the config. */
typedef struct {
    bool finer;                      /* classes are numbered as in the model's fine view */
    bool polygons;                   /* the control is PolygonLabels, not BrushLabels */
    json_t *from_name, *to_name;     /* of the control, and of its Image */
    json_t *image_key;               /* in a task's data */
    bool image_list;                 /* that key holds [left, right] */
    json_t *names[SMRF_MAX_CLASSES]; /* the control's label for each class, or NULL */
    json_t *classes;                 /* the class of every label of every control, by its name */
} smrf_ls_config_t;

/* A label stands for the class that its value, its alias or one of its predicted_values names,
 * whatever the letter case. The model's finer classes are used where a label names one that only
 * they have, and none names a class that only the default ones have. Release the config on failure
 * too. */
smrf_status_t smrf_ls_config_read(smrf_ls_config_t *config, smrf_error_t *error, const char *xml,
                                  const smrf_model_t *model);
void smrf_ls_config_release(smrf_ls_config_t *config);

#endif
