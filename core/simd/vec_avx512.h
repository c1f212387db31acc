/* The AVX-512 backend of vec.h, which gives the contracts. Where the processor lacks it, tests
 * define SMRF_EMULATE_AVX512 and SIMDe stands in for the instructions. */
#ifndef SMRF_SIMD_VEC_AVX512_H
#define SMRF_SIMD_VEC_AVX512_H

#ifndef SMRF_EMULATE_AVX512
#include <immintrin.h>
#endif

typedef __m512i vec_int_t;
typedef __m512 vec_real_t;
#define X86(name) _mm512_##name

#include "core/simd/vec_x86.h"

VEC_INLINE vec_u8_t vec_popcount_u8(vec_u8_t v)
{
    return (vec_u8_t)_mm512_popcnt_epi8((__m512i)v);
}

VEC_INLINE uint64_t vec_bits_i8(vec_i8_t mask)
{
    return _mm512_movepi8_mask((__m512i)mask);
}

VEC_INLINE vec_i32_t avx512_add_dot4(vec_i32_t sum, vec_u8_t a, vec_i8_t b)
{
    return (vec_i32_t)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

VEC_INLINE vec_u16_t vec_widen_u8(const uint8_t *from)
{
    return (vec_u16_t)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
}

VEC_INLINE vec_i32_t vec_widen_twice_u8(const uint8_t *from)
{
    return (vec_i32_t)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

VEC_INLINE vec_i32_t vec_widen_u16(const uint16_t *from)
{
    return (vec_i32_t)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
}

VEC_INLINE void vec_scatter_blocks_u8(uint8_t *to, ptrdiff_t step, vec_u8_t v)
{
    _mm_storeu_si128((void *)to, _mm512_castsi512_si128((__m512i)v));
    _mm_storeu_si128((void *)(to + step), _mm512_extracti32x4_epi32((__m512i)v, 1));
    _mm_storeu_si128((void *)(to + 2 * step), _mm512_extracti32x4_epi32((__m512i)v, 2));
    _mm_storeu_si128((void *)(to + 3 * step), _mm512_extracti32x4_epi32((__m512i)v, 3));
}

/* vec_gather_u32 by one shuffle of 64 words. False where the places lie too far apart. */
VEC_INLINE bool avx512_gather_near(vec_u32_t *found, const uint16_t *table, vec_i32_t places)
{
    const int first = places[0] - 16;
    const vec_u32_t inside = (vec_u32_t)(places - first);
    if (_mm512_cmpge_epu32_mask((__m512i)inside, _mm512_set1_epi32(63)))
        return false;
    *found = (vec_u32_t)_mm512_permutex2var_epi16((__m512i)vec_load_u16(table + first),
                                                  (__m512i)(inside | (inside + 1) << 16),
                                                  (__m512i)vec_load_u16(table + first + 32));
    return true;
}

/* Packing works within 128-bit blocks; this puts the eighths in order. */
VEC_INLINE __m512i avx512_order_packed(__m512i packed)
{
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
}

VEC_INLINE vec_u8_t vec_pack_u8(vec_i16_t a, vec_i16_t b)
{
    return (vec_u8_t)avx512_order_packed(_mm512_packus_epi16((__m512i)a, (__m512i)b));
}

VEC_INLINE vec_i16_t vec_pack_i16(vec_i32_t a, vec_i32_t b)
{
    return (vec_i16_t)avx512_order_packed(_mm512_packs_epi32((__m512i)a, (__m512i)b));
}

#endif
