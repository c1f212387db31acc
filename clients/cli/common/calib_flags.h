/* --calib, which may be given once for each file of a calibration. */
#ifndef SMRF_CLIENTS_CLI_COMMON_CALIB_FLAGS_H
#define SMRF_CLIENTS_CLI_COMMON_CALIB_FLAGS_H

#include "proto/api/fields.h"
#include "proto/calib/calibration.h"

#include <limits.h>

typedef struct {
    char paths[SMRF_CALIB_MAX_FILES][PATH_MAX]; /* empty past the last */
} smrf_calib_flags_t;

extern const smrf_field_t smrf_calib_flags[];

#endif
