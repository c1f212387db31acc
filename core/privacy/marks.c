#include "core/privacy/marks.h"

#include "core/base/numbers.h"
#include "core/camera/rectifier.h"
#include "core/learn/label/frames.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define CELLS_A_SIDE 170 /* of a square of the image's area: 4 pixels a cell in 1242x375 */

/* The least belief that marks. People are rare in training, so the net is shy of naming them. */
#define PERSON_BELIEF 0.04f
#define VEHICLE_BELIEF 0.12f

/* A view alone is given this focal length, in sides of a square of its area. That is half of a
 * usual camera's, so the net sees it at twice the usual size, and finds smaller people. */
#define ENLARGING_FOCAL 0.53

#define OWN_MARKS (SMRF_MARK_PERSON | SMRF_MARK_VEHICLE)
#define BORROWED_SHIFT 2 /* marks from the other view wait in higher bits, so none goes back */

static const char *const person_names[] = {"people", "person",  "pedestrian", "human",
                                           "rider",  "cyclist", "face",       NULL};
static const char *const vehicle_names[] = {
    "vehicle", "car",     "van",   "truck",         "bus",           "trailer",    "caravan",
    "train",   "bicycle", "plate", "license plate", "licence plate", "motorcycle", NULL};

/* In the singular or the plural. */
static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++) {
        const size_t length = strlen(*names);
        if (strncasecmp(name, *names, length) == 0 &&
            (!name[length] || strcasecmp(name + length, "s") == 0))
            return true;
    }
    return false;
}

/* Returns the marks that some class has. */
static int marks_of_classes(uint8_t marks[UINT8_MAX + 1], const smrf_model_t *model)
{
    int all = 0;
    memset(marks, 0, UINT8_MAX + 1);
    for (int c = 0; c < model->class_count; c++)
        all |= marks[c] = is_among(model->class_names[c], person_names)    ? SMRF_MARK_PERSON
                          : is_among(model->class_names[c], vehicle_names) ? SMRF_MARK_VEHICLE
                                                                           : 0;
    return all;
}

smrf_status_t smrf_marks_check_model(smrf_error_t *error, const smrf_model_t *model)
{
    uint8_t marks[UINT8_MAX + 1];
    if (marks_of_classes(marks, model) == OWN_MARKS)
        return SMRF_OK;
    return smrf_fail(error, SMRF_UNUSABLE, "cannot_blur",
                     "blurring needs a model with a class such as people or person, and one such "
                     "as vehicle or car; name another as the blur model");
}

bool smrf_marks_init(smrf_marks_t *marks, smrf_arena_t *arena, int width, int height)
{
    marks->cell = smrf_max((int)lround(sqrt((double)width * height) / CELLS_A_SIDE), 2);
    const int across = smrf_div_up(width, marks->cell), down = smrf_div_up(height, marks->cell);
    for (int side = 0; side < 2; side++)
        marks->views[side] =
            (smrf_map_u8_t){SMRF_ZERO(arena, uint8_t, across * down), across, down, across};
    marks->opposite = SMRF_NEW(arena, int, across *down);
    return !arena->failed;
}

static void add_beliefs(const smrf_marks_t *marks, int side, const smrf_result_t *result,
                        const smrf_model_t *model, bool mirrored)
{
    uint8_t of_class[UINT8_MAX + 1], of_segment[SMRF_NO_SEGMENT + 1] = {0};
    marks_of_classes(of_class, model);
    for (ptrdiff_t i = 0; i < result->segment_count; i++) {
        float sums[OWN_MARKS] = {0};
        for (int c = 0; c < result->class_count; c++)
            sums[of_class[c]] += result->beliefs[i * result->class_count + c];
        of_segment[i] = (sums[SMRF_MARK_PERSON] >= PERSON_BELIEF ? SMRF_MARK_PERSON : 0) |
                        (sums[SMRF_MARK_VEHICLE] >= VEHICLE_BELIEF ? SMRF_MARK_VEHICLE : 0);
    }
    for (int y = 0; y < result->height; y++) {
        const uint16_t *segments = SMRF_ROW(result->segments, y);
        uint8_t *cells = SMRF_ROW(marks->views[side], y / marks->cell);
        for (int x = 0; x < result->width; x++)
            if (of_segment[segments[x]])
                cells[(mirrored ? result->width - 1 - x : x) / marks->cell] |=
                    of_segment[segments[x]];
    }
}

