/* A seeded generator (SplitMix64) that gives the same numbers on every machine. */
#ifndef SMRF_BASE_RANDOM_H
#define SMRF_BASE_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state; /* any value is a good seed */
} smrf_random_t;

static inline uint64_t smrf_random_next(smrf_random_t *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15u;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return z ^ (z >> 31);
}

/* In [0, count). */
static inline int smrf_random_below(smrf_random_t *random, int count)
{
    return (int)(((smrf_random_next(random) >> 32) * (uint64_t)count) >> 32);
}

/* In [0, 1). */
static inline float smrf_random_unit(smrf_random_t *random)
{
    return (float)(smrf_random_next(random) >> 40) * 0x1p-24f;
}

/* Close to a standard normal: the sum of four uniform draws, which needs no libm. */
static inline float smrf_random_normal(smrf_random_t *random)
{
    const uint64_t z = smrf_random_next(random);
    const uint64_t sum = (z & 0xffff) + (z >> 16 & 0xffff) + (z >> 32 & 0xffff) + (z >> 48);
    return ((float)sum * 0x1p-16f - 2) * 1.7320508f;
}

#endif
