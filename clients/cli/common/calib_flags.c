#include "clients/cli/common/calib_flags.h"

#define PATH(index) SMRF_FIELD_TEXT, offsetof(smrf_calib_flags_t, paths[index]), .max = PATH_MAX - 1

_Static_assert(SMRF_CALIB_MAX_FILES == 10, "the table has a row for each file");

const smrf_field_t smrf_calib_flags[] = {
    {"calib", PATH(0),
     .help = "A calibration file, in place of a folder's own; repeat the flag for each of several"},
    {"calib2", PATH(1)},
    {"calib3", PATH(2)},
    {"calib4", PATH(3)},
    {"calib5", PATH(4)},
    {"calib6", PATH(5)},
    {"calib7", PATH(6)},
    {"calib8", PATH(7)},
    {"calib9", PATH(8)},
    {"calib10", PATH(9)},
    {0},
};
