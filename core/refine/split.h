/* Makes a result's segments and beliefs agree with labels that have been edited. */
#ifndef SMRF_REFINE_SPLIT_H
#define SMRF_REFINE_SPLIT_H

#include "core/refine/snapshot.h"

/* The result is the snapshot's, but for its labels. Sets its segments, planes, beliefs, segment
 * labels and uncertainty, from the context's kept arena. */
smrf_status_t smrf_split_segments(smrf_result_t *result, smrf_error_t *error,
                                  smrf_context_t *context, const smrf_snapshot_t *snapshot);

#endif
