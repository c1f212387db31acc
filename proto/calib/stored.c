/* Calibrations as JSON: the `camera` object, and the stored form. */
#include "proto/calib/stored.h"

#include "core/base/error.h"
#include "proto/bytes/json.h"
#include "proto/calib/syntax/parse.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#define VERSION 1

static const char *const model_names[] = {"pinhole", "equidistant"};

/* Takes both references. A NULL on either side gives NULL, so that a failure reaches the root. */
static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *numbers_json(const double *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = append(array, json_real(values[i]));
    return array;
}

json_t *smrf_camera_json(const smrf_camera_t *camera)
{
    return json_pack("{sf sf sf sf sf sf}", "fx", camera->fx, "fy", camera->fy, "cx", camera->cx,
                     "cy", camera->cy, "baseline_m", camera->baseline_m, "doffs", camera->doffs);
}

/* Adds more's members to object, and takes both references. */
static json_t *extend(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *with_layout(json_t *object, smrf_layout_t layout)
{
    return layout == SMRF_LAYOUT_BESIDE
               ? object
               : extend(object, json_pack("{ss}", "layout", smrf_layout_names[layout]));
}

static json_t *with_alpha(json_t *object, const smrf_calibration_t *calibration)
{
    return calibration->has_alpha ? extend(object, json_pack("{sf}", "alpha", calibration->alpha))
                                  : object;
}

static json_t *describe_mode(const smrf_calib_mode_t *mode)
{
    const smrf_rig_t *rig = &mode->rig;
    json_t *object = smrf_camera_json(&rig->camera);
    if (rig->width)
        object = extend(object, json_pack("{si si}", "width", rig->width, "height", rig->height));
    return extend(object, json_pack("{sb}", "raw", mode->raw));
}

json_t *smrf_calibration_json(const smrf_calibration_t *calibration)
{
    json_t *object = extend(describe_mode(&calibration->modes[0]),
                            json_pack("{sb}", "mask", calibration->mask.runs != NULL));
    object = with_alpha(with_layout(object, calibration->layout), calibration);
    if (calibration->mode_count < 2)
        return object;
    json_t *others = json_array();
    for (int i = 1; i < calibration->mode_count; i++)
        others = append(others, describe_mode(&calibration->modes[i]));
    return extend(object, json_pack("{so}", "other_sizes", others));
}

static json_t *lens_json(const smrf_lens_t *lens)
{
    json_t *object = json_pack("{ss sf sf sf sf so so}", "model", model_names[lens->model], "fx",
                               lens->fx, "fy", lens->fy, "cx", lens->cx, "cy", lens->cy,
                               "distortion", numbers_json(lens->distortion, SMRF_DISTORTION_TERMS),
                               "rotation", numbers_json(lens->rotation, 9));
    return lens->skew != 0 ? extend(object, json_pack("{sf}", "skew", lens->skew)) : object;
}

static json_t *mode_json(const smrf_calib_mode_t *mode)
{
    const smrf_rig_t *rig = &mode->rig;
    json_t *object = json_pack("{si si sb sb so}", "width", rig->width, "height", rig->height,
                               "fit_view", mode->fit_view, "any_size", mode->any_size, "camera",
                               smrf_camera_json(&rig->camera));
    object = with_layout(object, rig->layout);
    if (!mode->raw)
        return object;
    if (mode->model_unstated)
        object = extend(object, json_pack("{sb}", "model_unstated", true));
    return extend(object, json_pack("{so so}", "left", lens_json(&rig->lens[0]), "right",
                                    lens_json(&rig->lens[1])));
}

static json_t *mask_json(const smrf_calib_mask_t *mask)
{
    json_t *runs = json_array();
    for (int i = 0; i < mask->run_count; i++)
        runs = append(runs, json_integer(mask->runs[i]));
    return json_pack("{si si so}", "width", mask->width, "height", mask->height, "runs", runs);
}

char *smrf_calibration_store(const smrf_calibration_t *calibration)
{
    json_t *modes = json_array();
    for (int i = 0; i < calibration->mode_count; i++)
        modes = append(modes, mode_json(&calibration->modes[i]));
    json_t *root = json_pack("{si so}", SMRF_STORED_CAMERA_KEY, VERSION, "modes", modes);
    root = with_alpha(root, calibration);
    if (calibration->warning[0])
        root = extend(root, json_pack("{ss}", "warning", calibration->warning));
    if (calibration->mask.runs)
        root = extend(root, json_pack("{so}", "mask", mask_json(&calibration->mask)));
    smrf_buffer_t text = {0};
    smrf_json_write_rounded(&text, root, DBL_DECIMAL_DIG);
    if (text.failed)
        smrf_buffer_release(&text);
    return (char *)text.data;
}

static bool read_numbers(double *values, const json_t *array, int count)
{
    for (int i = 0; i < count; i++) {
        const json_t *item = json_array_get(array, (size_t)i);
        if (!json_is_number(item))
            return false;
        values[i] = json_number_value(item);
    }
    return json_array_size(array) == (size_t)count;
}

static bool read_lens(smrf_lens_t *lens, json_t *object)
{
    const char *model;
    json_t *distortion, *rotation;
    if (json_unpack(object, "{ss sF sF sF sF so so s?F !}", "model", &model, "fx", &lens->fx, "fy",
                    &lens->fy, "cx", &lens->cx, "cy", &lens->cy, "distortion", &distortion,
                    "rotation", &rotation, "skew", &lens->skew) != 0)
        return false;
    lens->model = strcmp(model, model_names[0]) == 0 ? SMRF_LENS_PINHOLE : SMRF_LENS_EQUIDISTANT;
    return strcmp(model, model_names[lens->model]) == 0 &&
           read_numbers(lens->distortion, distortion, SMRF_DISTORTION_TERMS) &&
           read_numbers(lens->rotation, rotation, 9);
}

static bool read_size(int *width, int *height, const json_t *object)
{
    const json_int_t w = json_integer_value(json_object_get(object, "width"));
    const json_int_t h = json_integer_value(json_object_get(object, "height"));
    *width = (int)w;
    *height = (int)h;
    return w >= 0 && h >= 0 && w <= 65535 && h <= 65535 && (w == 0) == (h == 0);
}

static bool read_layout(smrf_layout_t *layout, const json_t *value)
{
    const char *name = json_string_value(value);
    for (*layout = SMRF_LAYOUT_ABOVE; *layout > SMRF_LAYOUT_BESIDE; --*layout)
        if (name && strcmp(name, smrf_layout_names[*layout]) == 0)
            return true;
    return !value;
}

static bool read_mode(smrf_calib_mode_t *mode, json_t *object)
{
    smrf_rig_t *rig = &mode->rig;
    smrf_camera_t *c = &rig->camera;
    json_t *left = NULL, *right = NULL;
    int fit_view, any_size;
    if (json_unpack(object, "{sb sb s?o s?o s{sF sF sF sF sF sF}}", "fit_view", &fit_view,
                    "any_size", &any_size, "left", &left, "right", &right, "camera", "fx", &c->fx,
                    "fy", &c->fy, "cx", &c->cx, "cy", &c->cy, "baseline_m", &c->baseline_m, "doffs",
                    &c->doffs) != 0 ||
        !read_size(&rig->width, &rig->height, object) ||
        !read_layout(&rig->layout, json_object_get(object, "layout")))
        return false;
    mode->fit_view = fit_view;
    mode->any_size = any_size;
    mode->model_unstated = json_is_true(json_object_get(object, "model_unstated"));
    mode->raw = left || right || fit_view;
    return !mode->raw || (read_lens(&rig->lens[0], left) && read_lens(&rig->lens[1], right));
}

static bool read_runs(smrf_calib_mask_t *mask, const json_t *runs)
{
    json_int_t left = (json_int_t)mask->width * mask->height;
    for (int i = 0; i < mask->run_count; i++) {
        const json_int_t run = json_integer_value(json_array_get(runs, (size_t)i));
        if (run < 0 || run > left)
            return false;
        mask->runs[i] = (uint32_t)run;
        left -= run;
    }
    return left == 0;
}

static smrf_status_t fail_damaged(smrf_error_t *error, const char *part)
{
    return smrf_fail(error, SMRF_UNUSABLE, "bad_calibration",
                     "calib is a stored camera, but its %s is damaged; store the camera again",
                     part);
}

static smrf_status_t read_mask(smrf_calib_mask_t *mask, smrf_error_t *error, const json_t *object)
{
    const json_t *runs = json_object_get(object, "runs");
    const size_t count = json_array_size(runs);
    if (!read_size(&mask->width, &mask->height, object) || mask->width == 0 || count == 0 ||
        count > SMRF_MASK_MAX_RUNS)
        return fail_damaged(error, "mask");
    mask->run_count = (int)count;
    mask->runs = malloc(count * sizeof *mask->runs);
    if (!mask->runs)
        return smrf_fail_memory(error);
    return read_runs(mask, runs) ? SMRF_OK : fail_damaged(error, "mask");
}

smrf_status_t smrf_stored_read(smrf_calibration_t *calibration, smrf_error_t *error, json_t *root)
{
    const json_int_t version = json_integer_value(json_object_get(root, SMRF_STORED_CAMERA_KEY));
    if (version > VERSION)
        return smrf_fail(error, SMRF_UNUSABLE, "newer_format",
                         "the stored camera has format version %lld, and stereomrf " SMRF_VERSION
                         " reads up to version %d; upgrade it",
                         (long long)version, VERSION);
    const json_t *modes = json_object_get(root, "modes"), *mask = json_object_get(root, "mask");
    if (version < 1 || !json_is_array(modes) || json_array_size(modes) > SMRF_CALIB_MAX_MODES)
        return fail_damaged(error, "header");
    calibration->mode_count = (int)json_array_size(modes);
    for (int i = 0; i < calibration->mode_count; i++)
        if (!read_mode(&calibration->modes[i], json_array_get(modes, (size_t)i)) ||
            (calibration->mode_count > 1 && calibration->modes[i].rig.width == 0))
            return fail_damaged(error, "geometry");
    const json_t *alpha = json_object_get(root, "alpha");
    calibration->has_alpha = alpha != NULL;
    calibration->alpha = json_number_value(alpha);
    if (calibration->alpha < 0 || calibration->alpha > 1)
        return fail_damaged(error, "alpha");
    const char *warning = json_string_value(json_object_get(root, "warning"));
    if (warning && strlen(warning) < sizeof calibration->warning)
        memcpy(calibration->warning, warning, strlen(warning) + 1);
    return mask ? read_mask(&calibration->mask, error, mask) : SMRF_OK;
}
