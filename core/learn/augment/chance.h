#ifndef SMRF_LEARN_AUGMENT_CHANCE_H
#define SMRF_LEARN_AUGMENT_CHANCE_H

#include "core/base/random.h"

#include <stdbool.h>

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
