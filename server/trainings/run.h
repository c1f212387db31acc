/* One training, from finding its frames to serving its model. */
#ifndef SMRF_SERVER_TRAININGS_RUN_H
#define SMRF_SERVER_TRAININGS_RUN_H

#include "server/server.h"
#include "server/trainings/records.h"

/* Does what the running training's record asks for, on threads of its own, and stores the outcome
 * in the record. SMRF_STALE where a job changed under it, and SMRF_BUSY where the bucket is away:
 * it may then be run again. */
smrf_status_t smrf_training_run(smrf_error_t *error, smrf_server_t *server,
                                smrf_training_records_t *records, const json_t *record);

/* Where a record's comparisons have the one against this version; their number if nowhere. */
size_t smrf_comparison_index(const json_t *comparisons, const char *version);

#endif
