/* Blurs the marked parts of a view until no face or plate can be read.
 *
 * Marks are widened by a margin. The blur grows with their thickness, the half side of the largest
 * square of them nearby, so near things get more and no calibration is needed. Three box filters
 * make a near Gaussian. Unlike a mosaic of blocks it has no grid of its own, which a matcher would
 * take for a surface at disparity 0. */
#ifndef SMRF_PRIVACY_BLUR_H
#define SMRF_PRIVACY_BLUR_H

#include "core/privacy/marks.h"

/* In place. False, with the image in any state, when the arena runs out. */
bool smrf_blur_marked(smrf_image_t image, smrf_arena_t *scratch, const smrf_marks_t *marks,
                      int side);

#endif
