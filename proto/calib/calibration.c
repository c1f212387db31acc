/* From a caller's files and numbers to a calibration whose every number has been checked. */
#include "proto/calib/calibration.h"

#include "core/camera/view.h"
#include "proto/calib/formats.h"
#include "proto/calib/matrices.h"
#include "proto/calib/stored.h"
#include "proto/calib/syntax/parse.h"

#include <math.h>
#include <stdlib.h>

#define LARGEST_NUMBER 1e6

const char *const smrf_layout_names[] = {"beside", "below", "above", NULL};

smrf_calib_source_t smrf_calib_source_default(void)
{
    return (smrf_calib_source_t){.numbers = {NAN, NAN, NAN, NAN, NAN, NAN}, .alpha = NAN};
}

smrf_status_t smrf_calib_source_add(smrf_calib_source_t *source, smrf_error_t *error,
                                    smrf_calib_file_t file, const char *name)
{
    if (source->file_count == SMRF_CALIB_MAX_FILES)
        return smrf_fail(error, SMRF_MALFORMED, "repeated_part",
                         "there are more than %d calib parts", SMRF_CALIB_MAX_FILES);
    source->names[source->file_count] = name;
    source->files[source->file_count++] = file;
    return SMRF_OK;
}

void smrf_calibration_release(smrf_calibration_t *calibration)
{
    free(calibration->mask.runs);
    *calibration = (smrf_calibration_t){0};
}

smrf_status_t smrf_fail_uncalibrated(smrf_error_t *error, const char *what)
{
    return smrf_fail(error, SMRF_UNUSABLE, "calibration_required",
                     "%s is in metres, so it needs a calibration: send a calib part, name a stored "
                     "camera with camera=NAME, or give fx, cx, cy and baseline_m",
                     what);
}

static smrf_status_t read_files(smrf_calibration_t *calibration, smrf_baseline_unit_t *unit,
                                smrf_error_t *error, const smrf_calib_source_t *source)
{
    for (int i = 0; i < source->file_count; i++)
        if (source->files[i].size > SMRF_CALIB_MAX_BYTES)
            return smrf_fail(error, SMRF_TOO_LARGE, "calibration_too_large",
                             "calib has %zu bytes; the limit is %d", source->files[i].size,
                             SMRF_CALIB_MAX_BYTES);
    smrf_entries_t *entries = malloc(sizeof *entries);
    if (!entries)
        return smrf_fail_memory(error);
    entries->status = SMRF_OK;
    entries->error = error;
    entries->file_count = entries->count = 0;

    json_t *stored = NULL;
    for (int i = 0; i < source->file_count && !stored && entries->status == SMRF_OK; i++)
        stored = smrf_entries_parse(entries,
                                    (smrf_bytes_t){source->files[i].data, source->files[i].size},
                                    source->names[i]);
    if (stored && source->file_count > 1)
        smrf_entries_fail(entries, "bad_calibration",
                          "a stored camera is a whole calibration; send no other calib with it");
    else if (stored)
        entries->status = smrf_stored_read(calibration, error, stored);
    else if (entries->status == SMRF_OK)
        *unit = smrf_read_format(calibration, entries);
    const smrf_status_t status = entries->status;
    json_decref(stored);
    free(entries);
    return status;
}

/* Metres a unit of the file's, or 0 where that cannot be known. A format's usual unit is believed
 * only if it gives a rig of a likely size: a board's squares are often entered in the wrong one. */
static double metres_a_unit(double baseline, smrf_baseline_unit_t unit, smrf_unit_t option)
{
    static const double chosen[] = {
        [SMRF_UNIT_M] = 1, [SMRF_UNIT_CM] = 0.01, [SMRF_UNIT_MM] = 0.001};
    if (unit.stated)
        return unit.metres;
    if (unit.metres == 0)
        return option == SMRF_UNIT_AUTO && baseline >= 0.02 && baseline <= 2 ? 1 : chosen[option];
    const double usual = baseline * unit.metres;
    return usual >= 0.005 && usual <= 4 ? unit.metres : chosen[option];
}

static smrf_status_t settle_baseline(double *baseline, smrf_error_t *error,
                                     smrf_baseline_unit_t unit, const smrf_calib_source_t *source)
{
    if (*baseline < 0)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_baseline",
                         "calib's baseline is %g: it puts the right camera on the left. Calibrate "
                         "with the cameras the other way round, or for a rectified pair send fx, "
                         "fy, cx, cy and baseline_m in its place",
                         *baseline);
    if (!isnan(source->numbers.baseline_m)) {
        *baseline = source->numbers.baseline_m;
        return SMRF_OK;
    }
    if (*baseline == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_baseline",
                         "calib's baseline is zero or missing: the right camera has no offset from "
                         "the left. Calibrate the two as a stereo pair, or give baseline_m");
    const double scale = metres_a_unit(*baseline, unit, source->baseline_unit);
    if (scale == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "baseline_unit_required",
                         "calib's baseline is %.6g in a unit that it does not state; give "
                         "baseline_unit as m, cm or mm, or give baseline_m",
                         *baseline);
    *baseline *= scale;
    return SMRF_OK;
}

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

