/* The data folder as a whole. */
#ifndef SMRF_HOST_DATA_DIR_H
#define SMRF_HOST_DATA_DIR_H

#include "core/base/error.h"

/* Makes this process the folder's only owner until it closes *lock, which is -1 on failure, and
 * removes what killed writers have left there. SMRF_CONFLICT where it has another owner. */
smrf_status_t smrf_data_dir_claim(int *lock, smrf_error_t *error, const char *data_dir);

#endif
