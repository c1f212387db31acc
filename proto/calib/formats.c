#include "proto/calib/formats.h"

#include "core/base/numbers.h"
#include "proto/calib/matrices.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define ROS_PROJECTION "projection_matrix|P"
#define OPENCV_LEFT_MATRIX "M1|K1|cameraMatrix1|camera_matrix_left"

/* An entry's name, as by printf. The result lives as long as the enclosing block. */
#define NAME(format, ...) format_name((char[SMRF_ENTRY_NAME]){0}, format, __VA_ARGS__)

__attribute__((format(printf, 2, 3))) static const char *format_name(char *name, const char *format,
                                                                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, SMRF_ENTRY_NAME, format, arguments);
    va_end(arguments);
    return name;
}

static smrf_calib_mode_t *add_mode(smrf_calibration_t *calibration)
{
    return &calibration->modes[calibration->mode_count++];
}

static smrf_camera_t read_projections(smrf_entries_t *entries, const char *left, const char *right)
{
    double p[2][12];
    smrf_read_projection(p[0], entries, left);
    smrf_read_projection(p[1], entries, right);
    return smrf_camera_of_projections(entries, p[0], p[1]);
}

/* The colour cameras, 2 and 3, where the file has them; else the grey ones. The raw recordings have
 * a size of their own, and so are a second mode. */
static void read_kitti_raw(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    const int first = smrf_entries_find(entries, "P_rect_02|P_rect_03|K_02") ? 2 : 0;
    smrf_rig_t *rectified = &add_mode(calibration)->rig;
    rectified->camera =
        read_projections(entries, NAME("P_rect_0%d", first), NAME("P_rect_0%d", first + 1));
    smrf_read_size(rectified, entries, NAME("S_rect_0%d", first));
    if (!rectified->width || !smrf_entries_find(entries, NAME("K_0%d", first)) ||
        !smrf_entries_find(entries, NAME("S_0%d", first)))
        return;

    smrf_calib_mode_t *mode = add_mode(calibration);
    mode->raw = true;
    mode->rig.camera = rectified->camera;
    smrf_read_size(&mode->rig, entries, NAME("S_0%d", first));
    for (int side = 0; side < 2; side++) {
        smrf_lens_t *lens = &mode->rig.lens[side];
        smrf_read_intrinsics(lens, entries, NAME("K_0%d", first + side));
        smrf_read_distortion(lens, entries, NAME("D_0%d", first + side));
        smrf_read_rotation(lens->rotation, entries, NAME("R_rect_0%d", first + side));
    }
}

static void read_kitti_object(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    const int first = smrf_entries_find(entries, "P2|P3") ? 2 : 0;
    smrf_rig_t *rig = &add_mode(calibration)->rig;
    rig->camera = read_projections(entries, NAME("P%d", first), NAME("P%d", first + 1));
    smrf_read_size(rig, entries, "");
}

/* KITTI's projections without their keys: two rows, or four of which the last two are in colour. */
static void read_bare_rows(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    const int first = smrf_entries_find(entries, "row2") ? 2 : 0;
    smrf_rig_t *rig = &add_mode(calibration)->rig;
    rig->camera = read_projections(entries, NAME("row%d", first), NAME("row%d", first + 1));
    smrf_read_size(rig, entries, "");
}

static void read_middlebury(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    smrf_lens_t left, right;
    smrf_read_intrinsics(&left, entries, "cam0");
    smrf_read_intrinsics(&right, entries, "cam1");
    smrf_rig_t *rig = &add_mode(calibration)->rig;
    rig->camera = (smrf_camera_t){left.fx, left.fy, left.cx, left.cy, 0, 0};
    rig->camera.baseline_m = smrf_entries_number(entries, "baseline");
    rig->camera.doffs = smrf_entries_number_or(entries, "doffs", right.cx - left.cx);
    smrf_read_size(rig, entries, "");
}

