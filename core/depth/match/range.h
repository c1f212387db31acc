/* The disparities to search. */
#ifndef SMRF_DEPTH_MATCH_RANGE_H
#define SMRF_DEPTH_MATCH_RANGE_H

#include "core/depth/match/bounds.h"

/* In pixels. A good rig puts a few far points below the first, and none below the second. */
#define SMRF_BELOW_ZERO (-1)
#define SMRF_WELL_BELOW_ZERO (-3)

/* True disparities in pixels, both ends included. */
typedef struct {
    int low, high;
} smrf_range_t;

/* The most that is searched for a pair of this size. */
smrf_range_t smrf_widest_range(int width, int height, const smrf_params_t *params);

/* The same where nothing is negative, unless the caller asked for it. */
smrf_range_t smrf_usual_range(int width, int height, const smrf_params_t *params);

/* The matcher's limit on its costs: what the usual range takes. A wider one is matched in strips.
 */
size_t smrf_volume_bytes(int width, int height, const smrf_params_t *params);

/* Both may reset the scratch arena. They start from the usual range, and leave alone an end that
 * the caller gave. The first lowers high to a little past the nearest surface, and gives the
 * matches that showed it, if any, in the kept arena. The second does nothing unless a surface seems
 * to have negative disparity, and then sets both ends. False when memory runs out. */
bool smrf_range_find_high(smrf_range_t *range, smrf_coarse_t *coarse, smrf_frame_t *frame);
bool smrf_range_find_negative(smrf_range_t *range, smrf_frame_t *frame);

#endif
