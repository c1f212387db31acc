/* The files of the public data sets, and our own camera object. */
#include "proto/calib/formats.h"
#include "proto/calib/matrices.h"

#include <string.h>

static void read_projections(smrf_rig_t *rig, smrf_entries_t *entries, const char *left,
                             const char *right)
{
    double p[2][12];
    smrf_read_projection(p[0], entries, left);
    smrf_read_projection(p[1], entries, right);
    smrf_rig_of_projections(rig, entries, p[0], p[1]);
}

/* The colour cameras, 2 and 3, where the file has them; else the grey ones. The raw recordings have
 * a size of their own, and so are a second mode. */
smrf_baseline_unit_t smrf_read_kitti_raw(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    const int first = smrf_entries_find(entries, "P_rect_02|P_rect_03|K_02") ? 2 : 0;
    smrf_rig_t *rectified = &smrf_add_mode(calibration)->rig;
    read_projections(rectified, entries, SMRF_KEY("P_rect_0%d", first),
                     SMRF_KEY("P_rect_0%d", first + 1));
    smrf_read_size(rectified, entries, SMRF_KEY("S_rect_0%d", first));
    if (!rectified->width || !smrf_entries_find(entries, SMRF_KEY("K_0%d", first)) ||
        !smrf_entries_find(entries, SMRF_KEY("S_0%d", first)))
        return smrf_usually(1);

    smrf_calib_mode_t *mode = smrf_add_mode(calibration);
    mode->raw = true;
    mode->rig.camera = rectified->camera;
    mode->rig.layout = rectified->layout;
    smrf_read_size(&mode->rig, entries, SMRF_KEY("S_0%d", first));
    for (int side = 0; side < 2; side++) {
        smrf_lens_t *lens = &mode->rig.lens[side];
        smrf_read_intrinsics(lens, entries, SMRF_KEY("K_0%d", first + side));
        smrf_read_distortion(lens, entries, SMRF_KEY("D_0%d", first + side));
        smrf_read_rotation(lens->rotation, entries, SMRF_KEY("R_rect_0%d", first + side));
    }
    return smrf_usually(1);
}

smrf_baseline_unit_t smrf_read_kitti_object(smrf_calibration_t *calibration,
                                            smrf_entries_t *entries)
{
    const int first = smrf_entries_find(entries, "P2|P3") ? 2 : 0;
    smrf_rig_t *rig = &smrf_add_mode(calibration)->rig;
    read_projections(rig, entries, SMRF_KEY("P%d", first), SMRF_KEY("P%d", first + 1));
    smrf_read_size(rig, entries, "");
    return smrf_usually(1);
}

/* KITTI's projections without their keys: two rows, or four of which the last two are in colour. */
smrf_baseline_unit_t smrf_read_bare_rows(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    const int first = smrf_entries_find(entries, "row2") ? 2 : 0;
    smrf_rig_t *rig = &smrf_add_mode(calibration)->rig;
    read_projections(rig, entries, SMRF_KEY("row%d", first), SMRF_KEY("row%d", first + 1));
    smrf_read_size(rig, entries, "");
    return smrf_usually(0);
}

smrf_baseline_unit_t smrf_read_middlebury(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    double p[2][12];
    for (int side = 0; side < 2; side++) {
        smrf_lens_t k;
        smrf_read_intrinsics(&k, entries, side ? "cam1" : "cam0");
        memcpy(p[side], (double[12]){k.fx, k.skew * k.fx, k.cx, 0, 0, k.fy, k.cy, 0, 0, 0, 1, 0},
               sizeof p[side]);
    }
    smrf_rig_t *rig = &smrf_add_mode(calibration)->rig;
    smrf_rig_of_projections(rig, entries, p[0], p[1]);
    rig->camera.baseline_m = smrf_entries_number(entries, "baseline");
    rig->camera.doffs = smrf_entries_number_or(entries, "doffs", rig->camera.doffs);
    smrf_read_size(rig, entries, "");
    return smrf_usually(0.001);
}

smrf_baseline_unit_t smrf_read_cityscapes(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    smrf_rig_t *rig = &smrf_add_mode(calibration)->rig;
    rig->camera.fx = smrf_entries_number(entries, "intrinsic.fx");
    rig->camera.fy = smrf_entries_number(entries, "intrinsic.fy");
    rig->camera.cx = smrf_entries_number(entries, "intrinsic.u0");
    rig->camera.cy = smrf_entries_number(entries, "intrinsic.v0");
    rig->camera.baseline_m = smrf_entries_number(entries, "extrinsic.baseline");
    smrf_read_size(rig, entries, "");
    return smrf_usually(1);
}

/* Our `camera` object, alone or inside a result. */
smrf_baseline_unit_t smrf_read_camera_object(smrf_calibration_t *calibration,
                                             smrf_entries_t *entries)
{
    smrf_calib_mode_t *mode = smrf_add_mode(calibration);
    smrf_camera_t *camera = &mode->rig.camera;
    camera->fx = smrf_entries_number(entries, "fx|camera.fx");
    camera->fy = smrf_entries_number_or(entries, "fy|camera.fy", camera->fx);
    camera->cx = smrf_entries_number(entries, "cx|camera.cx");
    camera->cy = smrf_entries_number(entries, "cy|camera.cy");
    camera->baseline_m = smrf_entries_number_or(entries, "baseline_m|camera.baseline_m", 0);
    camera->doffs = smrf_entries_number_or(entries, "doffs|camera.doffs", 0);
    smrf_read_size(&mode->rig, entries, "");
    mode->any_size = mode->rig.width == 0;
    return (smrf_baseline_unit_t){1, true};
}
