#include "proto/api/hints.h"

#include <math.h>
#include <stdlib.h>

#define bad_hint(error, ...) smrf_fail(error, SMRF_MALFORMED, "bad_hint", __VA_ARGS__)

/* A hint's members; NULL where absent. */
typedef struct {
    json_t *x, *y, *points, *polygon, *box, *object, *radius;
    const char *positive, *negative;
    int spread;
} members_t;

/* A fraction belongs to the pixel that it falls in, counting from the image's corner. */
static bool read_pixel(smrf_pixel_t *pixel, const json_t *x, const json_t *y)
{
    if (!json_is_number(x) || !json_is_number(y) ||
        fmax(fabs(json_number_value(x)), fabs(json_number_value(y))) > SMRF_MAX_HINT_COORDINATE)
        return false;
    *pixel = (smrf_pixel_t){(int)floor(json_number_value(x)), (int)floor(json_number_value(y))};
    return true;
}

/* From an array of exactly 2 * count numbers. */
static bool read_pixels(smrf_pixel_t *pixels, const json_t *array, size_t count)
{
    bool good = json_array_size(array) == 2 * count;
    for (size_t i = 0; i < count && good; i++)
        good =
            read_pixel(&pixels[i], json_array_get(array, 2 * i), json_array_get(array, 2 * i + 1));
    return good;
}

/* From an array of at least so many [x, y]. */
static bool read_path(smrf_hint_t *hint, smrf_pixel_t *points, const json_t *path, int least)
{
    hint->point_count = (int)json_array_size(path);
    bool good = hint->point_count >= least;
    for (int i = 0; i < hint->point_count && good; i++)
        good = read_pixels(&points[i], json_array_get(path, (size_t)i), 1);
    return good;
}

static smrf_status_t read_shape(smrf_hint_t *hint, smrf_pixel_t *points, smrf_error_t *error,
                                const members_t *members, int index)
{
    if ((members->x || members->y) + !!members->points + !!members->polygon + !!members->box +
            !!members->object !=
        1)
        return bad_hint(error, "hint %d needs one shape: x and y, points, polygon, box or object",
                        index);
    hint->points = points;
    if (members->box || members->object) {
        hint->shape = members->box ? SMRF_HINT_BOX : SMRF_HINT_OBJECT;
        hint->point_count = 2;
        return !members->radius &&
                       read_pixels(points, members->box ? members->box : members->object, 2)
                   ? SMRF_OK
                   : bad_hint(error, "hint %d needs two corners, [x0, y0, x1, y1], and no radius",
                              index);
    }
    if (members->polygon) {
        hint->shape = SMRF_HINT_POLYGON;
        return !members->radius && read_path(hint, points, members->polygon, 3)
                   ? SMRF_OK
                   : bad_hint(error,
                              "hint %d needs three or more corners, each [x, y], and no radius",
                              index);
    }
    hint->shape = SMRF_HINT_STROKE;
    hint->point_count = 1;
    if (members->points ? !read_path(hint, points, members->points, 1)
                        : !read_pixel(points, members->x, members->y))
        return bad_hint(error, "hint %d needs %s, in pixels within %d of the origin", index,
                        members->points ? "points such as [[10, 20], [30, 25]]"
                                        : "numbers for both x and y",
                        SMRF_MAX_HINT_COORDINATE);
    const double radius = json_number_value(members->radius);
    if (members->radius &&
        (!json_is_number(members->radius) || radius < 0 || radius > SMRF_MAX_HINT_RADIUS))
        return bad_hint(error, "the radius of hint %d must be a number of pixels from 0 to %d",
                        index, SMRF_MAX_HINT_RADIUS);
    hint->radius = (int)lround(radius);
    return SMRF_OK;
}

static smrf_status_t read_class(smrf_hint_t *hint, smrf_error_t *error, const members_t *members,
                                const smrf_model_t *model, int index)
{
    if (!members->positive == !members->negative)
        return bad_hint(error, "hint %d needs either \"class\" or \"not\", with a class's name",
                        index);
    hint->negative = members->negative;
    const char *name = hint->negative ? members->negative : members->positive;
    hint->label = smrf_model_find_class(model, name);
    if (hint->label >= 0)
        return SMRF_OK;
    smrf_error_set(error, SMRF_UNUSABLE, "unknown_class",
                   "hint %d names the class \"%.80s\"; the classes are:", index, name);
    for (int i = 0; i < model->class_count; i++)
        smrf_error_set(error, SMRF_UNUSABLE, error->code, "%s%s %s", error->detail, i ? "," : "",
                       model->class_names[i]);
    return SMRF_UNUSABLE;
}

