/* Makes every hint hold at its own pixels, by splitting the segments whose label breaks one. */
#ifndef SMRF_REFINE_SPLIT_H
#define SMRF_REFINE_SPLIT_H

#include "core/refine/marks.h"

/* Given the beliefs of the snapshot's segments, sets the result's segments, planes, beliefs, labels
 * and uncertainty, from the context's kept arena. It may mark more pixels. */
smrf_status_t smrf_split_segments(smrf_result_t *result, smrf_error_t *error,
                                  smrf_context_t *context, smrf_marks_t *marks,
                                  const smrf_snapshot_t *snapshot, const float *beliefs);

#endif
