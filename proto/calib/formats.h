/* What each tool's entries mean. */
#ifndef SMRF_CALIB_FORMATS_H
#define SMRF_CALIB_FORMATS_H

#include "proto/calib/calibration.h"
#include "proto/calib/entries.h"

/* What a format says of its baseline. */
typedef enum {
    SMRF_BASELINE_UNSTATED,
    SMRF_BASELINE_USUALLY_M,
    SMRF_BASELINE_USUALLY_MM,
    SMRF_BASELINE_STATED_M,
} smrf_baseline_unit_t;

/* Recognises the format and fills in the modes, with baselines still in the file's unit. */
smrf_baseline_unit_t smrf_read_format(smrf_calibration_t *calibration, smrf_entries_t *entries);

#endif
