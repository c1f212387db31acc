/* For kernels with a particle in each lane. */
#ifndef SMRF_DEPTH_PLANE_SAMPLES_VEC_H
#define SMRF_DEPTH_PLANE_SAMPLES_VEC_H

#include "core/depth/plane/samples.h"
#include "core/simd/vec.h"

/* The disparities of a vector of planes, from the k-th on. */
VEC_INLINE vec_f32_t planes_at(const smrf_particles_t *planes, int k, float x, float y)
{
    return vec_load_f32(planes->a + k) * (x - planes->x0) +
           vec_load_f32(planes->b + k) * (y - planes->y0) + vec_load_f32(planes->c + k);
}

#endif
