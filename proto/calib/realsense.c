/* RealSense: the calibration table that the Viewer saves as JSON, and the report of
 * `rs-enumerate-devices -c`. Both list every size that the camera streams. */
#include "proto/calib/formats.h"
#include "proto/calib/matrices.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static bool has_size(const smrf_calibration_t *calibration, const smrf_rig_t *size)
{
    for (int i = 0; i < calibration->mode_count; i++)
        if (calibration->modes[i].rig.width == size->width &&
            calibration->modes[i].rig.height == size->height)
            return true;
    return false;
}

static void require_a_mode(const smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    if (calibration->mode_count == 0)
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib is a RealSense calibration with no size at which both infrared "
                          "imagers are described; over USB 2 the second is not offered");
}

/* The infrared streams are rectified in the camera. The table's unused rows have zeros. */
smrf_baseline_unit_t smrf_read_realsense_table(smrf_calibration_t *calibration,
                                               smrf_entries_t *entries)
{
    for (int i = 0; i < SMRF_CALIB_MAX_MODES; i++) {
        const char *row = SMRF_KEY("rectified.%d", i), *width = SMRF_KEY("%s.width", row);
        if (smrf_entries_number_or(entries, SMRF_KEY("%s.fx", row), 0) == 0 ||
            smrf_entries_number(entries, width) == 0)
            continue;
        smrf_rig_t rig = {0};
        smrf_lens_t view;
        smrf_read_focal_and_centre(&view, entries, row, "ppx", "ppy");
        smrf_read_sides(&rig, entries, width, SMRF_KEY("%s.height", row));
        const double baseline = fabs(smrf_entries_number(entries, "baseline"));
        rig.camera = (smrf_camera_t){view.fx, view.fy, view.cx, view.cy, baseline, 0};
        if (!has_size(calibration, &rig))
            smrf_add_mode(calibration)->rig = rig;
    }
    require_a_mode(calibration, entries);
    return smrf_usually(0.001);
}

/* The models are "None", "Brown Conrady", "Kannala Brandt4" and some that OpenCV's cannot express,
 * which are harmless while their terms are zeros. */
static void read_lens(smrf_lens_t *lens, smrf_entries_t *entries, const char *block)
{
    smrf_read_focal_and_centre(lens, entries, block, "ppx", "ppy");
    const smrf_entry_t *entry = smrf_entries_find(entries, SMRF_KEY("%s.distortion", block));
    const char *model = entry ? entry->word : "";
    lens->model = strcasecmp(model, "Kannala") == 0 ? SMRF_LENS_EQUIDISTANT : SMRF_LENS_PINHOLE;
    smrf_read_distortion(lens, entries, SMRF_KEY("%s.coeffs", block));
    for (int i = 0; i < SMRF_DISTORTION_TERMS; i++)
        if (lens->distortion[i] != 0 && lens->model == SMRF_LENS_PINHOLE &&
            strcasecmp(model, "Brown") != 0)
            smrf_entries_fail(entries, "bad_calibration",
                              "calib's distortion model starts \"%s\"; of RealSense's models, "
                              "Brown Conrady and Kannala Brandt4 are read",
                              model);
}

/* Names the imager's nth block and reads its size. False where it has no such block. */
static bool find_block(char block[SMRF_ENTRY_NAME], smrf_rig_t *size, smrf_entries_t *entries,
                       int imager, int nth)
{
    smrf_format_key(block, "imager%d.%d", imager, nth);
    *size = (smrf_rig_t){0};
    smrf_read_sides(size, entries, SMRF_KEY("%s.width", block), SMRF_KEY("%s.height", block));
    return size->width > 0;
}

smrf_baseline_unit_t smrf_read_realsense_report(smrf_calibration_t *calibration,
                                                smrf_entries_t *entries)
{
    if (!smrf_entries_find(entries, "imagers.translation"))
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib has no Extrinsic from \"Infrared 1\" To \"Infrared 2\"; send all "
                          "that rs-enumerate-devices -c prints for one camera on USB 3");
    smrf_pose_t pose;
    smrf_read_rotation(pose.rotation, entries, "imagers.rotation");
    smrf_entries_numbers(pose.translation, entries, "imagers.translation", 3);
    for (int i = 0; i < SMRF_CALIB_MAX_MODES; i++) {
        char blocks[2][SMRF_ENTRY_NAME];
        smrf_rig_t rig, other;
        if (!find_block(blocks[0], &rig, entries, 1, i))
            continue;
        for (int k = 0; k < SMRF_CALIB_MAX_MODES && !has_size(calibration, &rig); k++) {
            if (!find_block(blocks[1], &other, entries, 2, k) || other.width != rig.width ||
                other.height != rig.height)
                continue;
            read_lens(&rig.lens[0], entries, blocks[0]);
            read_lens(&rig.lens[1], entries, blocks[1]);
            smrf_rig_of_pose(&rig, entries, pose.rotation, pose.translation);
            *smrf_add_mode(calibration) =
                (smrf_calib_mode_t){.rig = rig, .raw = true, .fit_view = true};
        }
    }
    require_a_mode(calibration, entries);
    return smrf_usually(1);
}
