/* What hints say about the segments that they do not touch. */
#ifndef SMRF_REFINE_SPREAD_H
#define SMRF_REFINE_SPREAD_H

#include "core/frame.h"
#include "core/refine/marks.h"

/* The likeness belongs to the arena. False when memory runs out. */
bool smrf_likeness_make(smrf_likeness_t *likeness, smrf_arena_t *arena, const smrf_frame_t *frame,
                        const smrf_result_t *result);

/* The evidence for each class of each segment, in the units of the node energies. It belongs to the
 * arena; NULL when memory runs out. */
float *smrf_spread(smrf_arena_t *arena, const smrf_snapshot_t *snapshot, const smrf_marks_t *marks);

#endif
