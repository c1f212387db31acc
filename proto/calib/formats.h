/* What each tool's entries mean. */
#ifndef SMRF_CALIB_FORMATS_H
#define SMRF_CALIB_FORMATS_H

#include "proto/calib/calibration.h"
#include "proto/calib/syntax/entries.h"

/* What a file says of its baseline's unit. */
typedef struct {
    double metres; /* in one unit; 0 where the format has no usual unit */
    bool stated;   /* by the file itself, and not only usual for its format */
} smrf_baseline_unit_t;

/* Fills in the modes, with baselines still in the file's unit, and returns that unit. A failure is
 * left in the entries. */
typedef smrf_baseline_unit_t smrf_format_fn(smrf_calibration_t *calibration,
                                            smrf_entries_t *entries);

/* Recognises the format, and calls one of the readers below. */
smrf_format_fn smrf_read_format;

smrf_format_fn smrf_read_kitti_raw, smrf_read_kitti_object, smrf_read_bare_rows,
    smrf_read_middlebury, smrf_read_cityscapes, smrf_read_camera_object; /* datasets.c */
smrf_format_fn smrf_read_kalibr, smrf_read_euroc;                        /* kalibr.c */
smrf_format_fn smrf_read_realsense_table, smrf_read_realsense_report;    /* realsense.c */
smrf_format_fn smrf_read_ros, smrf_read_opencv, smrf_read_zed, smrf_read_oak;

/* Whether the entries in scope show the format, where no fixed names do. */
bool smrf_has_opencv_lens(smrf_entries_t *entries);
bool smrf_has_opencv_entry(smrf_entries_t *entries);
bool smrf_has_zed_section(smrf_entries_t *entries);

/* The caller sees to it that there is room. */
static inline smrf_calib_mode_t *smrf_add_mode(smrf_calibration_t *calibration)
{
    return &calibration->modes[calibration->mode_count++];
}

static inline smrf_baseline_unit_t smrf_usually(double metres)
{
    return (smrf_baseline_unit_t){metres, false};
}

#endif