static void read_cityscapes(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    smrf_rig_t *rig = &add_mode(calibration)->rig;
    rig->camera.fx = smrf_entries_number(entries, "intrinsic.fx");
    rig->camera.fy = smrf_entries_number(entries, "intrinsic.fy");
    rig->camera.cx = smrf_entries_number(entries, "intrinsic.u0");
    rig->camera.cy = smrf_entries_number(entries, "intrinsic.v0");
    rig->camera.baseline_m = smrf_entries_number(entries, "extrinsic.baseline");
    smrf_read_size(rig, entries, "");
}

/* Our `camera` object, alone or inside a result. */
static void read_camera_object(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    smrf_calib_mode_t *mode = add_mode(calibration);
    smrf_camera_t *camera = &mode->rig.camera;
    camera->fx = smrf_entries_number(entries, "fx|camera.fx");
    camera->fy = smrf_entries_number_or(entries, "fy|camera.fy", camera->fx);
    camera->cx = smrf_entries_number(entries, "cx|camera.cx");
    camera->cy = smrf_entries_number(entries, "cy|camera.cy");
    camera->baseline_m = smrf_entries_number_or(entries, "baseline_m|camera.baseline_m", 0);
    camera->doffs = smrf_entries_number_or(entries, "doffs|camera.doffs", 0);
    smrf_read_size(&mode->rig, entries, "");
    mode->any_size = mode->rig.width == 0;
}

static smrf_lens_model_t read_lens_model(smrf_entries_t *entries)
{
    const smrf_entry_t *entry = smrf_entries_find(entries, "distortion_model");
    const char *name = entry ? entry->word : "";
    if (strcasecmp(name, "equidistant") == 0 || strcasecmp(name, "fisheye") == 0)
        return SMRF_LENS_EQUIDISTANT;
    if (*name && strcasecmp(name, "plumb_bob") != 0 && strcasecmp(name, "rational_polynomial") != 0)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's distortion_model is \"%s\"; the models known are plumb_bob, "
                          "rational_polynomial and equidistant",
                          name);
    return SMRF_LENS_PINHOLE;
}

/* Which of two ROS files is the left camera's. It has no Tx, or else the larger one. */
static int ros_left_file(smrf_entries_t *entries)
{
    double p[2][12];
    for (entries->scope = 0; entries->scope < 2; entries->scope++)
        smrf_read_projection(p[entries->scope], entries, ROS_PROJECTION);
    if (p[0][3] != p[1][3])
        return p[1][3] == 0 || (p[0][3] != 0 && p[1][3] > p[0][3]);
    entries->scope = 0;
    const smrf_entry_t *name = smrf_entries_find(entries, "camera_name|header.frame_id");
    return name && strcasestr(name->word, "right");
}

/* camera_info files, or the message of that name as rostopic prints it. */
static void read_ros(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    if (entries->file_count != 2) {
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib describes one ROS camera; send left.yaml and right.yaml, each as "
                          "a calib");
        return;
    }
    const int left_file = ros_left_file(entries);
    smrf_calib_mode_t *mode = add_mode(calibration);
    smrf_rig_t sizes[2] = {{0}};
    double p[2][12];
    for (int side = 0; side < 2; side++) {
        smrf_lens_t *lens = &mode->rig.lens[side];
        entries->scope = left_file ^ side;
        lens->model = read_lens_model(entries);
        smrf_read_intrinsics(lens, entries, "camera_matrix|K");
        smrf_read_distortion(lens, entries, "distortion_coefficients|D");
        smrf_read_rotation(lens->rotation, entries, "rectification_matrix|R");
        smrf_read_projection(p[side], entries, ROS_PROJECTION);
        smrf_read_size(&sizes[side], entries, "");
        const double roi_width = smrf_entries_number_or(entries, "roi.width", 0);
        const double roi_height = smrf_entries_number_or(entries, "roi.height", 0);
        if (roi_width > 0 && (roi_width != sizes[side].width || roi_height != sizes[side].height))
            smrf_entries_fail(entries, "bad_calibration",
                              "calib has a roi of %g x %g; send whole frames and clear it, or "
                              "rectify the pair and send fx, fy, cx, cy and baseline_m",
                              roi_width, roi_height);
    }
    if (sizes[0].width != sizes[1].width || sizes[0].height != sizes[1].height)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's left camera is %dx%d but its right is %dx%d", sizes[0].width,
                          sizes[0].height, sizes[1].width, sizes[1].height);
    mode->raw = true;
    mode->rig.width = sizes[0].width;
    mode->rig.height = sizes[0].height;
    mode->rig.camera = smrf_camera_of_projections(entries, p[0], p[1]);
}

