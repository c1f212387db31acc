#ifndef SMRF_LEARN_LABEL_DISTURB_H
#define SMRF_LEARN_LABEL_DISTURB_H

#include "core/base/random.h"
#include "core/label/net/scene.h"

/* Changes a scene's tone, sharpness, noise, colour, horizon and depth at random. Memory comes from
 * the context's scratch arena; false when that runs out. */
bool smrf_scene_disturb(smrf_scene_t *scene, smrf_context_t *context, smrf_random_t *random);

/* From -reach to reach. */
static inline float smrf_random_spread(smrf_random_t *random, float reach)
{
    return reach * (2 * smrf_random_unit(random) - 1);
}

static inline bool smrf_random_chance(smrf_random_t *random, float probability)
{
    return smrf_random_unit(random) < probability;
}

#endif