static smrf_status_t apply_numbers(smrf_calibration_t *calibration, smrf_error_t *error,
                                   const smrf_camera_t *given)
{
    if (isnan(given->fx) && isnan(given->fy) && isnan(given->cx) && isnan(given->cy) &&
        isnan(given->doffs))
        return SMRF_OK;
    smrf_calib_mode_t *mode = &calibration->modes[0];
    if (mode->raw)
        return smrf_fail(error, SMRF_UNUSABLE, "calibration_conflict",
                         "calib describes raw cameras, so of the plain numbers only baseline_m can "
                         "go with it; for a rectified pair send the numbers alone");
    smrf_camera_t *camera = &mode->rig.camera;
    camera->fy = given_or(given->fy, given_or(given->fx, camera->fy));
    camera->fx = given_or(given->fx, camera->fx);
    camera->cx = given_or(given->cx, camera->cx);
    camera->cy = given_or(given->cy, camera->cy);
    camera->doffs = given_or(given->doffs, camera->doffs);
    calibration->mode_count = 1;
    if (!isnan(given->cx) && !isnan(given->cy)) {
        mode->any_size = true;
        mode->rig.width = mode->rig.height = 0;
    }
    return SMRF_OK;
}

/* Numbers with no file: all that are needed, or none at all. */
static smrf_status_t start_from_numbers(smrf_calibration_t *calibration, smrf_error_t *error,
                                        const smrf_camera_t *n)
{
    if (isnan(n->fx) && isnan(n->fy) && isnan(n->cx) && isnan(n->cy) && isnan(n->baseline_m) &&
        isnan(n->doffs))
        return SMRF_OK;
    if (isnan(n->fx) || isnan(n->cx) || isnan(n->cy) || isnan(n->baseline_m))
        return smrf_fail(error, SMRF_UNUSABLE, "calibration_incomplete",
                         "a calibration in plain numbers needs fx, cx, cy and baseline_m; "
                         "missing:%s%s%s%s",
                         isnan(n->fx) ? " fx" : "", isnan(n->cx) ? " cx" : "",
                         isnan(n->cy) ? " cy" : "", isnan(n->baseline_m) ? " baseline_m" : "");
    calibration->mode_count = 1;
    return SMRF_OK;
}

static bool in_range(smrf_error_t *error, const char *name, double value, double least)
{
    if (value >= least && value <= LARGEST_NUMBER)
        return true;
    smrf_error_set(error, SMRF_UNUSABLE, "bad_calibration",
                   "the calibration's %s is %g; it must be from %g to %g", name, value, least,
                   LARGEST_NUMBER);
    return false;
}

static bool check_intrinsics(smrf_error_t *error, double fx, double fy, double cx, double cy)
{
    return in_range(error, "fx (in pixels)", fx, 1) && in_range(error, "fy (in pixels)", fy, 1) &&
           in_range(error, "cx", cx, -LARGEST_NUMBER) && in_range(error, "cy", cy, -LARGEST_NUMBER);
}

static bool check_lens(smrf_error_t *error, const smrf_lens_t *lens)
{
    for (int i = 0; i < SMRF_DISTORTION_TERMS; i++)
        if (!in_range(error, "distortion", lens->distortion[i], -LARGEST_NUMBER))
            return false;
    if (!in_range(error, "skew", lens->skew, -LARGEST_NUMBER))
        return false;
    /* Past 45 degrees a camera shares next to nothing with its rectified view. */
    if (!smrf_is_rotation(lens->rotation) || lens->rotation[8] < M_SQRT1_2) {
        smrf_error_set(error, SMRF_UNUSABLE, "bad_calibration",
                       "calib's cameras do not look the same way, at right angles to the baseline");
        return false;
    }
    return check_intrinsics(error, lens->fx, lens->fy, lens->cx, lens->cy);
}

/* ROS describes rectified images as a raw camera that changes nothing. */
static bool changes_nothing(const smrf_lens_t *lens, const smrf_camera_t *camera, double cx)
{
    double change = fabs(lens->fx - camera->fx) + fabs(lens->fy - camera->fy) +
                    fabs(lens->cx - cx) + fabs(lens->cy - camera->cy) +
                    camera->fx * fabs(lens->skew);
    for (int i = 0; i < SMRF_DISTORTION_TERMS; i++)
        change += camera->fx * fabs(lens->distortion[i]);
    for (int i = 0; i < 9; i++)
        change += camera->fx * fabs(lens->rotation[i] - (i % 4 == 0));
    return lens->model == SMRF_LENS_PINHOLE && change < 0.01;
}

