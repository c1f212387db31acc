/* Reading back what smrf_calibration_store wrote. */
#ifndef SMRF_CALIB_STORED_H
#define SMRF_CALIB_STORED_H

#include "proto/calib/calibration.h"

/* Checks the form alone, not the numbers. The caller releases the calibration either way. */
smrf_status_t smrf_stored_read(smrf_calibration_t *calibration, smrf_error_t *error, json_t *root);

#endif
