/* Soft minima over the table of an edge's factor. */
#ifndef SMRF_DEPTH_PCBP_TABLE_KERNEL_H
#define SMRF_DEPTH_PCBP_TABLE_KERNEL_H

#include "core/depth/pcbp/junction.h"
#include "core/depth/plane/samples.h"
#include "core/simd/dispatch.h"

typedef float smrf_by_label_t[SMRF_BOUNDARY_LABELS];

/* An edge's energy as one of its segments sees it: by label, the other's particle, and its own. */
typedef struct {
    _Alignas(SMRF_ALIGN) smrf_by_particle_t of[SMRF_BOUNDARY_LABELS][SMRF_PARTICLES];
} smrf_edge_table_t;

/* What the factor's three variables add to its table. */
typedef struct {
    const float *own, *other, *label;
} smrf_edge_inputs_t;

typedef struct {
    /* The soft minimum over the other two variables. The receiver's own input is left out. */
    void (*to_plane)(smrf_by_particle_t message, const smrf_edge_table_t *table,
                     smrf_edge_inputs_t inputs, float temperature);
    void (*to_label)(smrf_by_label_t message, const smrf_edge_table_t *table,
                     smrf_edge_inputs_t inputs, float temperature);
    /* Turns energies into probabilities, given the soft minimum of them all. */
    void (*to_beliefs)(smrf_edge_table_t *table, smrf_edge_inputs_t inputs, float soft_min,
                       float temperature);
    /* The mean of a table under one set of those probabilities, less its mean under another. */
    float (*expect)(const smrf_edge_table_t *table, const smrf_edge_table_t beliefs[2]);
} smrf_table_kernels_t;

SMRF_DECLARE_KERNELS(smrf_table_kernels_t, smrf_table_kernels);

#endif
