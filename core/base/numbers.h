#ifndef SMRF_BASE_NUMBERS_H
#define SMRF_BASE_NUMBERS_H

#define SMRF_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int smrf_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int smrf_max(int a, int b)
{
    return a > b ? a : b;
}

static inline int smrf_clamp(int value, int low, int high)
{
    return smrf_min(smrf_max(value, low), high);
}

/* Unlike fminf and fmaxf these compile to one instruction. A NaN in a gives b. */
static inline float smrf_minf(float a, float b)
{
    return a < b ? a : b;
}

static inline float smrf_maxf(float a, float b)
{
    return a > b ? a : b;
}

static inline float smrf_clampf(float value, float low, float high)
{
    return smrf_minf(smrf_maxf(value, low), high);
}

static inline int smrf_div_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int smrf_round_up(int value, int multiple)
{
    return smrf_div_up(value, multiple) * multiple;
}

#endif
