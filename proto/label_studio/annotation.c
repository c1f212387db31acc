#include "proto/label_studio/annotation.h"

#include "proto/masks/brush.h"

#include <string.h>

#define bad_region(error, ...) smrf_fail(error, SMRF_UNUSABLE, "bad_annotation", __VA_ARGS__)

static smrf_status_t trace_brush(smrf_painter_t *painter, smrf_error_t *error,
                                 const json_t *numbers)
{
    smrf_buffer_t code = {0};
    for (size_t i = 0; i < json_array_size(numbers); i++)
        smrf_buffer_append(&code,
                           &(uint8_t){(uint8_t)json_integer_value(json_array_get(numbers, i))}, 1);
    smrf_status_t status = smrf_buffer_check(&code, error);
    if (status == SMRF_OK && !smrf_brush_read(painter, smrf_buffer_bytes(&code)))
        status = bad_region(error, "a brush region is not a whole mask of %dx%d pixels",
                            painter->labels.width, painter->labels.height);
    smrf_buffer_release(&code);
    return status;
}

/* Points are in percent of the image's sides. */
static smrf_status_t trace_polygon(smrf_painter_t *painter, smrf_error_t *error,
                                   const json_t *points)
{
    smrf_buffer_t corners = {0};
    bool good = true;
    for (size_t i = 0; good && i < json_array_size(points); i++) {
        double point[2] = {0};
        good = json_unpack(json_array_get(points, i), "[FF]", &point[0], &point[1]) == 0;
        point[0] *= painter->labels.width / 100.0;
        point[1] *= painter->labels.height / 100.0;
        smrf_buffer_append(&corners, point, sizeof point);
    }
    if (good)
        smrf_painter_add_polygon(painter, &corners);
    smrf_buffer_release(&corners);
    return good ? SMRF_OK : bad_region(error, "a polygon's points must be [x, y] pairs");
}

/* With a separate Labels tag a region is given twice, and the copy of type "labels" has its name.
 */
static const char *label_of(const json_t *region)
{
    const char *type = json_string_value(json_object_get(region, "type"));
    const json_t *names = type ? json_object_get(json_object_get(region, "value"), type) : NULL;
    return names && strstr(type, "labels") ? json_string_value(json_array_get(names, 0)) : NULL;
}

smrf_status_t smrf_ls_annotation_paint(smrf_painter_t *painter, smrf_error_t *error,
                                       const json_t *regions, const smrf_ls_config_t *config,
                                       const smrf_model_t *named, const smrf_model_t *model)
{
    const smrf_model_t *view = config->finer ? named->fine_view : named;
    smrf_status_t status = SMRF_OK;
    for (size_t i = 0; i < json_array_size(regions) && status == SMRF_OK; i++) {
        const json_t *region = json_array_get(regions, i),
                     *value = json_object_get(region, "value");
        const json_t *code = json_object_get(value, "rle"),
                     *points = json_object_get(value, "points");
        const char *name = label_of(region);
        if (!name || (!code && !points) || !smrf_ls_is_on_left(region, config))
            continue;
        const json_t *label = json_object_get(config->classes, name);
        status = code ? trace_brush(painter, error, code) : trace_polygon(painter, error, points);
        if (status == SMRF_OK)
            status = smrf_painter_end_shape(
                painter, error, model, label ? view->class_names[json_integer_value(label)] : name,
                0);
    }
    if (status == SMRF_OK && painter->shape_count == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "no_masks",
                         "the annotation has no brush region or polygon on the left image");
    return status;
}
