#ifndef SMRF_STEREO_CHECKS_H
#define SMRF_STEREO_CHECKS_H

#include "core/frame.h"
#include "core/stereo/sgm.h"

/* Fills matches, whose maps have the winners' size, with the winners that the right view agrees
 * with and that belong to a surface of at least min_cells. False when memory runs out. */
bool smrf_check_winners(smrf_matches_t *matches, smrf_context_t *context,
                        const smrf_winners_t *winners, int min_cells);

#endif
