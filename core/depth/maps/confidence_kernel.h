#ifndef SMRF_DEPTH_MAPS_CONFIDENCE_KERNEL_H
#define SMRF_DEPTH_MAPS_CONFIDENCE_KERNEL_H

#include "core/frame/frame.h"
#include "core/simd/dispatch.h"

typedef struct {
    const smrf_frame_t *frame;       /* whose result->confidence is written */
    const smrf_map_u16_t *answer_q4; /* by cell */
    const smrf_matches_t *evidence;
} smrf_confidence_t;

typedef struct {
    /* Writes the pixels of one row of cells. */
    void (*row)(const smrf_confidence_t *job, int y);
} smrf_confidence_kernels_t;

SMRF_DECLARE_KERNELS(smrf_confidence_kernels_t, smrf_confidence_kernels);

#endif
