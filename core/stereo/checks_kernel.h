#ifndef SMRF_STEREO_CHECKS_KERNEL_H
#define SMRF_STEREO_CHECKS_KERNEL_H

#include "core/frame.h"
#include "core/simd/dispatch.h"
#include "core/stereo/sgm.h"

typedef struct {
    /* Fills row y of all four maps of matches. */
    void (*row)(smrf_matches_t *matches, const smrf_winners_t *winners, int y);
} smrf_checks_kernels_t;

SMRF_DECLARE_KERNELS(smrf_checks_kernels_t, smrf_checks_kernels);

#endif
