/* The SSE2 and SSE4.1 backends of vec.h, which gives the contracts. */
#ifndef SMRF_SIMD_VEC_SSE_H
#define SMRF_SIMD_VEC_SSE_H

#include <smmintrin.h>

typedef __m128i vec_int_t;
typedef __m128 vec_real_t;
#define X86(name) _mm_##name

#include "core/simd/vec_x86.h"

#ifndef __SSE4_1__

VEC_INLINE vec_i32_t vec_min_i32(vec_i32_t a, vec_i32_t b)
{
    return vec_select_i32(a < b, a, b);
}

VEC_INLINE vec_i32_t vec_max_i32(vec_i32_t a, vec_i32_t b)
{
    return vec_select_i32(a > b, a, b);
}

VEC_INLINE vec_u8_t vec_abs_i8(vec_i8_t v)
{
    return vec_min_u8((vec_u8_t)v, -(vec_u8_t)v);
}

VEC_INLINE vec_i16_t vec_abs_i16(vec_i16_t v)
{
    return vec_max_i16(v, (vec_i16_t)(-(vec_u16_t)v));
}

VEC_INLINE vec_i16_t vec_dot2_u8i8(vec_u8_t a, vec_i8_t b)
{
    const vec_i16_t even = (vec_i16_t)((vec_u16_t)b << 8) >> 8;
    return ((vec_i16_t)a & 0xff) * even + (vec_i16_t)((vec_u16_t)a >> 8) * ((vec_i16_t)b >> 8);
}

VEC_INLINE vec_u8_t vec_popcount_u8(vec_u8_t v)
{
    vec_u16_t bits = (vec_u16_t)v;
    bits -= (bits >> 1) & 0x5555;
    bits = (bits & 0x3333) + ((bits >> 2) & 0x3333);
    return (vec_u8_t)((bits + (bits >> 4)) & 0x0f0f);
}

#endif

VEC_INLINE vec_u16_t vec_widen_u8(const uint8_t *from)
{
    return (vec_u16_t)_mm_unpacklo_epi8(_mm_loadu_si64(from), _mm_setzero_si128());
}

VEC_INLINE vec_i32_t vec_widen_twice_u8(const uint8_t *from)
{
    int32_t four;
    memcpy(&four, from, sizeof four);
    const __m128i zero = _mm_setzero_si128();
    return (vec_i32_t)_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(four), zero), zero);
}

VEC_INLINE vec_i32_t vec_widen_u16(const uint16_t *from)
{
    return (vec_i32_t)_mm_unpacklo_epi16(_mm_loadu_si64(from), _mm_setzero_si128());
}

VEC_INLINE vec_u8_t vec_pack_u8(vec_i16_t a, vec_i16_t b)
{
    return (vec_u8_t)_mm_packus_epi16((__m128i)a, (__m128i)b);
}

VEC_INLINE vec_i16_t vec_pack_i16(vec_i32_t a, vec_i32_t b)
{
    return (vec_i16_t)_mm_packs_epi32((__m128i)a, (__m128i)b);
}

#endif
