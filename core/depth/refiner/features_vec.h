/* Turning measurements into a net's input bytes, for the refiner's kernels. */
#ifndef SMRF_DEPTH_REFINER_FEATURES_VEC_H
#define SMRF_DEPTH_REFINER_FEATURES_VEC_H

#include "core/depth/refiner/state.h"
#include "core/simd/transpose.h"

enum {
    MOST_CELLS = SMRF_MAX_SIDE / SMRF_CELL + 2 * VEC_BYTES /* in a row, with room for a vector */
};

VEC_INLINE vec_u16_t min_u16(vec_u16_t a, vec_u16_t b)
{
    return a - vec_subs_u16(a, b);
}

VEC_INLINE vec_u16_t max_u16(vec_u16_t a, vec_u16_t b)
{
    return b + vec_subs_u16(a, b);
}

VEC_INLINE vec_u16_t distance_u16(vec_u16_t a, vec_u16_t b)
{
    return vec_subs_u16(a, b) | vec_subs_u16(b, a);
}

VEC_INLINE vec_u16_t capped(vec_u16_t value, uint16_t most)
{
    return min_u16(value, vec_splat_u16(most));
}

/* Nearly a logarithm, from 0 to 63: 16 gives 10, 48 gives 23, 128 gives 37 and 512 gives 52. */
VEC_INLINE vec_i16_t compressed(vec_u16_t size)
{
    const vec_i16_t v = (vec_i16_t)capped(size, 1920);
    return (vec_min_i16(v, vec_splat_i16(32)) >> 1) + (vec_min_i16(v, vec_splat_i16(128)) >> 3) +
           (vec_min_i16(v, vec_splat_i16(512)) >> 5) + (v >> 7);
}

/* a - b, compressed, as an input. */
VEC_INLINE vec_i16_t difference(vec_u16_t a, vec_u16_t b)
{
    const vec_i16_t size = compressed(distance_u16(a, b));
    return vec_select_i16(a < b, -size, size) + (int16_t)SMRF_NN_ZERO;
}

/* How far inside the right image the cells from x on land, as an input. */
VEC_INLINE vec_i16_t in_view(int x, vec_u16_t disparity_q4)
{
    return difference(((vec_u16_t)vec_ramp_i16() + (uint16_t)x) << 3, disparity_q4 >> 2);
}

/* Writes the pixels from (x, y) on, given a vector of each of their first channels. The rest are
 * spoilt. */
VEC_INLINE void store_features(const smrf_nn_tensor_t *input, int x, int y, const uint8_t *planes,
                               ptrdiff_t plane_stride, int channels)
{
    uint8_t tail[VEC_BYTES * SMRF_LARGE_CHOICE_FEATURES];
    uint8_t *pixels = input->bytes + smrf_nn_at(input, x, y);
    const int count = smrf_min(input->width - x, VEC_BYTES);
    const bool direct =
        count == VEC_BYTES && input->height == 1; /* a whole map is not in the cache */
    for (int c = 0; c < channels; c += 16)
        vec_transpose_u8((direct ? pixels : tail) + c, input->channels, planes + c * plane_stride,
                         plane_stride);
    if (!direct)
        memcpy(pixels, tail, (size_t)count * (size_t)input->channels);
}

#endif
