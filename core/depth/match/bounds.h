#ifndef SMRF_DEPTH_MATCH_BOUNDS_H
#define SMRF_DEPTH_MATCH_BOUNDS_H

#include "core/depth/match/sgm.h"
#include "core/frame/frame.h"

/* The matches of a small copy of the pair. */
typedef struct {
    smrf_matches_t matches;
    int scale; /* how many times smaller it is; 0 for no copy */
    int shift; /* as in smrf_sgm_input_t, in the copy's pixels */
} smrf_coarse_t;

/* Sets the input's bounds, in the context's kept arena, from the coarse matches if they will do.
 * Else a large pair is matched at half size, and a small one gets no bounds. It uses less scratch
 * memory than matching the input does. False when memory runs out. */
bool smrf_find_bounds(smrf_sgm_input_t *input, smrf_context_t *context,
                      const smrf_coarse_t *coarse);

#endif
