#ifndef SMRF_BASE_CLOCK_H
#define SMRF_BASE_CLOCK_H

#include <time.h>

static inline double smrf_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

#endif
