#ifndef SMRF_LABEL_NET_RESAMPLE_H
#define SMRF_LABEL_NET_RESAMPLE_H

#include "core/base/context.h"

/* Fills to with a picture of from: means over boxes where it shrinks, and linear interpolation
 * where it grows. Both are arena maps. Memory comes from scratch; false when that runs out. */
bool smrf_resample(smrf_map_u8_t to, smrf_context_t *context, smrf_map_u8_t from);

#endif
