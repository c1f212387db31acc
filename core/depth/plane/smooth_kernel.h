#ifndef SMRF_DEPTH_PLANE_SMOOTH_KERNEL_H
#define SMRF_DEPTH_PLANE_SMOOTH_KERNEL_H

#include "core/simd/dispatch.h"

enum {
    SMRF_BATCH = 16, /* segments solved side by side, one a lane */
    SMRF_SAMPLES = 20,
    SMRF_NEIGHBOURS = 7,
};

typedef float smrf_lanes_t[SMRF_BATCH];

/* All that a batch of segments knows. Positions are in pixels from each segment's centre, and an
 * unused sample or neighbour has no weight. */
typedef struct {
    struct {
        smrf_lanes_t x, y, disparity, weight;
    } samples[SMRF_SAMPLES];
    struct {
        int32_t segment[SMRF_BATCH];
        smrf_lanes_t centre_x, centre_y; /* of the neighbour */
        smrf_lanes_t x, y, xx, xy, yy;   /* the border's mean and covariance */
        smrf_lanes_t weight;
    } neighbours[SMRF_NEIGHBOURS];
    int32_t segment[SMRF_BATCH];
} smrf_batch_t;

typedef struct {
    smrf_lanes_t a, b, c;
} smrf_batch_planes_t;

typedef struct {
    /* A robust plane for each segment, from its own samples alone. */
    void (*start)(smrf_batch_planes_t *result, const smrf_batch_t *batch);
    /* A better one, given every segment's plane so far. span_px is the side of a segment. */
    void (*improve)(smrf_batch_planes_t *result, const smrf_batch_t *batch,
                    const smrf_plane_t *planes, float span_px, bool adopt);
} smrf_smooth_kernels_t;

SMRF_DECLARE_KERNELS(smrf_smooth_kernels_t, smrf_smooth_kernels);

#endif
