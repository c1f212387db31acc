#ifndef SMRF_DEPTH_MATCH_PHOTO_KERNEL_H
#define SMRF_DEPTH_MATCH_PHOTO_KERNEL_H

#include "core/depth/match/photo.h"
#include "core/simd/dispatch.h"

typedef struct {
    /* Row y of cells, from the left and right grey maps. */
    void (*describe)(smrf_photo_t *photo, const smrf_map_u8_t grey[2], int y);
    void (*costs)(smrf_by_particle_t costs, const smrf_photo_t *photo,
                  const smrf_particles_t *planes, smrf_cells_t cells);
} smrf_photo_kernels_t;

SMRF_DECLARE_KERNELS(smrf_photo_kernels_t, smrf_photo_kernels);

#endif
