#ifndef SMRF_DEPTH_LAYERED_BORDER_KERNEL_H
#define SMRF_DEPTH_LAYERED_BORDER_KERNEL_H

#include "core/depth/pcbp/convex_bp.h"

/* The planes that a segment may take in a round. The first is its present one. */
typedef struct {
    smrf_particles_t planes;
    int32_t layers[SMRF_PARTICLES]; /* their indices in the pool */
} smrf_offer_t;

/* All borrowed. */
typedef struct {
    const smrf_segments_t *segments;
    smrf_offer_t *offers; /* a segment each */
    float *penalties;     /* an edge each */
} smrf_layer_borders_t;

typedef struct {
    smrf_edge_table_fn *edge_table; /* its source is an smrf_layer_borders_t */
} smrf_border_kernels_t;

SMRF_DECLARE_KERNELS(smrf_border_kernels_t, smrf_border_kernels);

#endif