static smrf_status_t read_hint(smrf_hint_t *hint, smrf_pixel_t *points, smrf_error_t *error,
                               json_t *item, const smrf_model_t *model, int index)
{
    members_t members = {.spread = true};
    json_error_t cause;
    if (json_unpack_ex(item, &cause, JSON_STRICT, "{s?o s?o s?o s?o s?o s?o s?o s?s s?s s?b}", "x",
                       &members.x, "y", &members.y, "points", &members.points, "polygon",
                       &members.polygon, "box", &members.box, "object", &members.object, "radius",
                       &members.radius, "class", &members.positive, "not", &members.negative,
                       "spread", &members.spread) != 0)
        return bad_hint(
            error,
            "hint %d must be an object of x and y, points, polygon, box or object; radius; a "
            "name as class or not; and spread (%s)",
            index, cause.text);
    hint->exact = !members.spread;
    const smrf_status_t status = read_shape(hint, points, error, &members, index);
    return status == SMRF_OK ? read_class(hint, error, &members, model, index) : status;
}

/* NULL unless the item is a split or a merge. */
static const json_t *path_of_edit(const json_t *item)
{
    const json_t *path = json_object_get(item, "split");
    return path ? path : json_object_get(item, "merge");
}

static smrf_status_t read_edit(smrf_hints_t *hints, smrf_pixel_t *points, smrf_error_t *error,
                               const json_t *item, int index)
{
    smrf_hint_t shape;
    if (json_object_size(item) != 1 || !read_path(&shape, points, path_of_edit(item), 2))
        return bad_hint(error,
                        "hint %d needs split or merge alone, with two or more points, each [x, y]",
                        index);
    if (hints->edit_count == SMRF_MAX_OBJECT_EDITS || shape.point_count > SMRF_MAX_HINT_POINTS)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_hints",
                         "the limit is %d splits and merges, of %d points each",
                         SMRF_MAX_OBJECT_EDITS, SMRF_MAX_HINT_POINTS);
    hints->edits[hints->edit_count++] =
        (smrf_object_edit_t){json_object_get(item, "merge") != NULL, points, shape.point_count};
    return SMRF_OK;
}

static size_t room_for(const json_t *item)
{
    return 2 + json_array_size(json_object_get(item, "points")) +
           json_array_size(json_object_get(item, "polygon")) + json_array_size(path_of_edit(item));
}

static smrf_status_t read_list(smrf_hints_t *hints, smrf_error_t *error, const smrf_model_t *model)
{
    const size_t count = json_array_size(hints->list);
    size_t room = 1;
    for (size_t i = 0; i < count; i++)
        room += room_for(json_array_get(hints->list, i));
    hints->items = calloc(count + 1, sizeof *hints->items);
    hints->edits = calloc(SMRF_MAX_OBJECT_EDITS, sizeof *hints->edits);
    hints->points = calloc(room, sizeof *hints->points);
    if (!hints->items || !hints->edits || !hints->points)
        return smrf_fail_memory(error);
    smrf_status_t status = SMRF_OK;
    smrf_pixel_t *points = hints->points;
    for (size_t i = 0; i < count && status == SMRF_OK; i++) {
        json_t *item = json_array_get(hints->list, i);
        status = path_of_edit(item)
                     ? read_edit(hints, points, error, item, (int)i)
                     : read_hint(&hints->items[hints->count++], points, error, item, model, (int)i);
        points += room_for(item);
    }
    return status;
}

smrf_status_t smrf_hints_parse(smrf_hints_t *hints, smrf_error_t *error, smrf_bytes_t body,
                               const smrf_model_t *model)
{
    json_t *root = NULL;
    smrf_status_t status = smrf_json_parse(&root, error, "the body", body);
    if (status == SMRF_OK)
        status = smrf_hints_read(hints, error, root, model);
    json_decref(root);
    return status;
}

smrf_status_t smrf_hints_read(smrf_hints_t *hints, smrf_error_t *error, const json_t *root,
                              const smrf_model_t *model)
{
    hints->list = json_incref(json_object_get(root, "hints"));
    if (!json_is_array(hints->list))
        return bad_hint(error, "the body must hold an array \"hints\", as in {\"hints\": [{\"x\": "
                               "10, \"y\": 20, \"class\": \"vehicle\"}]}");
    return read_list(hints, error, model);
}

void smrf_hints_release(smrf_hints_t *hints)
{
    json_decref(hints->list);
    free(hints->items);
    free(hints->edits);
    free(hints->points);
    *hints = (smrf_hints_t){0};
}
