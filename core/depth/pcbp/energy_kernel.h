#ifndef SMRF_DEPTH_PCBP_ENERGY_KERNEL_H
#define SMRF_DEPTH_PCBP_ENERGY_KERNEL_H

#include "core/depth/pcbp/energy.h"
#include "core/depth/pcbp/evidence.h"

typedef struct {
    /* The truncated matching cost of each plane, over the cells. */
    void (*match)(smrf_by_particle_t costs, const smrf_evidence_t *evidence,
                  const smrf_particles_t *planes, smrf_cells_t cells);
    smrf_edge_table_fn *edge_table; /* its source is an smrf_pcbp_energy_t */
} smrf_energy_kernels_t;

SMRF_DECLARE_KERNELS(smrf_energy_kernels_t, smrf_energy_kernels);

#endif
