/* A Label Studio task, and the prompts that come with an interactive call. */
#ifndef SMRF_LABEL_STUDIO_TASK_H
#define SMRF_LABEL_STUDIO_TASK_H

#include "core/refine/refine.h"
#include "proto/label_studio/config.h"

#define SMRF_LS_MAX_PROMPTS 256

/* The strings are borrowed from the task's JSON. */
typedef struct {
    json_int_t id;
    const char *images[2]; /* left and right, as the task's data has them */
    const char *camera;    /* NULL where the task names none */
} smrf_ls_task_t;

smrf_status_t smrf_ls_task_read(smrf_ls_task_t *task, smrf_error_t *error, const json_t *object,
                                const smrf_ls_config_t *config, const char *right_key);

/* Whether a region is on the image that is labelled, and not on another Image or list item. */
bool smrf_ls_is_on_left(const json_t *region, const smrf_ls_config_t *config);

/* The hints point into the struct, so it must not be copied. */
typedef struct {
    int count;
    smrf_hint_t hints[SMRF_LS_MAX_PROMPTS];
    smrf_pixel_t points[SMRF_LS_MAX_PROMPTS][2];
} smrf_ls_prompts_t;

/* Reads the key points and rectangles among params.context.result, for a frame of this size.
 * Those on the right image are left out, and it is an error if the last one is. */
smrf_status_t smrf_ls_prompts_read(smrf_ls_prompts_t *prompts, smrf_error_t *error,
                                   const json_t *regions, const smrf_ls_config_t *config, int width,
                                   int height);

#endif
