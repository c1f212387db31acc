/* Further forms of the pair and further matches, which only the large choice net sees. */
#ifndef SMRF_DEPTH_REFINER_VIEWS_H
#define SMRF_DEPTH_REFINER_VIEWS_H

#include "core/depth/refiner/state.h"

#define SMRF_VIEW_VOLUME_BYTES ((size_t)192 << 20)

/* In the scratch arena. False when memory runs out. */
bool smrf_make_levels(smrf_level_t levels[SMRF_LEVELS], const smrf_frame_t *frame);

/* Needs the levels. Fills in right_view_q4, and the candidates from the right view and from half
 * the size. False when memory runs out, or on cancellation. */
bool smrf_match_other_views(const smrf_refiner_t *refiner);

#endif
