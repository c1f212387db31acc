/* Random draws that keep no state: each is a hash of a seed and of its own place in the source. So
 * several may stand in one expression, whose order C leaves open, and a material draws the same
 * numbers at each pixel of a solid. A loop or a callee needs a new seed, from FORK. */
#ifndef SMRF_RENDER_VARIED_DICE_H
#define SMRF_RENDER_VARIED_DICE_H

#include "core/base/exp_log.h"
#include "core/base/numbers.h"
#include "core/render/trace/scene.h"

static inline uint32_t dice_bits(uint32_t seed, uint32_t place)
{
    uint32_t bits = (seed + place * 0x9e3779b9u) * 0x21f0aaadu;
    bits = (bits ^ bits >> 15) * 0x735a2d97u;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    return bits ^ bits >> 16;
}

static inline float dice_between(uint32_t bits, float low, float high)
{
    return low + (high - low) * ((float)(bits >> 8) * 0x1p-24f);
}

/* Each channel is scaled by up to this share either way. */
static inline smrf_xyz_t dice_tint(uint32_t bits, smrf_xyz_t colour, float share)
{
    const smrf_xyz_t bytes = {(float)(bits & 255), (float)(bits >> 8 & 255), (float)(bits >> 24)};
    return colour * (1 + share * (bytes / 127.5f - 1));
}

#define FORK(seed) dice_bits(seed, __COUNTER__ + 1)
#define DRAW(seed, low, high) dice_between(FORK(seed), low, high)
#define SPREAD(seed, reach) ((reach)*DRAW(seed, -1, 1))
/* Each doubling is as likely as the next. */
#define SCALE(seed, low, high) ((low)*smrf_exp(DRAW(seed, 0, smrf_log((float)(high) / (low)))))
#define CHANCE(seed, probability) (DRAW(seed, 0, 1) < (probability))
#define BELOW(seed, count) ((int)((uint64_t)FORK(seed) * (uint32_t)(count) >> 32))
#define PICK(seed, array) (array)[BELOW(seed, SMRF_COUNT(array))]
#define TINT(seed, colour, share) dice_tint(FORK(seed), colour, share)

#endif
