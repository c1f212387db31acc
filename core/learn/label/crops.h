/* Drawing the crops that the net learns from. */
#ifndef SMRF_LEARN_LABEL_CROPS_H
#define SMRF_LEARN_LABEL_CROPS_H

#include "core/learn/label/sampler.h"

/* How a crop carries its example's features: as the net's input, or as its target at this shrink.
 */
#define SMRF_FEATURES_AS_INPUT 0

/* A picture of the sampler's crop size, at the usual fineness, which always has a depth tensor.
 * Memory comes from the context's scratch arena; false when that runs out. */
bool smrf_crop_draw(smrf_picture_t *crop, smrf_context_t *context, smrf_random_t *random,
                    const smrf_sampler_t *sampler, int feature_shrink);

#endif
