#ifndef SMRF_DEPTH_MAPS_FUSE_KERNEL_H
#define SMRF_DEPTH_MAPS_FUSE_KERNEL_H

#include "core/frame/frame.h"
#include "core/simd/dispatch.h"

/* Arena maps by cell. fused_q4 and trust have SMRF_ALIGN spare columns. */
typedef struct {
    const smrf_frame_t *frame;
    smrf_map_u16_t fused_q4, voted_q4;
    smrf_map_u8_t trust;
} smrf_fusion_t;

typedef struct {
    /* Writes row y of fused_q4 and trust. */
    void (*fuse)(const smrf_fusion_t *fusion, int y);
    /* Writes row y of voted_q4, once all rows are fused. */
    void (*vote)(const smrf_fusion_t *fusion, int y);
} smrf_fuse_kernels_t;

SMRF_DECLARE_KERNELS(smrf_fuse_kernels_t, smrf_fuse_kernels);

#endif
