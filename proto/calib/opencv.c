/* The matrices of OpenCV's stereoCalibrate, of stereoRectify, or of both. */
#include "core/base/numbers.h"
#include "proto/calib/formats.h"
#include "proto/calib/matrices.h"
#include "proto/calib/opencv_names.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define BOTH SMRF_CV_NO_SIDE
#define TRANSPOSED_SIZE_MARGIN 0.3 /* in summed log ratios; 640x480 for 480x640 gives 0.58 */

typedef struct {
    smrf_entries_t *entries;
    smrf_cv_entries_t found;
} reader_t;

static bool has_either_side(const smrf_cv_entries_t *found, smrf_cv_role_t role)
{
    return found->at[role][0] || found->at[role][1];
}

bool smrf_has_opencv_lens(smrf_entries_t *entries)
{
    const smrf_cv_entries_t found = smrf_cv_sort(entries);
    return has_either_side(&found, SMRF_CV_INTRINSICS) &&
           has_either_side(&found, SMRF_CV_DISTORTION);
}

/* A size alone shows no format, unless it is all that an array's file holds. */
bool smrf_has_opencv_entry(smrf_entries_t *entries)
{
    const smrf_cv_entries_t found = smrf_cv_sort(entries);
    const int last = entries->is_array[entries->scope] ? SMRF_CV_SIZE : SMRF_CV_EPIPOLAR;
    for (int role = SMRF_CV_INTRINSICS; role <= last; role++)
        if (has_either_side(&found, (smrf_cv_role_t)role) || found.at[role][BOTH])
            return true;
    return false;
}

/* The name to look up, with the lookups narrowed to its file. An entry that is missing goes by
 * OpenCV's own name, for the message. */
static const char *key(reader_t *reader, smrf_cv_role_t role, int side, const char *usual)
{
    const smrf_entry_t *entry = reader->found.at[role][side];
    const smrf_entry_t *rival = reader->found.rivals[role][side];
    if (entry && rival)
        smrf_entries_fail(reader->entries, "bad_calibration",
                          "calib gives one thing twice, as %s and as %s, with different values; "
                          "keep the one that goes with this pair",
                          entry->name, rival->name);
    reader->entries->scope = entry ? entry->file : SMRF_ANY_FILE;
    return entry ? entry->name : usual;
}

/* For what may be given for each camera, or once for both. */
static const char *shared_key(reader_t *reader, smrf_cv_role_t role, int side, const char *usual)
{
    return key(reader, role, reader->found.at[role][side] ? side : BOTH, usual);
}

/* Other keys than distortion_model may name the model, but also the make of the camera. Returns
 * whether one of them names a model that is read. */
static bool read_model_hints(smrf_lens_t *lens, smrf_entries_t *entries)
{
    static const char *const keys[] = {"camera_model", "camera_type", "model", "model_type",
                                       "lens_model"};
    entries->scope = SMRF_ANY_FILE;
    const smrf_entry_t *flag = smrf_entries_find(entries, "fisheye|fisheye_model|is_fisheye");
    if (flag && (flag->values[0] != 0 || strcasecmp(flag->word, "true") == 0))
        lens->model = SMRF_LENS_EQUIDISTANT;
    bool stated = flag != NULL;
    for (int i = 0; i < SMRF_COUNT(keys); i++) {
        const smrf_entry_t *entry = smrf_entries_find(entries, keys[i]);
        /* Kalibr's fisheyes are "pinhole" too, so that word settles nothing. */
        if (entry && smrf_names_lens_model(entry->word) && strcasecmp(entry->word, "pinhole") != 0)
            stated |= smrf_read_lens_model(lens, entries, keys[i]);
    }
    return stated;
}

