/* Random draws from ranges. C leaves the order of a call's arguments open, so each draw must be a
 * statement of its own. */
#ifndef SMRF_BASE_DRAW_H
#define SMRF_BASE_DRAW_H

#include "core/base/exp_log.h"
#include "core/base/random.h"

#include <stdbool.h>

static inline float smrf_draw(smrf_random_t *random, float low, float high)
{
    return low + (high - low) * smrf_random_unit(random);
}

/* Each doubling is as likely as the next. */
static inline float smrf_draw_scale(smrf_random_t *random, float low, float high)
{
    return low * smrf_exp(smrf_random_unit(random) * smrf_log(high / low));
}

static inline bool smrf_one_in(smrf_random_t *random, int count)
{
    return smrf_random_below(random, count) == 0;
}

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
