/* A calibration meets a pair of some size: it is used as it is, scaled, or refused. */
#include "proto/calib/calibration.h"

#include "core/base/error.h"
#include "core/camera/view.h"
#include "proto/calib/mask.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEAR_SIZE 0.02
#define SAME_SHAPE 0.01
/* A principal point this many times nearer or farther than the middle belongs to another size. */
#define OFF_CENTRE 1.3

typedef struct {
    int width, height;
} extent_t;

static double size_gap(extent_t made_for, extent_t image)
{
    return fmax(fabs((double)image.width / made_for.width - 1),
                fabs((double)image.height / made_for.height - 1));
}

/* Both sides have one scale, as far as rounding each to whole pixels lets that be told. */
static bool is_resize(extent_t made_for, extent_t image)
{
    const double ratio = (double)image.width * made_for.height / image.height / made_for.width;
    return fabs(ratio - 1) <= fmax(SAME_SHAPE, 1.0 / image.width + 1.0 / image.height);
}

static extent_t extent_of(const smrf_calib_mode_t *mode)
{
    return (extent_t){mode->rig.width, mode->rig.height};
}

/* Pixel centres are at whole coordinates, so the image's corner is at -0.5. */
static void scale_axis(double *focal, double *centre, double scale)
{
    *focal *= scale;
    *centre = (*centre + 0.5) * scale - 0.5;
}

static void resize(smrf_rig_t *rig, extent_t image)
{
    const double sx = (double)image.width / rig->width, sy = (double)image.height / rig->height;
    scale_axis(&rig->camera.fx, &rig->camera.cx, sx);
    scale_axis(&rig->camera.fy, &rig->camera.cy, sy);
    rig->camera.doffs *= sx;
    for (int side = 0; side < 2; side++) {
        scale_axis(&rig->lens[side].fx, &rig->lens[side].cx, sx);
        scale_axis(&rig->lens[side].fy, &rig->lens[side].cy, sy);
    }
}

static smrf_status_t fail_size(smrf_error_t *error, const smrf_calibration_t *calibration,
                               extent_t image, const char *why)
{
    char sizes[16 * SMRF_CALIB_MAX_MODES] = "";
    for (int i = 0, used = 0; i < calibration->mode_count; i++)
        used += snprintf(sizes + used, sizeof sizes - (size_t)used, "%s%dx%d", i ? " or " : "",
                         calibration->modes[i].rig.width, calibration->modes[i].rig.height);
    return smrf_fail(error, SMRF_UNUSABLE, "calibration_size_mismatch",
                     "the pair is %dx%d but the calibration is for %s, and %s; send images of the "
                     "calibrated size, or give this pair's own fx, fy, cx, cy and baseline_m",
                     image.width, image.height, sizes, why);
}

static smrf_status_t choose_mode(smrf_calib_mode_t *mode, smrf_fitted_camera_t *fitted,
                                 smrf_error_t *error, const smrf_calibration_t *calibration,
                                 extent_t image)
{
    const smrf_calib_mode_t *nearest = &calibration->modes[0], *resized = NULL;
    int resizes = 0;
    for (int i = 0; i < calibration->mode_count; i++) {
        const smrf_calib_mode_t *candidate = &calibration->modes[i];
        if (size_gap(extent_of(candidate), image) < size_gap(extent_of(nearest), image))
            nearest = candidate;
        if (is_resize(extent_of(candidate), image)) {
            resized = candidate;
            resizes++;
        }
    }
    *mode = *nearest;
    if (size_gap(extent_of(nearest), image) <= NEAR_SIZE + 1e-9)
        return SMRF_OK;
    if (resizes != 1)
        return fail_size(error, calibration, image,
                         resizes ? "it could be a resize of more than one of those"
                                 : "that is not a resize: a crop moves the principal point");
    *mode = *resized;
    snprintf(fitted->warning, sizeof fitted->warning,
             "the calibration is for %dx%d and was scaled to %dx%d; that is wrong if the pair was "
             "cropped rather than resized",
             mode->rig.width, mode->rig.height, image.width, image.height);
    resize(&mode->rig, image);
    return SMRF_OK;
}

/* A file that states no size still shows one, since the principal point is near the middle. */
static smrf_status_t check_centre(smrf_fitted_camera_t *fitted, smrf_error_t *error,
                                  const smrf_calib_mode_t *mode, extent_t image)
{
    const double cx = mode->raw ? mode->rig.lens[0].cx : mode->rig.camera.cx;
    const double cy = mode->raw ? mode->rig.lens[0].cy : mode->rig.camera.cy;
    const double x = 2 * cx / image.width, y = 2 * cy / image.height;
    if (fmin(x, y) > OFF_CENTRE || fmax(x, y) < 1 / OFF_CENTRE)
        return smrf_fail(
            error, SMRF_UNUSABLE, "calibration_size_mismatch",
            "the pair is %dx%d, but the calibration states no size and its principal "
            "point (%.0f, %.0f) suits about %.0fx%.0f; add the calibrated width and "
            "height to the file, or give this pair's own fx, fy, cx, cy and baseline_m",
            image.width, image.height, cx, cy, 2 * cx, 2 * cy);
    if (fmax(x, y) > OFF_CENTRE || fmin(x, y) < 1 / OFF_CENTRE)
        snprintf(fitted->warning, sizeof fitted->warning,
                 "the calibration states no size, and its principal point (%.0f, %.0f) is far from "
                 "the middle of this %dx%d pair; check that it was made for these images",
                 cx, cy, image.width, image.height);
    return SMRF_OK;
}

