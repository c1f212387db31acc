/* The NEON backend of vec.h, which gives the contracts. */
#ifndef SMRF_SIMD_VEC_NEON_H
#define SMRF_SIMD_VEC_NEON_H

#include <arm_neon.h>

VEC_BINARY(min, u8, uint8x16_t, vminq_u8)
VEC_BINARY(max, u8, uint8x16_t, vmaxq_u8)
VEC_BINARY(adds, u8, uint8x16_t, vqaddq_u8)
VEC_BINARY(subs, u8, uint8x16_t, vqsubq_u8)
VEC_BINARY(avg, u8, uint8x16_t, vrhaddq_u8)
VEC_BINARY(zip_low, u8, uint8x16_t, vzip1q_u8)
VEC_BINARY(zip_high, u8, uint8x16_t, vzip2q_u8)
VEC_BINARY(subs, u16, uint16x8_t, vqsubq_u16)
VEC_BINARY(min, i16, int16x8_t, vminq_s16)
VEC_BINARY(max, i16, int16x8_t, vmaxq_s16)
VEC_BINARY(adds, i16, int16x8_t, vqaddq_s16)
VEC_BINARY(min, i32, int32x4_t, vminq_s32)
VEC_BINARY(max, i32, int32x4_t, vmaxq_s32)
VEC_BINARY(min, f32, float32x4_t, vminq_f32)
VEC_BINARY(max, f32, float32x4_t, vmaxq_f32)

VEC_INLINE vec_u16_t vec_mulhi_u16(vec_u16_t a, vec_u16_t b)
{
    const uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    const uint32x4_t high = vmull_high_u16((uint16x8_t)a, (uint16x8_t)b);
    return (vec_u16_t)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)high);
}

VEC_INLINE vec_f32_t vec_sqrt_f32(vec_f32_t v)
{
    return (vec_f32_t)vsqrtq_f32((float32x4_t)v);
}

VEC_INLINE vec_i32_t vec_dot2_i16(vec_i16_t a, vec_i16_t b)
{
    const int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return (vec_i32_t)vpaddq_s32(low, vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}

VEC_INLINE vec_u8_t vec_abs_i8(vec_i8_t v)
{
    return (vec_u8_t)vabsq_s8((int8x16_t)v);
}

VEC_INLINE vec_i16_t vec_abs_i16(vec_i16_t v)
{
    return (vec_i16_t)vabsq_s16((int16x8_t)v);
}

VEC_INLINE vec_i16_t vec_dot2_u8i8(vec_u8_t a, vec_i8_t b)
{
    const int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b));
    return (vec_i16_t)vpaddq_s16(low, vmull_high_s8((int8x16_t)a, (int8x16_t)b));
}

/* The multiplication is signed, so 128 is taken from a and made up for. */
VEC_INLINE vec_i16_t neon_dot2_bytes(vec_u8_t a, vec_i8_t b)
{
    const int16x8_t taken = vshlq_n_s16(vpaddlq_s8((int8x16_t)b), 7);
    return (vec_i16_t)vaddq_s16((int16x8_t)vec_dot2_u8i8(a ^ 128, b), taken);
}

VEC_INLINE uint64_t vec_bits_i8(vec_i8_t mask)
{
    const uint8x16_t places = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint8x16_t bits = vandq_u8((uint8x16_t)mask, places);
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

VEC_INLINE vec_u8_t vec_popcount_u8(vec_u8_t v)
{
    return (vec_u8_t)vcntq_u8((uint8x16_t)v);
}

VEC_INLINE vec_u16_t vec_widen_u8(const uint8_t *from)
{
    return (vec_u16_t)vmovl_u8(vld1_u8(from));
}

VEC_INLINE vec_i32_t vec_widen_twice_u8(const uint8_t *from)
{
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return (vec_i32_t)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four))));
}

VEC_INLINE vec_i32_t vec_widen_u16(const uint16_t *from)
{
    return (vec_i32_t)vmovl_u16(vld1_u16(from));
}

VEC_INLINE vec_u8_t vec_pack_u8(vec_i16_t a, vec_i16_t b)
{
    return (vec_u8_t)vqmovun_high_s16(vqmovun_s16((int16x8_t)a), (int16x8_t)b);
}

VEC_INLINE vec_i16_t vec_pack_i16(vec_i32_t a, vec_i32_t b)
{
    return (vec_i16_t)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
}

#endif
