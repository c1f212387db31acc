/* What hints say about the segments that they do not touch. */
#ifndef SMRF_REFINE_SPREAD_H
#define SMRF_REFINE_SPREAD_H

#include "core/refine/marks.h"

/* Writes the energies of the snapshot's MRF as the hints change them. Memory comes from the scratch
 * arena; false when that runs out. */
bool smrf_spread(float *node_energy, float *edge_energy, smrf_context_t *context,
                 const smrf_snapshot_t *snapshot, const smrf_marks_t *marks);

#endif
