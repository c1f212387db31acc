#ifndef SMRF_DEPTH_MATCH_BOUNDS_H
#define SMRF_DEPTH_MATCH_BOUNDS_H

#include "core/depth/match/sgm.h"

/* Sets the bounds of a large pair's input, in the context's kept arena; a small one gets none. It
 * uses less scratch memory than matching the input does. False when memory runs out. */
bool smrf_find_bounds(smrf_sgm_input_t *input, smrf_context_t *context);

#endif
