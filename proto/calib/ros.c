/* ROS: two camera_info files, or the message of that name as rostopic and ros2 topic print it. */
#include "proto/calib/formats.h"
#include "proto/calib/matrices.h"

#include <math.h>
#include <string.h>

#define PROJECTION "projection_matrix|P"

/* Which of the two files is the left camera's. It has no Tx, or else the larger one. */
static int find_left_file(smrf_entries_t *entries)
{
    double p[2][12];
    for (entries->scope = 0; entries->scope < 2; entries->scope++)
        smrf_read_projection(p[entries->scope], entries, PROJECTION);
    if (p[0][3] != p[1][3])
        return p[1][3] == 0 || (p[0][3] != 0 && p[1][3] > p[0][3]);
    if (p[0][7] != p[1][7])
        return p[1][7] == 0;
    entries->scope = 0;
    const smrf_entry_t *name = smrf_entries_find(entries, "camera_name|header.frame_id");
    return name && strcasestr(name->word, "right");
}

/* The matrices describe the whole sensor. The pictures are its region of interest, with so many
 * pixels binned into one; zeros stand for all of it, and for no binning. */
static void apply_readout(smrf_rig_t *size, smrf_lens_t *lens, double projection[12],
                          smrf_entries_t *entries)
{
    static const char *const keys[2][3] = {{"roi.x_offset", "roi.width", "binning_x"},
                                           {"roi.y_offset", "roi.height", "binning_y"}};
    int *const lengths[2] = {&size->width, &size->height};
    double *const focals[2] = {&lens->fx, &lens->fy}, *const centres[2] = {&lens->cx, &lens->cy};
    for (ptrdiff_t axis = 0; axis < 2; axis++) {
        const double offset = smrf_entries_number_or(entries, keys[axis][0], 0);
        const double length = smrf_entries_number_or(entries, keys[axis][1], 0);
        const double binning = fmax(smrf_entries_number_or(entries, keys[axis][2], 0), 1);
        const double kept = length != 0 ? length : *lengths[axis] - offset;
        if (offset == 0 && length == 0 && binning == 1)
            continue;
        if (offset < 0 || kept < binning || offset + kept > *lengths[axis]) {
            smrf_entries_fail(entries, "bad_calibration",
                              "calib's %s, %s and %s are %g, %g and %g, which do not fit in the "
                              "%d pixels that it states",
                              keys[axis][0], keys[axis][1], keys[axis][2], offset, length, binning,
                              *lengths[axis]);
            return;
        }
        /* A binned pixel's centre is the middle of those that it joins. */
        const double shift = offset + (binning - 1) / 2;
        *lengths[axis] = (int)(kept / binning);
        *focals[axis] /= binning;
        *centres[axis] = (*centres[axis] - shift) / binning;
        for (int i = 0; i < 4; i++)
            projection[4 * axis + i] =
                (projection[4 * axis + i] - shift * projection[8 + i]) / binning;
    }
}

smrf_baseline_unit_t smrf_read_ros(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    if (entries->file_count != 2) {
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib describes %s; send left.yaml and right.yaml, each as a calib",
                          entries->file_count == 1 ? "one ROS camera" : "over two ROS cameras");
        return smrf_usually(1);
    }
    const int left_file = find_left_file(entries);
    smrf_calib_mode_t *mode = smrf_add_mode(calibration);
    smrf_rig_t sizes[2] = {{0}};
    double p[2][12];
    mode->raw = mode->model_unstated = true;
    for (int side = 0; side < 2; side++) {
        smrf_lens_t *lens = &mode->rig.lens[side];
        entries->scope = left_file ^ side;
        const bool stated = smrf_read_lens_model(lens, entries, "distortion_model");
        smrf_read_intrinsics(lens, entries, "camera_matrix|K");
        const int terms = smrf_read_distortion(lens, entries, "distortion_coefficients|D");
        mode->model_unstated &= !stated && terms == 4;
        smrf_read_rotation(lens->rotation, entries, "rectification_matrix|R");
        smrf_read_projection(p[side], entries, PROJECTION);
        smrf_read_size(&sizes[side], entries, "");
        apply_readout(&sizes[side], lens, p[side], entries);
    }
    smrf_join_sizes(&mode->rig, entries, sizes);
    smrf_rig_of_projections(&mode->rig, entries, p[0], p[1]);
    return smrf_usually(1);
}
