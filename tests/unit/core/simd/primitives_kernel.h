#ifndef SMRF_TESTS_PRIMITIVES_KERNEL_H
#define SMRF_TESTS_PRIMITIVES_KERNEL_H

#include "core/simd/dispatch.h"

typedef struct {
    /* Checks every primitive of one tier against its definition, on these 1024 bytes. */
    void (*check)(const uint8_t *bytes);
} primitives_t;

SMRF_DECLARE_KERNELS(primitives_t, primitives);

#endif
