#ifndef SMRF_DEPTH_MATCH_CHECKS_H
#define SMRF_DEPTH_MATCH_CHECKS_H

#include "core/depth/match/sgm.h"
#include "core/frame/frame.h"

/* Makes the maps of matches in the arena. False when memory runs out. */
bool smrf_matches_create(smrf_matches_t *matches, smrf_arena_t *arena, int width, int height);

/* Fills matches from the matcher's winners that the right view agrees with and, where min_cells is
 * above 1, that belong to a surface of that size. False when memory runs out. */
bool smrf_match_and_check(smrf_matches_t *matches, smrf_context_t *context,
                          const smrf_sgm_input_t *input, int min_cells);

#endif
