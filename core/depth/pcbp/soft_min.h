#ifndef SMRF_DEPTH_PCBP_SOFT_MIN_H
#define SMRF_DEPTH_PCBP_SOFT_MIN_H

#include "core/base/exp_log.h"

/* The first of the smallest values. */
static inline int smrf_arg_min(const float *values, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        best = values[i] < values[best] ? i : best;
    return best;
}

/* -t log sum exp(-value / t) at temperature t, which at 0 is the plain minimum. */
static inline float smrf_soft_min(const float *values, int count, float temperature)
{
    float least = values[0];
    for (int i = 1; i < count; i++)
        least = values[i] < least ? values[i] : least;
    if (temperature == 0)
        return least;
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += smrf_exp((least - values[i]) / temperature);
    return least - temperature * smrf_log(sum);
}

#endif
