/* Taking an annotator's corrections from one frame to the next. */
#ifndef SMRF_SEQUENCE_CARRY_H
#define SMRF_SEQUENCE_CARRY_H

#include "core/base/arena.h"

/* Marks are labels for some pixels of the left image as it was sent, and SMRF_NO_LABEL elsewhere.
 * Moves those of the previous frame to a frame that follows it, whose result has its segments.
 * rectifier is the one that was applied, or NULL. False when scratch memory runs out. */
bool smrf_carry_marks(smrf_map_u8_t marks, smrf_arena_t *scratch, const smrf_result_t *result,
                      const smrf_rectifier_t *rectifier, smrf_map_u8_t previous);

#endif
