/* Puts depth edges on the right pixels, within the cells that they cross. */
#ifndef SMRF_DEPTH_REFINER_EDGES_H
#define SMRF_DEPTH_REFINER_EDGES_H

#include "core/depth/refiner/state.h"
#include "core/simd/dispatch.h"

/* A cell that touches another surface, and the extremes of the 3x3 cells around it. */
typedef struct {
    uint16_t x, near_q4, far_q4;
} smrf_edge_cell_t;

typedef struct {
    /* Lists a row's edge cells, each with SMRF_EDGE_FEATURES bytes, and returns how many. */
    int (*describe)(smrf_edge_cell_t *cells, uint8_t *features, const smrf_refiner_t *refiner,
                    int y);
} smrf_edge_kernels_t;

SMRF_DECLARE_KERNELS(smrf_edge_kernels_t, smrf_edge_kernels);

/* After all of the refiner's passes. The disparity is its answer, enlarged; pixels that the net
 * puts on the other side of an edge are changed. False when memory runs out. */
bool smrf_place_edges(const smrf_map_f32_t *disparity, const smrf_refiner_t *refiner,
                      const smrf_nn_t *net);

#endif
