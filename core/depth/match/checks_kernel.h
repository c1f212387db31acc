#ifndef SMRF_DEPTH_MATCH_CHECKS_KERNEL_H
#define SMRF_DEPTH_MATCH_CHECKS_KERNEL_H

#include "core/depth/match/sgm.h"
#include "core/frame/frame.h"
#include "core/simd/dispatch.h"

typedef struct {
    /* Fills row y of all four maps of matches. shift is the matcher's. */
    void (*row)(smrf_matches_t *matches, const smrf_winners_t *winners, int shift, int y);
} smrf_checks_kernels_t;

SMRF_DECLARE_KERNELS(smrf_checks_kernels_t, smrf_checks_kernels);

#endif
