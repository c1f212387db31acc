#ifndef SMRF_LABEL_NET_RESAMPLE_KERNEL_H
#define SMRF_LABEL_NET_RESAMPLE_KERNEL_H

#include "core/base/arena.h"
#include "core/simd/dispatch.h"

#define SMRF_RESAMPLE_STRIP 32 /* rows */

/* Along one axis, output i is the sum of weights[i * taps + k] * input[first[i] + k] / 256. */
typedef struct {
    int taps;
    int *first;
    uint16_t *weights;
} smrf_resample_axis_t;

typedef struct {
    smrf_map_u8_t to, from;
    smrf_resample_axis_t across, down;
    ptrdiff_t span; /* a multiple of SMRF_ALIGN that neither width exceeds */
} smrf_resample_t;

/* The work space is this many bytes for each of span. */
#define SMRF_RESAMPLE_WORK (SMRF_ALIGN + SMRF_RESAMPLE_STRIP)

typedef struct {
    /* Fills rows first to end - 1, which are at most a strip. */
    void (*strip)(const smrf_resample_t *resample, uint8_t *work, int first, int end);
} smrf_resample_kernels_t;

SMRF_DECLARE_KERNELS(smrf_resample_kernels_t, smrf_resample_kernels);

#endif
