#include "core/objects/describe.h"

#include "core/base/numbers.h"
#include "core/camera/rectifier.h"
#include "core/frame/stages.h"
#include "core/objects/footprint.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* An object is measured on a grid of at most this many of its box's columns and rows. */
#define COLUMNS SMRF_OUTLINE_POINTS
#define ROWS 12
#define SPAN 16 /* pixels that are compared at once */

static bool all_equal(const uint16_t *pixels, uint16_t id)
{
    unsigned differ = 0;
    for (int i = 0; i < SPAN; i++)
        differ |= pixels[i] ^ id;
    return !differ;
}

static void add_run(smrf_object_t *object, int first, int end, int y)
{
    object->pixels += end - first;
    object->box[0] = smrf_min(object->box[0], first);
    object->box[1] = smrf_min(object->box[1], y);
    object->box[2] = smrf_max(object->box[2], end - 1);
    object->box[3] = y;
}

static void find_boxes(smrf_object_t *objects, smrf_map_u16_t instances)
{
    for (int y = 0; y < instances.height; y++) {
        const uint16_t *row = SMRF_ROW(instances, y);
        for (int first = 0, end = 0; first < instances.width; first = end) {
            const uint16_t id = row[first];
            while (end + SPAN <= instances.width && all_equal(row + end, id))
                end += SPAN;
            while (end < instances.width && row[end] == id)
                end++;
            if (id)
                add_run(&objects[id - 1], first, end, y);
        }
    }
}

typedef struct {
    const smrf_result_t *result;
    const smrf_rectifier_t *rectifier;
    smrf_ground_axes_t axes;
} view_t;

/* In the ground's axes; up is NaN where the pixel has no place in the rectified view. */
static smrf_ground_point_t place(const view_t *view, int x, int y, float depth)
{
    const smrf_camera_t *camera = &view->result->camera;
    smrf_point_t at = {x, y};
    if (view->rectifier)
        at = smrf_rectifier_point(view->rectifier, 0, at);
    return smrf_to_ground(
        &view->axes, (smrf_vec3_t){{(float)((at.x - camera->cx) / camera->fx) * depth,
                                    (float)((at.y - camera->cy) / camera->fy) * depth, depth}});
}

static int sample_at(int first, int last, int index, int count)
{
    return first + (2 * index + 1) * (last - first + 1) / (2 * count);
}

/* Each column gives one point of the outline that the object shows from above: the median of its
 * lower half, which is bodywork and not glass. */
static void measure(smrf_object_t *object, const view_t *view, const char *class_name)
{
    const smrf_result_t *result = view->result;
    const float scale = (float)(result->camera.fx * result->camera.baseline_m);
    const int *box = object->box;
    const int columns = smrf_min(box[2] - box[0] + 1, COLUMNS);
    const int rows = smrf_min(box[3] - box[1] + 1, ROWS);
    float disparities[COLUMNS * ROWS];
    smrf_outline_t outline = {.depth_scale = scale};
    int count = 0;
    for (int column = 0; column < columns; column++) {
        const int x = sample_at(box[0], box[2], column, columns), first = count;
        int top = 0, bottom = 0;
        for (int row = 0; row < rows; row++) {
            const int y = sample_at(box[1], box[3], row, rows);
            const float disparity = SMRF_ROW(result->disparity, y)[x];
            if (SMRF_ROW(result->instances, y)[x] != object->id || disparity == 0)
                continue;
            top = count == first ? y : top;
            bottom = y;
            disparities[count++] = disparity + (float)result->camera.doffs;
        }
        const int lower = (first + count) / 2;
        const float disparity = count > first ? smrf_middle(disparities + lower, count - lower) : 0;
        if (!(disparity > 0))
            continue;
        const float depth = scale / disparity;
        const smrf_ground_point_t foot = place(view, x, bottom, depth);
        const smrf_ground_point_t head = place(view, x, top, depth);
        if (isnan(foot.up) || isnan(head.up))
            continue;
        const float half_row_m =
            (float)((box[3] - box[1] + 1) / (2.0 * rows * result->camera.fy)) * depth;
        outline.points[outline.count] = foot;
        outline.points[outline.count].up -= half_row_m;
        outline.tops[outline.count++] = head.up + half_row_m;
    }
    const float median = count ? smrf_middle(disparities, count) : 0;
    if (!(median > 0) || !outline.count)
        return;
    object->distance_m = scale / median;
    outline.distance_m = object->distance_m;
    outline.spacing_m =
        (float)((box[2] - box[0] + 1) / (columns * result->camera.fx)) * object->distance_m;
    smrf_footprint_fit(object, &outline, &view->axes, class_name);
}

void smrf_objects_describe(smrf_result_t *result, const smrf_model_t *model,
                           const smrf_rectifier_t *rectifier)
{
    smrf_object_t *objects = result->objects;
    for (int i = 0; i < result->object_count; i++)
        objects[i] = (smrf_object_t){.id = i + 1,
                                     .label = objects[i].label,
                                     .belief = objects[i].belief,
                                     .box = {INT_MAX, INT_MAX, 0, 0}};
    find_boxes(objects, result->instances);
    const view_t view = {result, rectifier, smrf_ground_axes(&result->ground)};
    int kept = 0;
    for (int i = 0; i < result->object_count; i++) {
        if (objects[i].pixels && result->camera.baseline_m > 0)
            measure(&objects[i], &view, model->class_names[objects[i].label]);
        if (objects[i].pixels)
            objects[kept++] = objects[i];
    }
    result->object_count = kept;
}

smrf_status_t smrf_describe_objects(smrf_frame_t *frame)
{
    smrf_objects_describe(frame->result, frame->params->model,
                          frame->result->was_raw ? frame->rectifier : NULL);
    return SMRF_OK;
}
