/* smrf_exp of core/base/exp_log.h, to the bit, on vectors. */
#ifndef SMRF_SIMD_VEC_EXP_H
#define SMRF_SIMD_VEC_EXP_H

#include "core/simd/vec.h"

VEC_INLINE vec_f32_t vec_exp_f32(vec_f32_t x)
{
    const vec_f32_t power =
        vec_min_f32(vec_max_f32(x, vec_splat_f32(-60)), vec_splat_f32(60)) * 1.44269504f;
    const vec_i32_t exponent = vec_to_i32(power + 127.5f);
    const vec_f32_t r = (power - vec_to_f32(exponent - 127)) * 0.69314718f;
    const vec_f32_t tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720));
    return (vec_f32_t)(exponent << 23) * (1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * tail))));
}

#endif