/* The output of stereoCalibrate, of stereoRectify, or of both. */
static void read_opencv(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    smrf_calib_mode_t *mode = add_mode(calibration);
    smrf_rig_t *rig = &mode->rig;
    const bool has_view = smrf_entries_find(entries, "P1|P2");
    smrf_read_size(rig, entries, "imageSize|image_size|size");
    mode->raw = smrf_entries_find(entries, OPENCV_LEFT_MATRIX);
    if (mode->raw) {
        rig->lens[0].model = rig->lens[1].model = read_lens_model(entries);
        smrf_read_intrinsics(&rig->lens[0], entries, OPENCV_LEFT_MATRIX);
        smrf_read_intrinsics(&rig->lens[1], entries, "M2|K2|cameraMatrix2|camera_matrix_right");
        smrf_read_distortion(&rig->lens[0], entries, "D1|distCoeffs1|dist_coeffs_left");
        smrf_read_distortion(&rig->lens[1], entries, "D2|distCoeffs2|dist_coeffs_right");
    }
    if (mode->raw ? !smrf_entries_find(entries, "R|T|R1") : !has_view)
        smrf_entries_fail(
            entries, "calibration_incomplete",
            "calib has no %s; send OpenCV's intrinsics and extrinsics, each as a calib",
            mode->raw ? "R and T" : "M1, D1, M2 and D2");

    if (mode->raw && has_view && smrf_entries_find(entries, "R1|R2")) {
        smrf_read_rotation(rig->lens[0].rotation, entries, "R1");
        smrf_read_rotation(rig->lens[1].rotation, entries, "R2");
    } else if (mode->raw) {
        double rotation[9], translation[3];
        smrf_read_rotation(rotation, entries, "R");
        smrf_entries_numbers(translation, entries, "T", 3);
        smrf_rig_of_pose(rig, entries, rotation, translation);
    }
    if (has_view)
        rig->camera = read_projections(entries, "P1", "P2");
    mode->fit_view = !has_view;
}

static void read_zed_lens(smrf_lens_t *lens, smrf_entries_t *entries, const char *section)
{
    static const char *const terms[] = {"k1", "k2", "p1", "p2", "k3"};
    lens->fx = smrf_entries_number(entries, NAME("%s.fx", section));
    lens->fy = smrf_entries_number(entries, NAME("%s.fy", section));
    lens->cx = smrf_entries_number(entries, NAME("%s.cx", section));
    lens->cy = smrf_entries_number(entries, NAME("%s.cy", section));
    for (int i = 0; i < SMRF_COUNT(terms); i++)
        lens->distortion[i] = smrf_entries_number_or(entries, NAME("%s.%s", section, terms[i]), 0);
}

