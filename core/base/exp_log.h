/* exp and log that give the same bits on every machine, which libm's do not promise, and that
 * compilers can vectorise. Both are good to about one part in a million. */
#ifndef SMRF_BASE_EXP_LOG_H
#define SMRF_BASE_EXP_LOG_H

#include "core/base/numbers.h"

#include <stdint.h>
#include <string.h>

/* x is clamped to +-60, so that products of results stay clear of slow subnormal numbers. */
static inline float smrf_exp(float x)
{
    const float power = smrf_clampf(x, -60, 60) * 1.44269504f;
    const int32_t exponent = (int32_t)(power + 127.5f);
    const float r = (power - (float)(exponent - 127)) * 0.69314718f;
    const int32_t bits = exponent << 23;
    float whole;
    memcpy(&whole, &bits, sizeof whole);
    const float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720));
    return whole * (1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * tail))));
}

/* x must be a positive normal number. */
static inline float smrf_log(float x)
{
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int32_t exponent = (bits - 0x3f3504f3) >> 23; /* leaves a mantissa within sqrt(2) of 1 */
    bits -= exponent * (1 << 23);
    float mantissa;
    memcpy(&mantissa, &bits, sizeof mantissa);
    const float s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
    return (float)exponent * 0.69314718f +
           s * (2 + s2 * (2.0f / 3 + s2 * (0.4f + s2 * (2.0f / 7))));
}

#endif
