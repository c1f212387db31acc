/* What the two kernels that convolve bytes share. */
#ifndef SMRF_NN_CONVOLVE_VEC_H
#define SMRF_NN_CONVOLVE_VEC_H

#include "core/nn/nn.h"
#include "core/simd/vec.h"

VEC_INLINE vec_u8_t splat_quad(const uint8_t *bytes)
{
    int32_t quad;
    memcpy(&quad, bytes, sizeof quad);
    return (vec_u8_t)vec_splat_i32(quad);
}

VEC_INLINE vec_f32_t top_of(const smrf_nn_node_t *node)
{
    return vec_splat_f32(node->layer.activation == SMRF_NN_RELU ? SMRF_NN_TOP : UINT8_MAX);
}

/* Finishes a vector of channels for each of four pixels. with may be NULL. Where two pixels have
 * one place, the earlier one stays. */
VEC_INLINE void store_bytes(uint8_t *to, const ptrdiff_t at[4], const uint8_t *with,
                            const ptrdiff_t with_at[4], vec_f32_t values[4], vec_f32_t top)
{
    if (with) {
#pragma GCC unroll 4
        for (int p = 0; p < 4; p++)
            values[p] += vec_to_f32(vec_widen_twice_u8(with + with_at[p]));
    }
    vec_i32_t clipped[4];
#pragma GCC unroll 4
    for (int p = 0; p < 4; p++)
        clipped[p] = vec_to_i32(vec_min_f32(vec_max_f32(values[p], vec_splat_f32(0)), top));
    const vec_u8_t packed =
        vec_pack_u8(vec_pack_i16(clipped[0], clipped[1]), vec_pack_i16(clipped[2], clipped[3]));
#pragma GCC unroll 4
    for (ptrdiff_t p = 3; p >= 0; p--)
        memcpy(to + at[p], (const uint8_t *)&packed + p * VEC_32S, VEC_32S);
}

#endif
