/* Taking hints back out of labels that were saved. */
#ifndef SMRF_REFINE_UNDO_H
#define SMRF_REFINE_UNDO_H

#include "core/refine/snapshot.h"

/* Writes the saved labels without what the hints that are not kept did; kept has a flag for each
 * saved hint. Memory comes from the context's scratch arena. */
smrf_status_t smrf_undo(smrf_map_u8_t labels, smrf_error_t *error, smrf_context_t *context,
                        const smrf_snapshot_t *snapshot, const smrf_saved_labels_t *saved,
                        const bool *kept);

#endif
