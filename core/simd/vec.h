/* Vectors of VEC_BYTES bytes, for *_kernel.c files alone.
 *
 * C's operators work lane by lane (integers wrap; a comparison gives a lane of all ones or zero),
 * and a cast between vector types keeps the bits. The functions here are what operators cannot say.
 * A result must never depend on VEC_BYTES: sum floats across lanes only in a fixed order. Every
 * backend gives:
 *
 *   vec_{min,max}_{u8,i16,i32,f32}     floats must not be NaN
 *   vec_adds_{u8,i16}, vec_subs_{u8,u16}  saturating
 *   vec_avg_u8                         (a + b + 1) / 2
 *   vec_mulhi_u16                      (a * b) >> 16
 *   vec_abs_i8, vec_abs_i16            the first gives u8
 *   vec_popcount_u8, vec_sqrt_f32
 *   vec_bits_i8(mask)                  a bit for each lane of a comparison, the first lane's lowest
 *   vec_dot2_i16(a, b)                 each 32-bit lane: the sum of its two products
 *   vec_dot2_u8i8(a, b)                each 16-bit lane: the sum of its two products; a <= 127
 *   vec_widen_u8(p), vec_widen_u16(p)  load half a vector as u16, or as i32
 *   vec_widen_twice_u8(p)              load a quarter of a vector as i32
 *   vec_zip_{low,high}_u8(a, b)        a0 b0 a1 b1 ... from one half of each 16-byte block
 *   vec_scatter_blocks_u8(p, step, v)  stores 16-byte block k at p + k * step
 *   vec_pack_u8(a, b)                  a's i16 lanes, then b's, saturated to u8
 *   vec_pack_i16(a, b)                 a's i32 lanes, then b's, saturated to i16
 */
#ifndef SMRF_SIMD_VEC_H
#define SMRF_SIMD_VEC_H

#include "core/simd/dispatch.h"

#include <string.h>

#ifndef VEC_BYTES /* a linter reading one file gets the baseline */
#define VEC_BYTES 16
#define SMRF_TIER_NAME sse2
#endif

#define VEC_16S (VEC_BYTES / 2) /* lanes of 16 bits */
#define VEC_32S (VEC_BYTES / 4)

#define VEC_INLINE static inline __attribute__((always_inline))

/* AVX2 has an instruction for this, but the compiler does not know that a mask's lanes are whole.
 */
#if VEC_BYTES == 32
#include <immintrin.h>
#define VEC_BLEND(mask, a, b) _mm256_blendv_epi8((__m256i)(b), (__m256i)(a), (__m256i)(mask))
#else
#define VEC_BLEND(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))
#endif

/* Declares vec_NAME_t with unaligned vec_load_NAME and vec_store_NAME, vec_splat_NAME, and
 * vec_select_NAME(mask, where_set, elsewhere), whose mask is a comparison of lanes as wide. */