static void read_lenses(smrf_calib_mode_t *mode, reader_t *reader)
{
    static const char *const usual[2][2] = {{"M1", "D1"}, {"M2", "D2"}};
    smrf_entries_t *entries = reader->entries;
    mode->model_unstated = true;
    for (int side = 0; side < 2; side++) {
        smrf_lens_t *lens = &mode->rig.lens[side];
        bool stated = read_model_hints(lens, entries);
        stated |=
            smrf_read_lens_model(lens, entries, shared_key(reader, SMRF_CV_LENS_MODEL, side, ""));
        smrf_read_intrinsics(lens, entries, key(reader, SMRF_CV_INTRINSICS, side, usual[side][0]));
        const int terms = smrf_read_distortion(
            lens, entries, key(reader, SMRF_CV_DISTORTION, side, usual[side][1]));
        mode->model_unstated &= !stated && terms == 4;
    }
    /* Scripts often keep other lists of coefficients too, such as each camera's first guess. */
    for (int i = 0; i < entries->count; i++)
        entries->items[i].read |=
            entries->items[i].count >= 4 && strstr(entries->items[i].name, "dist");
}

static void read_pose(smrf_rig_t *rig, reader_t *reader)
{
    smrf_entries_t *entries = reader->entries;
    const smrf_cv_entries_t *found = &reader->found;
    const bool apart = found->at[SMRF_CV_ROTATION][BOTH] || found->at[SMRF_CV_TRANSLATION][BOTH];
    smrf_pose_t pose;
    if (!apart && found->at[SMRF_CV_POSE][BOTH]) {
        pose = smrf_read_pose(entries, key(reader, SMRF_CV_POSE, BOTH, ""));
    } else {
        if (!apart)
            smrf_entries_fail(entries, "calibration_incomplete",
                              "calib has no R and T; send OpenCV's intrinsics and extrinsics, each "
                              "as a calib");
        smrf_read_rotation(pose.rotation, entries, key(reader, SMRF_CV_ROTATION, BOTH, "R"));
        smrf_entries_numbers(pose.translation, entries, key(reader, SMRF_CV_TRANSLATION, BOTH, "T"),
                             3);
    }
    smrf_rig_of_pose(rig, entries, pose.rotation, pose.translation);
}

static void read_projections(smrf_rig_t *rig, reader_t *reader)
{
    double p[2][12];
    for (int side = 0; side < 2; side++)
        smrf_read_projection(p[side], reader->entries,
                             key(reader, SMRF_CV_PROJECTION, side, side ? "P2" : "P1"));
    smrf_rig_of_projections(rig, reader->entries, p[0], p[1]);
}

/* Q is [1 0 0 -cx; 0 1 0 -cy; 0 0 0 f; 0 0 1/baseline doffs/baseline]. */
static void read_reprojection(smrf_rig_t *rig, reader_t *reader)
{
    double q[16];
    smrf_entries_numbers(q, reader->entries, key(reader, SMRF_CV_REPROJECTION, BOTH, "Q"), 16);
    if (q[0] != 1 || q[5] != 1 || q[10] != 0 || q[14] == 0)
        smrf_entries_fail(reader->entries, "bad_calibration",
                          "calib's Q is not in the form that stereoRectify gives; send P1 and P2");
    else
        rig->camera = (smrf_camera_t){q[11], q[11], -q[3], -q[7], 1 / q[14], q[15] / q[14]};
}

/* Without lenses the pair must be rectified already, which tables for cv::remap speak against. */
static void require_rectified_pair(const reader_t *reader)
{
    smrf_entries_t *entries = reader->entries;
    const smrf_cv_entries_t *found = &reader->found;
    for (int i = 0; i < entries->count; i++)
        if (entries->items[i].count > SMRF_ENTRY_VALUES && strstr(entries->items[i].name, "map"))
            smrf_entries_fail(entries, "calibration_incomplete",
                              "calib holds tables for OpenCV's remap (%s) but not the lenses that "
                              "they were made from; " SMRF_NUMPY_CURE
                              ". Or remap the pair yourself, and send only Q, or P1 and P2",
                              entries->items[i].name);
    if (found->at[SMRF_CV_INTRINSICS][BOTH] && found->at[SMRF_CV_DISTORTION][BOTH])
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib's %s is for one camera and does not say which; a pair needs M1, "
                          "D1, M2, D2, R and T, or files with left and right in their names",
                          found->at[SMRF_CV_INTRINSICS][BOTH]->name);
    if (!has_either_side(found, SMRF_CV_PROJECTION) && !found->at[SMRF_CV_REPROJECTION][BOTH])
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib has no M1, D1, M2 and D2; send OpenCV's intrinsics and "
                          "extrinsics, each as a calib");
}