static void drop_idle_lenses(smrf_calib_mode_t *mode)
{
    const smrf_lens_t *lens = mode->rig.lens;
    smrf_camera_t camera = mode->rig.camera;
    if (mode->fit_view)
        camera = (smrf_camera_t){lens->fx, lens->fy,          lens->cx,
                                 lens->cy, camera.baseline_m, lens[1].cx - lens->cx};
    const bool centres_agree = mode->rig.layout == SMRF_LAYOUT_BESIDE || camera.doffs == 0;
    if (mode->raw && centres_agree && changes_nothing(&lens[0], &camera, camera.cx) &&
        changes_nothing(&lens[1], &camera, camera.cx + camera.doffs)) {
        mode->raw = mode->fit_view = mode->model_unstated = false;
        mode->rig.camera = camera;
    }
}

/* Gives a camera to show before any pair has come. Without a size the principal point is taken as
 * the middle; fitting to a pair works the view out again. */
static bool preview(smrf_calib_mode_t *mode, smrf_error_t *error)
{
    smrf_rig_t rig = mode->rig;
    if (rig.width == 0) {
        rig.width = (int)(2 * rig.lens[0].cx + 1);
        rig.height = (int)(2 * rig.lens[0].cy + 1);
    }
    bool fitted = smrf_rig_fit_view(&rig, NAN);
    if (!fitted && mode->model_unstated) {
        mode->model_unstated = false;
        mode->rig = smrf_rig_as_fisheye(mode->rig);
        rig = smrf_rig_as_fisheye(rig);
        fitted = smrf_rig_fit_view(&rig, NAN);
    }
    if (!fitted) {
        smrf_error_set(error, SMRF_UNUSABLE, "bad_calibration",
                       "calib's two cameras have no view in common");
        return false;
    }
    mode->rig.camera = rig.camera;
    return true;
}

static smrf_status_t finish_mode(smrf_calib_mode_t *mode, smrf_error_t *error)
{
    const smrf_camera_t *c = &mode->rig.camera;
    const smrf_lens_t *lens = mode->rig.lens;
    if (mode->raw && !(check_lens(error, &lens[0]) && check_lens(error, &lens[1])))
        return SMRF_UNUSABLE;
    drop_idle_lenses(mode);
    if (mode->fit_view && c->fx == 0 && !preview(mode, error))
        return SMRF_UNUSABLE;
    const bool sound = check_intrinsics(error, c->fx, c->fy, c->cx, c->cy) &&
                       in_range(error, "baseline_m", c->baseline_m, 1e-6) &&
                       in_range(error, "doffs", c->doffs, -LARGEST_NUMBER);
    return sound ? SMRF_OK : SMRF_UNUSABLE;
}

static smrf_status_t apply_layout(smrf_calibration_t *calibration, smrf_error_t *error,
                                  smrf_layout_t given)
{
    calibration->layout = given;
    for (int i = 0; i < calibration->mode_count; i++) {
        smrf_calib_mode_t *mode = &calibration->modes[i];
        if (!mode->raw && mode->rig.layout == SMRF_LAYOUT_BESIDE)
            mode->rig.layout = given;
        if (i == 0 && given == SMRF_LAYOUT_BESIDE)
            calibration->layout = mode->rig.layout;
        if (mode->rig.layout != calibration->layout)
            return smrf_fail(error, SMRF_UNUSABLE, "calibration_conflict",
                             "layout is %s, but calib puts the right camera %s the left one",
                             smrf_layout_names[calibration->layout],
                             smrf_layout_names[mode->rig.layout]);
    }
    return SMRF_OK;
}

smrf_status_t smrf_calibration_read(smrf_calibration_t *calibration, smrf_error_t *error,
                                    const smrf_calib_source_t *source)
{
    *calibration = (smrf_calibration_t){0};
    smrf_baseline_unit_t unit = {1, true};
    smrf_status_t status = SMRF_OK;
    if (source->file_count > 0)
        status = read_files(calibration, &unit, error, source);
    if (status == SMRF_OK && calibration->mode_count == 0)
        status = start_from_numbers(calibration, error, &source->numbers);
    if (status == SMRF_OK)
        status = apply_numbers(calibration, error, &source->numbers);
    if (status == SMRF_OK)
        status = apply_layout(calibration, error, source->layout);
    if (!isnan(source->alpha)) {
        calibration->has_alpha = true;
        calibration->alpha = source->alpha;
    }
    for (int i = 0; i < calibration->mode_count && status == SMRF_OK; i++) {
        smrf_calib_mode_t *mode = &calibration->modes[i];
        status = settle_baseline(&mode->rig.camera.baseline_m, error, unit, source);
        if (status == SMRF_OK)
            status = finish_mode(mode, error);
    }
    if (status != SMRF_OK)
        smrf_calibration_release(calibration);
    return status;
}