static void read_zed(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    static const struct {
        const char *name;
        int width, height;
    } resolutions[SMRF_CALIB_MAX_MODES] = {
        {"2K", 2208, 1242}, {"FHD1200", 1920, 1200}, {"FHD", 1920, 1080},
        {"HD", 1280, 720},  {"SVGA", 960, 600},      {"VGA", 672, 376},
    };
    for (int i = 0; i < SMRF_COUNT(resolutions); i++) {
        const char *name = resolutions[i].name;
        if (!smrf_entries_find(entries, NAME("LEFT_CAM_%s.fx|RIGHT_CAM_%s.fx", name, name)))
            continue;
        smrf_calib_mode_t *mode = add_mode(calibration);
        mode->raw = mode->fit_view = true;
        mode->rig.width = resolutions[i].width;
        mode->rig.height = resolutions[i].height;
        read_zed_lens(&mode->rig.lens[0], entries, NAME("LEFT_CAM_%s", name));
        read_zed_lens(&mode->rig.lens[1], entries, NAME("RIGHT_CAM_%s", name));

        double turn[3], rotation[9], translation[3];
        turn[0] = smrf_entries_number(entries, NAME("STEREO.RX_%s", name));
        turn[1] = smrf_entries_number(entries, NAME("STEREO.CV_%s", name));
        turn[2] = smrf_entries_number(entries, NAME("STEREO.RZ_%s", name));
        translation[0] = -smrf_entries_number(entries, "STEREO.Baseline");
        translation[1] = smrf_entries_number_or(entries, NAME("STEREO.TY_%s|STEREO.TY", name), 0);
        translation[2] = smrf_entries_number_or(entries, NAME("STEREO.TZ_%s|STEREO.TZ", name), 0);
        smrf_rotation_from_vector(rotation, turn);
        smrf_rig_of_pose(&mode->rig, entries, rotation, translation);
    }
    if (calibration->mode_count == 0)
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib has no section such as [LEFT_CAM_HD] for a known ZED resolution");
}

static const struct {
    const char *name;
    const char *marks; /* any of these entries shows the format; the first format shown is taken */
    void (*read)(smrf_calibration_t *calibration, smrf_entries_t *entries);
    smrf_baseline_unit_t unit;
} formats[] = {
    {"KITTI", "P_rect_00|P_rect_02|P_rect_03|K_00", read_kitti_raw, SMRF_BASELINE_USUALLY_M},
    {"KITTI", "P0|P3", read_kitti_object, SMRF_BASELINE_USUALLY_M},
    {"Middlebury", "cam0", read_middlebury, SMRF_BASELINE_USUALLY_MM},
    {"Cityscapes", "intrinsic.fx|extrinsic.baseline", read_cityscapes, SMRF_BASELINE_USUALLY_M},
    {"ROS", ROS_PROJECTION, read_ros, SMRF_BASELINE_USUALLY_M},
    {"ZED", "STEREO.Baseline|LEFT_CAM_HD.fx|LEFT_CAM_FHD.fx", read_zed, SMRF_BASELINE_USUALLY_MM},
    {"camera object", "fx|camera.fx", read_camera_object, SMRF_BASELINE_STATED_M},
    {"OpenCV", OPENCV_LEFT_MATRIX "|P1|T", read_opencv, SMRF_BASELINE_UNSTATED},
    {"bare projections", "row1", read_bare_rows, SMRF_BASELINE_UNSTATED},
};

static int format_of_file(smrf_entries_t *entries, int file)
{
    entries->scope = file;
    for (int i = 0; i < SMRF_COUNT(formats); i++)
        if (smrf_entries_find(entries, formats[i].marks))
            return i;
    smrf_entries_fail(entries, "unknown_calibration",
                      "calib file %d is in no known format: KITTI (calib_cam_to_cam.txt, or P0 to "
                      "P3), Middlebury, Cityscapes, ROS, OpenCV (M1, D1, M2, D2, R, T), ZED, or a "
                      "camera object; or send fx, fy, cx, cy and baseline_m",
                      file + 1);
    return 0;
}

smrf_baseline_unit_t smrf_read_format(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    const int format = format_of_file(entries, 0);
    const int other = format_of_file(entries, entries->file_count - 1);
    if (other != format)
        smrf_entries_fail(entries, "bad_calibration",
                          "the two calib files do not belong together: one is %s and the other %s",
                          formats[format].name, formats[other].name);
    entries->scope = SMRF_ANY_FILE;
    if (entries->status == SMRF_OK)
        formats[format].read(calibration, entries);
    return formats[format].unit;
}
