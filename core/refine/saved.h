/* Going on from labels that were saved. */
#ifndef SMRF_REFINE_SAVED_H
#define SMRF_REFINE_SAVED_H

#include "core/refine/snapshot.h"

/* Writes the saved labels, less the saved hints that the list leaves out, with its new hints
 * applied. The hints must be valid. Memory comes from the context's scratch arena. */
smrf_status_t smrf_resume(smrf_map_u8_t labels, smrf_error_t *error, smrf_context_t *context,
                          const smrf_snapshot_t *snapshot, const smrf_saved_labels_t *saved,
                          const smrf_hint_t *hints, int count);

#endif