static double off_centre(double cx, double cy, int width, int height)
{
    return fabs(log(2 * cx / width)) + fabs(log(2 * cy / height));
}

/* OpenCV's sizes are width first, and NumPy's and MATLAB's height first. The principal point, which
 * is near the middle, tells which this one is. */
static void read_size(smrf_rig_t *size, reader_t *reader, int side, double cx, double cy)
{
    smrf_entries_t *entries = reader->entries;
    const char *name = shared_key(reader, SMRF_CV_SIZE, side, "");
    const smrf_entry_t *pair = smrf_entries_find(entries, name);
    if (!pair) {
        const char *width = shared_key(reader, SMRF_CV_WIDTH, side, "width");
        smrf_read_sides(size, entries, width, shared_key(reader, SMRF_CV_HEIGHT, side, "height"));
        return;
    }
    smrf_set_size(size, entries, pair->values[0], pair->values[1]);
    if (size->width && off_centre(cx, cy, size->height, size->width) + TRANSPOSED_SIZE_MARGIN <
                           off_centre(cx, cy, size->width, size->height))
        smrf_set_size(size, entries, pair->values[1], pair->values[0]);
}

static smrf_baseline_unit_t read_unit(smrf_entries_t *entries)
{
    static const struct {
        const char *symbol, *stem;
        double metres;
    } units[] = {{"m", "met", 1},
                 {"cm", "centimet", 0.01},
                 {"mm", "millimet", 0.001},
                 {"in", "inch", 0.0254}};
    entries->scope = SMRF_ANY_FILE;
    const smrf_entry_t *entry =
        smrf_entries_find(entries, "baseline_unit|unit|units|world_units|WorldUnits");
    for (int i = 0; entry && i < SMRF_COUNT(units); i++)
        if (strcasecmp(entry->word, units[i].symbol) == 0 ||
            strncasecmp(entry->word, units[i].stem, strlen(units[i].stem)) == 0)
            return (smrf_baseline_unit_t){units[i].metres, true};
    return smrf_usually(0);
}

smrf_baseline_unit_t smrf_read_opencv(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    reader_t reader = {entries, smrf_cv_sort(entries)};
    const smrf_cv_entries_t *found = &reader.found;
    smrf_calib_mode_t *mode = smrf_add_mode(calibration);
    smrf_rig_t *rig = &mode->rig;
    const bool has_view = has_either_side(found, SMRF_CV_PROJECTION);
    mode->raw =
        has_either_side(found, SMRF_CV_INTRINSICS) || has_either_side(found, SMRF_CV_DISTORTION);
    mode->fit_view = mode->raw && !has_view;
    if (mode->raw)
        read_lenses(mode, &reader);
    else
        require_rectified_pair(&reader);

    if (mode->raw && has_view && has_either_side(found, SMRF_CV_ROTATION))
        for (int side = 0; side < 2; side++)
            smrf_read_rotation(rig->lens[side].rotation, entries,
                               key(&reader, SMRF_CV_ROTATION, side, side ? "R2" : "R1"));
    else if (mode->raw)
        read_pose(rig, &reader);
    if (has_view)
        read_projections(rig, &reader);
    else if (!mode->raw)
        read_reprojection(rig, &reader);

    smrf_rig_t sizes[2] = {{0}};
    for (int side = 0; side < 2; side++)
        read_size(&sizes[side], &reader, side, mode->raw ? rig->lens[0].cx : rig->camera.cx,
                  mode->raw ? rig->lens[0].cy : rig->camera.cy);
    for (int side = 0; side < 2; side++)
        sizes[side] = sizes[side].width ? sizes[side] : sizes[!side];
    smrf_join_sizes(rig, entries, sizes);
    return read_unit(entries);
}