static smrf_status_t fit_mode(smrf_calib_mode_t *mode, smrf_fitted_camera_t *fitted,
                              smrf_error_t *error, const smrf_calibration_t *calibration,
                              extent_t image)
{
    *mode = calibration->modes[0];
    smrf_status_t status = SMRF_OK;
    if (mode->rig.width)
        status = choose_mode(mode, fitted, error, calibration, image);
    else if (!mode->any_size)
        status = check_centre(fitted, error, mode, image);
    if (status != SMRF_OK)
        return status;

    const bool chosen = mode->raw && calibration->has_alpha;
    const bool view_known = !chosen && (mode->rig.width || !mode->fit_view);
    const double alpha = chosen ? calibration->alpha : NAN;
    mode->rig.width = image.width;
    mode->rig.height = image.height;
    smrf_rig_t fisheye = smrf_rig_as_fisheye(mode->rig);
    if (mode->model_unstated && (!(chosen || mode->fit_view) || smrf_rig_fit_view(&fisheye, alpha)))
        mode->rig.fisheye_camera = fisheye.camera;
    if (!view_known && !smrf_rig_fit_view(&mode->rig, alpha))
        return smrf_fail(error, SMRF_UNUSABLE, "calibration_size_mismatch",
                         "at %dx%d the calibration's two cameras have no view in common",
                         image.width, image.height);
    return SMRF_OK;
}

static smrf_status_t fit_camera(smrf_fitted_camera_t *fitted, smrf_error_t *error,
                                const smrf_calibration_t *calibration, extent_t image,
                                smrf_rectifier_cache_t *cache)
{
    smrf_calib_mode_t mode;
    const smrf_status_t status = fit_mode(&mode, fitted, error, calibration, image);
    fitted->camera = mode.rig.camera;
    if (status != SMRF_OK || !mode.raw)
        return status;
    fitted->rectifier = smrf_rectifier_acquire(cache, &mode.rig);
    return fitted->rectifier ? SMRF_OK : smrf_fail_memory(error);
}

static smrf_status_t check_mask(smrf_error_t *error, const smrf_calib_mask_t *mask, extent_t image)
{
    const extent_t made_for = {mask->width, mask->height};
    if (size_gap(made_for, image) <= NEAR_SIZE || is_resize(made_for, image))
        return SMRF_OK;
    return smrf_fail(error, SMRF_UNUSABLE, "size_mismatch",
                     "mask is %dx%d but the images are %dx%d; they must be the same shape",
                     mask->width, mask->height, image.width, image.height);
}

smrf_status_t smrf_calibration_check_mask(smrf_error_t *error,
                                          const smrf_calibration_t *calibration)
{
    if (!calibration->mask.runs || calibration->modes[0].rig.width == 0)
        return SMRF_OK;
    smrf_status_t status = SMRF_UNUSABLE;
    for (int i = calibration->mode_count - 1; i >= 0 && status != SMRF_OK; i--)
        status = check_mask(error, &calibration->mask, extent_of(&calibration->modes[i]));
    return status;
}

smrf_status_t smrf_calibration_check_size(smrf_error_t *error,
                                          const smrf_calibration_t *calibration, int width,
                                          int height)
{
    const extent_t image = {width, height};
    smrf_calib_mode_t mode;
    smrf_fitted_camera_t unused;
    const smrf_status_t status =
        calibration->mode_count > 0 ? fit_mode(&mode, &unused, error, calibration, image) : SMRF_OK;
    return status == SMRF_OK && calibration->mask.runs
               ? check_mask(error, &calibration->mask, image)
               : status;
}

static smrf_status_t fit_mask(smrf_map_u8_t *map, smrf_error_t *error,
                              const smrf_calib_mask_t *mask, extent_t image)
{
    const smrf_status_t status = check_mask(error, mask, image);
    if (status != SMRF_OK)
        return status;
    *map = (smrf_map_u8_t){calloc((size_t)image.width, (size_t)image.height), image.width,
                           image.height, image.width};
    if (!map->data)
        return smrf_fail_memory(error);
    smrf_calib_mask_paint(map, mask);
    return SMRF_OK;
}

smrf_status_t smrf_calibration_fit(smrf_fitted_camera_t *fitted, smrf_error_t *error,
                                   const smrf_calibration_t *calibration, int width, int height,
                                   smrf_rectifier_cache_t *cache)
{
    *fitted = (smrf_fitted_camera_t){.layout = calibration->layout};
    const extent_t image = {width, height};
    memcpy(fitted->warning, calibration->warning, sizeof fitted->warning);
    smrf_status_t status = SMRF_OK;
    if (calibration->mode_count > 0)
        status = fit_camera(fitted, error, calibration, image, cache);
    if (status == SMRF_OK && calibration->mask.runs)
        status = fit_mask(&fitted->mask, error, &calibration->mask, image);
    if (status != SMRF_OK)
        smrf_fitted_camera_release(fitted);
    return status;
}

void smrf_fitted_camera_release(smrf_fitted_camera_t *fitted)
{
    smrf_rectifier_release(fitted->rectifier);
    free(fitted->mask.data);
    *fitted = (smrf_fitted_camera_t){0};
}
