#ifndef SMRF_DEPTH_FILTER_BORDER_H
#define SMRF_DEPTH_FILTER_BORDER_H

#include "core/frame/frame.h"

/* Drops the matches that start or end in the black border of a rectified view. shift is that of the
 * matches; frame->grey must not have been shifted yet. False when memory runs out. */
bool smrf_drop_border_matches(smrf_frame_t *frame, int shift);

#endif
