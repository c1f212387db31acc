/* Stereo pairs of cut-outs from photographs, standing in a room. Laser truth leaves out what is
 * occluded, and a net that saw only that would spread every object over its own shadow; one that
 * saw only streets would expect a road. These have exact truth everywhere. */
#ifndef SMRF_LEARN_PCBP_COLLAGE_H
#define SMRF_LEARN_PCBP_COLLAGE_H

#include "core/base/context.h"
#include "core/base/random.h"
#include "core/learn/pcbp.h"

/* It is about as large as the first photograph, up to a limit. The arena owns it. False when memory
 * runs out. */
bool smrf_collage_make(smrf_pcbp_pair_t *pair, smrf_arena_t *arena, smrf_pool_t *pool,
                       smrf_random_t *random, const smrf_image_t *photos, int photo_count);

#endif
