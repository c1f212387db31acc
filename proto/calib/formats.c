/* Telling the format from the entries. */
#include "proto/calib/formats.h"

#include "core/base/numbers.h"

#include <string.h>

typedef struct {
    const char *name;
    smrf_format_fn *read;
    const char *marks; /* any of these entries shows the format */
    bool (*shown)(smrf_entries_t *entries);
    bool other_cameras; /* a file may describe more than the pair, so the reader looks for strays */
} format_t;

/* The first format that a file shows is taken. */
static const format_t formats[] = {
    {"KITTI", smrf_read_kitti_raw, "P_rect_00|P_rect_02|P_rect_03|K_00", .other_cameras = true},
    {"Kalibr", smrf_read_kalibr, "cam0.resolution|cam1.T_cn_cnm1|cam1.T_cam_imu|cam1.T_imu_cam",
     .other_cameras = true},
    {"EuRoC", smrf_read_euroc, .marks = "T_BS"},
    {"OAK", smrf_read_oak, "stereoRectificationData.leftCameraSocket|cameraData.1.width",
     .other_cameras = true},
    {"RealSense", smrf_read_realsense_table, .marks = "rectified.0.fx|rectified.1.fx"},
    {"RealSense", smrf_read_realsense_report, "imager1.0.fx|imagers.translation",
     .other_cameras = true},
    {"ZED", smrf_read_zed, .shown = smrf_has_zed_section, .other_cameras = true},
    {"ROS", smrf_read_ros, .marks = "projection_matrix|P"},
    {"OpenCV", smrf_read_opencv, .shown = smrf_has_opencv_lens},
    {"KITTI", smrf_read_kitti_object, .marks = "P0|P3"},
    {"Middlebury", smrf_read_middlebury, .marks = "cam0"},
    {"Cityscapes", smrf_read_cityscapes, .marks = "intrinsic.fx|extrinsic.baseline"},
    {"a camera object", smrf_read_camera_object, .marks = "fx|camera.fx"},
    {"OpenCV", smrf_read_opencv, .shown = smrf_has_opencv_entry},
    {"bare projections", smrf_read_bare_rows, .marks = "row1"},
};

static void fail_unknown(smrf_entries_t *entries, int file)
{
    for (int i = 0; i < entries->count; i++)
        if (entries->items[i].file == file && strcmp(entries->items[i].word, SMRF_PICKLED) == 0)
            smrf_entries_fail(entries, "unknown_calibration",
                              "calib is a NumPy file of pickled objects, which is not read because "
                              "loading one runs code; " SMRF_NUMPY_CURE);
    smrf_entries_fail(entries, "unknown_calibration",
                      "calib file %d is in no known format: OpenCV (K1, D1, K2, D2, R, T, as text "
                      "or NumPy arrays), ROS, Kalibr, EuRoC, ZED, OAK, RealSense, KITTI, "
                      "Middlebury, Cityscapes, or a camera object; or send fx, fy, cx, cy and "
                      "baseline_m",
                      file + 1);
}

static const format_t *format_of_file(smrf_entries_t *entries, int file)
{
    entries->scope = file;
    for (const format_t *format = formats; format < formats + SMRF_COUNT(formats); format++)
        if (format->marks ? smrf_entries_find(entries, format->marks) != NULL
                          : format->shown(entries))
            return format;
    fail_unknown(entries, file);
    return formats;
}

smrf_baseline_unit_t smrf_read_format(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    const format_t *format = format_of_file(entries, 0);
    for (int file = 1; file < entries->file_count; file++) {
        const format_t *other = format_of_file(entries, file);
        if (other->read != format->read)
            smrf_entries_fail(entries, "bad_calibration",
                              "the calib files do not belong together: one is %s and another %s",
                              format->name, other->name);
    }
    if (entries->status != SMRF_OK)
        return smrf_usually(0);
    entries->scope = SMRF_ANY_FILE;
    const smrf_baseline_unit_t unit = format->read(calibration, entries);
    if (!format->other_cameras)
        smrf_entries_refuse_strays(entries, "");
    return unit;
}
