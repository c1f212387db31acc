#include "proto/label_studio/task.h"

#include <math.h>
#include <string.h>

smrf_status_t smrf_ls_task_read(smrf_ls_task_t *task, smrf_error_t *error, const json_t *object,
                                const smrf_ls_config_t *config, const char *right_key)
{
    const json_t *data = json_object_get(object, "data");
    const char *left_key = json_string_value(config->image_key);
    const json_t *left = json_object_get(data, left_key), *right = json_object_get(data, right_key);
    const json_t *camera = json_object_get(data, "camera");
    if (config->image_list) {
        right = right ? right : json_array_get(left, 1);
        left = json_array_get(left, 0);
    }
    *task = (smrf_ls_task_t){
        .id = json_integer_value(json_object_get(object, "id")),
        .images = {json_string_value(left), json_string_value(right)},
        .camera = json_string_length(camera) ? json_string_value(camera) : NULL,
    };
    if (!task->images[0] || !task->images[1])
        return smrf_fail(error, SMRF_UNUSABLE, "bad_task",
                         "the task's data has no URL under \"%.80s\" for the %s image",
                         task->images[0] ? right_key : left_key,
                         task->images[0] ? "right" : "left");
    if (camera && !json_is_null(camera) && !json_is_string(camera))
        return smrf_fail(error, SMRF_UNUSABLE, "bad_task",
                         "the task's camera must be a string: the name of a stored camera");
    return SMRF_OK;
}

/* The pixel at a percentage of a side. One just outside, from a click on the edge, comes in. */
static int pixel_at(double percent, int size)
{
    return (int)fmin(fmax(floor(percent / 100 * size), 0), size - 1);
}

static smrf_status_t read_prompt(smrf_ls_prompts_t *prompts, smrf_error_t *error, json_t *region,
                                 const char *type, const smrf_ls_config_t *config,
                                 const int size[2])
{
    const bool box = strcmp(type, "rectanglelabels") == 0;
    const char *name;
    double x, y, width = 0, height = 0, degrees = 0;
    if (json_unpack(region, "{s{sF sF s?F s?F s?F s[s]}}", "value", "x", &x, "y", &y, "width",
                    &width, "height", &height, "rotation", &degrees, type, &name) != 0)
        return smrf_fail(error, SMRF_MALFORMED, "bad_prompt",
                         "a %s prompt needs value.x, value.y and one label in value.%s", type,
                         type);
    const json_t *label = json_object_get(config->classes, name);
    if (!label)
        return smrf_fail(error, SMRF_UNUSABLE, "unknown_class",
                         "the prompt's label \"%.80s\" stands for no class of the model in "
                         "label_config",
                         name);
    if (prompts->count == SMRF_LS_MAX_PROMPTS)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_prompts",
                         "there are more than %d prompts", SMRF_LS_MAX_PROMPTS);

    /* A rectangle turns about its first corner, and gives way to the upright box around it. A key
     * point's width is only how large it is drawn. */
    const double turn = degrees * M_PI / 180, aspect = (double)size[0] / size[1];
    const double along[2] = {box * width * cos(turn), box * width * sin(turn) * aspect};
    const double down[2] = {box * height * -sin(turn) / aspect, box * height * cos(turn)};
    smrf_pixel_t *points = prompts->points[prompts->count];
    points[0].x = pixel_at(x + fmin(along[0], 0) + fmin(down[0], 0), size[0]);
    points[0].y = pixel_at(y + fmin(along[1], 0) + fmin(down[1], 0), size[1]);
    points[1].x = pixel_at(x + fmax(along[0], 0) + fmax(down[0], 0), size[0]);
    points[1].y = pixel_at(y + fmax(along[1], 0) + fmax(down[1], 0), size[1]);
    const json_t *positive = json_object_get(region, "is_positive");
    prompts->hints[prompts->count++] = (smrf_hint_t){
        .shape = box ? SMRF_HINT_OBJECT : SMRF_HINT_STROKE,
        .points = points,
        .point_count = box ? 2 : 1,
        .label = (int)json_integer_value(label),
        .negative = json_is_false(positive) ||
                    (json_is_number(positive) && json_number_value(positive) == 0),
    };
    return SMRF_OK;
}

bool smrf_ls_is_on_left(const json_t *region, const smrf_ls_config_t *config)
{
    const json_t *to_name = json_object_get(region, "to_name");
    return json_number_value(json_object_get(region, "item_index")) == 0 &&
           (!to_name || json_equal(to_name, config->to_name));
}

smrf_status_t smrf_ls_prompts_read(smrf_ls_prompts_t *prompts, smrf_error_t *error,
                                   const json_t *regions, const smrf_ls_config_t *config, int width,
                                   int height)
{
    prompts->count = 0;
    smrf_status_t status = SMRF_OK;
    bool on_left = true;
    for (size_t i = 0; i < json_array_size(regions) && status == SMRF_OK; i++) {
        json_t *region = json_array_get(regions, i);
        const char *type = json_string_value(json_object_get(region, "type"));
        if (!type || (strcmp(type, "keypointlabels") != 0 && strcmp(type, "rectanglelabels") != 0))
            continue;
        on_left = smrf_ls_is_on_left(region, config);
        if (on_left)
            status =
                read_prompt(prompts, error, region, type, config, (const int[]){width, height});
    }
    /* Label Studio sends the earlier prompts of a class with each new one, from every image. */
    if (status == SMRF_OK && !on_left)
        return smrf_fail(error, SMRF_UNUSABLE, "prompt_not_on_left",
                         "only the left image is labelled, and the prompt is on another; make it "
                         "on the first image of the task");
    return status;
}
