/* The AVX-512 backend of vec.h, which gives the contracts. Where the processor lacks it, tests
 * define SMRF_EMULATE_AVX512 and SIMDe stands in for the instructions. */
#ifndef SMRF_SIMD_VEC_AVX512_H
#define SMRF_SIMD_VEC_AVX512_H

#ifdef SMRF_EMULATE_AVX512
#include "tests/support/avx512_emulation.h"
#else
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

/* Bytes first to first + 63 of low followed by high. */
VEC_INLINE vec_u8_t avx512_window(vec_u8_t low, vec_u8_t high, uint8_t first)
{
    const vec_u8_t ramp = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                           16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
                           32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
                           48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};
    return (vec_u8_t)_mm512_permutex2var_epi8((__m512i)low, (__m512i)(ramp + first), (__m512i)high);
}

VEC_INLINE vec_u8_t vec_shift_up_u8(vec_u8_t below, vec_u8_t v)
{
    return avx512_window(below, v, 63);
}

VEC_INLINE vec_u8_t vec_shift_down_u8(vec_u8_t v, vec_u8_t above)
{
    return avx512_window(v, above, 1);
}

VEC_INLINE vec_u8_t vec_least_u8(vec_u8_t v)
{
    const __m256i half = _mm256_min_epu8(_mm512_castsi512_si256((__m512i)v),
                                         _mm512_extracti64x4_epi64((__m512i)v, 1));
    return (vec_u8_t)_mm512_broadcastb_epi8(x86_least_of_32(half));
}

VEC_INLINE int vec_first_u8(vec_i8_t mask)
{
    const uint64_t bits = _mm512_movepi8_mask((__m512i)mask);
    return bits ? __builtin_ctzll(bits) : 64;
}

VEC_INLINE vec_u16_t vec_widen_u8(const uint8_t *from)
{
    return (vec_u16_t)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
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