static smrf_image_t mirror(smrf_arena_t *arena, smrf_image_t image)
{
    smrf_image_t copy = image;
    copy.stride = (ptrdiff_t)image.width * image.channels;
    copy.data = SMRF_NEW(arena, uint8_t, copy.stride * copy.height);
    for (int y = 0; copy.data && y < image.height; y++) {
        const uint8_t *from = SMRF_ROW(image, y) + copy.stride;
        uint8_t *to = SMRF_ROW(copy, y);
        for (int x = 0; x < image.width; x++) {
            from -= image.channels;
            for (int c = 0; c < image.channels; c++)
                *to++ = from[c];
        }
    }
    return copy;
}

smrf_status_t smrf_marks_add_view(const smrf_marks_t *marks, smrf_error_t *error,
                                  smrf_context_t *context, const smrf_params_t *params, int side,
                                  smrf_image_t image)
{
    smrf_arena_t arena = {0};
    const double focal = ENLARGING_FOCAL * sqrt((double)image.width * image.height);
    smrf_input_t input = {.left = mirror(&arena, image),
                          .camera = {focal, focal, image.width / 2.0, image.height / 2.0, 0, 0}};
    smrf_params_t alone = *params;
    alone.want = SMRF_WANT_SEGMENTS | SMRF_WANT_BELIEFS;
    smrf_result_t result;
    const smrf_status_t status = input.left.data && smrf_pair_with_itself(&input, &alone, &arena)
                                     ? smrf_infer(&result, error, context, &input, &alone)
                                     : smrf_fail_memory(error);
    if (status == SMRF_OK)
        add_beliefs(marks, side, &result, params->model, true);
    smrf_arena_release(&arena);
    return status;
}

void smrf_marks_add_labels(const smrf_marks_t *marks, smrf_map_u8_t labels,
                           const smrf_model_t *classes)
{
    uint8_t of_class[UINT8_MAX + 1];
    marks_of_classes(of_class, classes);
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++)
            SMRF_ROW(marks->views[0], y / marks->cell)
    [x / marks->cell] |= of_class[SMRF_ROW(labels, y)[x]];
}

/* The right view's cell that shows what this left pixel does, or -1. */
static int cell_opposite(const smrf_marks_t *marks, const smrf_result_t *result,
                         const smrf_rectifier_t *rectifier, int x, int y)
{
    const float disparity = SMRF_ROW(result->disparity, y)[x];
    smrf_point_t point = {x, y};
    if (rectifier)
        point = smrf_rectifier_point(rectifier, 0, point);
    point.x -= result->layout == SMRF_LAYOUT_BESIDE ? disparity : 0;
    point.y += result->layout == SMRF_LAYOUT_BESIDE  ? result->row_offset_px
               : result->layout == SMRF_LAYOUT_ABOVE ? disparity
                                                     : -disparity;
    if (rectifier)
        point = smrf_rectifier_raw_point(rectifier, 1, point);
    if (disparity == 0 ||
        !(point.x >= 0 && point.x < result->width && point.y >= 0 && point.y < result->height))
        return -1;
    return (int)point.y / marks->cell * marks->views[1].width + (int)point.x / marks->cell;
}

void smrf_marks_add_pair(const smrf_marks_t *marks, const smrf_result_t *result,
                         const smrf_model_t *model, const smrf_rectifier_t *rectifier)
{
    add_beliefs(marks, 0, result, model, false);
    const int cell = marks->cell, across = marks->views[0].width;
    for (int i = 0; i < across * marks->views[0].height; i++)
        marks->opposite[i] =
            cell_opposite(marks, result, smrf_rectifier_used(rectifier, result),
                          smrf_min(i % across * cell + cell / 2, result->width - 1),
                          smrf_min(i / across * cell + cell / 2, result->height - 1));
}

void smrf_marks_share(const smrf_marks_t *marks)
{
    uint8_t *left = marks->views[0].data, *right = marks->views[1].data;
    const int cells = marks->views[0].width * marks->views[0].height;
    for (int i = 0; i < cells; i++) {
        if (marks->opposite[i] >= 0) {
            right[marks->opposite[i]] |= (uint8_t)(left[i] << BORROWED_SHIFT);
            left[i] |= right[marks->opposite[i]] & OWN_MARKS;
        }
    }
    for (int i = 0; i < cells; i++)
        right[i] = (right[i] | right[i] >> BORROWED_SHIFT) & OWN_MARKS;
}
