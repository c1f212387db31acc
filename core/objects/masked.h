#ifndef SMRF_OBJECTS_MASKED_H
#define SMRF_OBJECTS_MASKED_H

#include "core/frame/frame.h"

/* For each segment, whether the input's mask covers much of it. From scratch memory; NULL when that
 * runs out. */
bool *smrf_masked_segments(const smrf_frame_t *frame);

#endif
