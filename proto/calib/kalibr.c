/* Kalibr's camchain, and EuRoC's sensor.yaml, which describes one camera in nearly the same words.
 * T_a_b takes a point from frame b to frame a. */
#include "proto/calib/formats.h"
#include "proto/calib/matrices.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#define MAX_CAMERAS 16

/* prefix is "cam0." or the like, or empty. */
static void read_camera(smrf_lens_t *lens, smrf_rig_t *size, smrf_entries_t *entries,
                        const char *prefix)
{
    const smrf_entry_t *model = smrf_entries_find(entries, SMRF_KEY("%scamera_model", prefix));
    if (model && strcasecmp(model->word, "pinhole") != 0)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's %s is \"%s\", and only pinhole is read; calibrate with Kalibr's "
                          "pinhole-radtan, or for a fisheye pinhole-equi",
                          model->name, model->word);
    double k[4];
    smrf_entries_numbers(k, entries, SMRF_KEY("%sintrinsics", prefix), 4);
    *lens = (smrf_lens_t){.fx = k[0], .fy = k[1], .cx = k[2], .cy = k[3]};
    if (!smrf_read_lens_model(lens, entries, SMRF_KEY("%sdistortion_model", prefix)))
        smrf_entries_fail(entries, "calibration_incomplete", "calib has no %sdistortion_model",
                          prefix);
    smrf_read_distortion(lens, entries,
                         SMRF_KEY("%sdistortion_coeffs|%sdistortion_coefficients", prefix, prefix));
    smrf_read_size(size, entries, SMRF_KEY("%sresolution", prefix));
}

/* Neither format says which camera is the left one, but the pose does. */
static void add_rig(smrf_calibration_t *calibration, smrf_entries_t *entries,
                    const smrf_lens_t lenses[2], const smrf_rig_t sizes[2], smrf_pose_t pose)
{
    const bool swap = pose.translation[0] > fabs(pose.translation[1]);
    smrf_calib_mode_t *mode = smrf_add_mode(calibration);
    mode->raw = mode->fit_view = true;
    mode->rig.lens[0] = lenses[swap];
    mode->rig.lens[1] = lenses[!swap];
    smrf_join_sizes(&mode->rig, entries, sizes);
    pose = swap ? smrf_pose_inverse(pose) : pose;
    smrf_rig_of_pose(&mode->rig, entries, pose.rotation, pose.translation);
}

/* From the camera's frame to the IMU's. */
static smrf_pose_t read_mounting(smrf_entries_t *entries, int camera)
{
    const char *to_imu = SMRF_KEY("cam%d.T_imu_cam", camera);
    const char *from_imu = SMRF_KEY("cam%d.T_cam_imu", camera);
    if (smrf_entries_find(entries, to_imu))
        return smrf_read_pose(entries, to_imu);
    if (!smrf_entries_find(entries, from_imu))
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib does not say where its cameras are: the second needs T_cn_cnm1, "
                          "or both need T_cam_imu or T_imu_cam");
    return smrf_pose_inverse(smrf_read_pose(entries, from_imu));
}

smrf_baseline_unit_t smrf_read_kalibr(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    int cameras[MAX_CAMERAS] = {0}, count = 0;
    for (int i = 0; i < MAX_CAMERAS; i++)
        if (smrf_entries_find(entries, SMRF_KEY("cam%d.intrinsics|cam%d.resolution", i, i)))
            cameras[count++] = i;
    if (count < 2)
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib is a Kalibr camchain of one camera; calibrate the two together");
    if (count > 2)
        snprintf(calibration->warning, sizeof calibration->warning,
                 "the camchain has %d cameras, of which cam%d and cam%d were taken as the pair; "
                 "remove the others from the file to choose",
                 count, cameras[0], cameras[1]);

    smrf_lens_t lenses[2];
    smrf_rig_t sizes[2] = {{0}};
    for (int i = 0; i < 2; i++) {
        read_camera(&lenses[i], &sizes[i], entries, SMRF_KEY("cam%d.", cameras[i]));
        smrf_entries_refuse_strays(entries, SMRF_KEY("cam%d", cameras[i]));
    }
    const char *step = SMRF_KEY("cam%d.T_cn_cnm1", cameras[1]);
    const smrf_pose_t pose = cameras[1] == cameras[0] + 1 && smrf_entries_find(entries, step)
                                 ? smrf_read_pose(entries, step)
                                 : smrf_pose_between(read_mounting(entries, cameras[0]),
                                                     read_mounting(entries, cameras[1]));
    add_rig(calibration, entries, lenses, sizes, pose);
    return smrf_usually(1);
}

smrf_baseline_unit_t smrf_read_euroc(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    if (entries->file_count != 2) {
        smrf_entries_fail(entries, "calibration_incomplete",
                          "a sensor.yaml describes one camera; send those of cam0 and cam1, each "
                          "as a calib");
        return smrf_usually(1);
    }
    smrf_lens_t lenses[2];
    smrf_rig_t sizes[2] = {{0}};
    smrf_pose_t to_body[2];
    for (int i = 0; i < 2; i++) {
        entries->scope = i;
        read_camera(&lenses[i], &sizes[i], entries, "");
        to_body[i] = smrf_read_pose(entries, "T_BS");
    }
    add_rig(calibration, entries, lenses, sizes, smrf_pose_between(to_body[0], to_body[1]));
    return smrf_usually(1);
}