#define VEC_TYPE(name, lane_t, mask_name)                                                          \
    typedef lane_t vec_##name##_t __attribute__((vector_size(VEC_BYTES)));                         \
    VEC_INLINE vec_##name##_t vec_load_##name(const lane_t from[])                                 \
    {                                                                                              \
        vec_##name##_t v;                                                                          \
        memcpy(&v, from, sizeof v);                                                                \
        return v;                                                                                  \
    }                                                                                              \
    VEC_INLINE void vec_store_##name(lane_t to[], vec_##name##_t v)                                \
    {                                                                                              \
        memcpy(to, &v, sizeof v);                                                                  \
    }                                                                                              \
    VEC_INLINE vec_##name##_t vec_splat_##name(lane_t value)                                       \
    {                                                                                              \
        return value - (vec_##name##_t){0};                                                        \
    }                                                                                              \
    VEC_INLINE vec_##name##_t vec_select_##name(vec_##mask_name##_t mask, vec_##name##_t a,        \
                                                vec_##name##_t b)                                  \
    {                                                                                              \
        return (vec_##name##_t)VEC_BLEND(mask, (vec_##mask_name##_t)a, (vec_##mask_name##_t)b);    \
    }

VEC_TYPE(i8, int8_t, i8)
VEC_TYPE(u8, uint8_t, i8)
VEC_TYPE(i16, int16_t, i16)
VEC_TYPE(u16, uint16_t, i16)
VEC_TYPE(i32, int32_t, i32)
VEC_TYPE(u32, uint32_t, i32)
VEC_TYPE(f32, float, i32)

/* Declares vec_OPERATION_NAME(a, b) as one instruction on the backend's own type. */
#define VEC_BINARY(operation, name, native_t, instruction)                                         \
    VEC_INLINE vec_##name##_t vec_##operation##_##name(vec_##name##_t a, vec_##name##_t b)         \
    {                                                                                              \
        return (vec_##name##_t)instruction((native_t)a, (native_t)b);                              \
    }

#ifdef __aarch64__
#include "core/simd/vec_neon.h"
#elif VEC_BYTES == 64
#include "core/simd/vec_avx512.h"
#elif VEC_BYTES == 32
#include "core/simd/vec_avx2.h"
#else
#include "core/simd/vec_sse.h"
#endif

VEC_INLINE vec_u8_t vec_absdiff_u8(vec_u8_t a, vec_u8_t b)
{
    return vec_subs_u8(a, b) | vec_subs_u8(b, a);
}

/* Adds to each 32-bit lane its four products of a0 and b0, and of a1 and b1; a <= 127, |b| <= 63.
 */
VEC_INLINE vec_i32_t vec_add_dot8_u8i8(vec_i32_t sum, vec_u8_t a0, vec_i8_t b0, vec_u8_t a1,
                                       vec_i8_t b1)
{
#if VEC_BYTES == 64
    return avx512_add_dot4(avx512_add_dot4(sum, a0, b0), a1, b1);
#else
    return sum + vec_dot2_i16(vec_dot2_u8i8(a0, b0) + vec_dot2_u8i8(a1, b1), vec_splat_i16(1));
#endif
}

/* As vec_dot2_u8i8, where a is any byte and |b| <= 63. */
VEC_INLINE vec_i16_t vec_dot2_bytes(vec_u8_t a, vec_i8_t b)
{
#ifdef __aarch64__
    return neon_dot2_bytes(a, b);
#else
    return vec_dot2_u8i8(a, b);
#endif
}

#define VEC_HAS_DOT4 (VEC_BYTES == 64) /* as one instruction */

/* Adds to each 32-bit lane its four products of a and b, with the same bounds. */
VEC_INLINE vec_i32_t vec_add_dot4_u8i8(vec_i32_t sum, vec_u8_t a, vec_i8_t b)
{
#if VEC_HAS_DOT4
    return avx512_add_dot4(sum, a, b);
#else
    return sum + vec_dot2_i16(vec_dot2_bytes(a, b), vec_splat_i16(1));
#endif
}

VEC_INLINE vec_f32_t vec_abs_f32(vec_f32_t v)
{
    return (vec_f32_t)((vec_i32_t)v & INT32_MAX);
}

VEC_INLINE vec_f32_t vec_to_f32(vec_i32_t v)
{
    return __builtin_convertvector(v, vec_f32_t);
}

/* Rounds towards zero. The value must fit. */
VEC_INLINE vec_i32_t vec_to_i32(vec_f32_t v)
{
    return __builtin_convertvector(v, vec_i32_t);
}

/* 0, 1, 2 and so on. */
VEC_INLINE vec_i16_t vec_ramp_i16(void)
{
    static const int16_t ramp[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    return vec_load_i16(ramp);
}

VEC_INLINE vec_i32_t vec_ramp_i32(void)
{
    static const int32_t ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_load_i32(ramp);
}

VEC_INLINE int32_t vec_sum_i32(vec_i32_t v)
{
    int32_t sum = 0;
    for (int lane = 0; lane < VEC_32S; lane++)
        sum += v[lane];
    return sum;
}

#if VEC_BYTES == 16
VEC_INLINE void vec_scatter_blocks_u8(uint8_t *to, ptrdiff_t step, vec_u8_t v)
{
    (void)step;
    vec_store_u8(to, v);
}
#endif

/* Each lane: the 32 bits that start at 16-bit word places[lane] of the table. It is quickest where
 * the places stay near twice the lanes' own numbers, from any start. It may read VEC_GATHER_SLACK
 * words before and after those. */
#define VEC_GATHER_SLACK 48

VEC_INLINE vec_u32_t vec_gather_u32(const void *table, vec_i32_t places)
{
#if VEC_BYTES == 64
    vec_u32_t near;
    if (__builtin_expect(avx512_gather_near(&near, table, places), 1))
        return near;
#endif
    int32_t at[VEC_32S];
    uint32_t found[VEC_32S];
    vec_store_i32(at, places);
#pragma GCC unroll 16
    for (int lane = 0; lane < VEC_32S; lane++)
        memcpy(&found[lane], (const uint16_t *)table + at[lane], sizeof *found);
    return vec_load_u32(found);
}

/* Stores half a vector: the lanes saturated to u8, or to i16. */
VEC_INLINE void vec_narrow_u8(uint8_t *to, vec_i16_t v)
{
    const vec_u8_t packed = vec_pack_u8(v, v);
    memcpy(to, &packed, VEC_BYTES / 2);
}

#endif
