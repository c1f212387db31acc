/* The AVX2 backend of vec.h, which gives the contracts. */
#ifndef SMRF_SIMD_VEC_AVX2_H
#define SMRF_SIMD_VEC_AVX2_H

#include <immintrin.h>

typedef __m256i vec_int_t;
typedef __m256 vec_real_t;
#define X86(name) _mm256_##name

#include "core/simd/vec_x86.h"

VEC_INLINE vec_u16_t vec_widen_u8(const uint8_t *from)
{
    return (vec_u16_t)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
}

VEC_INLINE vec_i32_t vec_widen_twice_u8(const uint8_t *from)
{
    return (vec_i32_t)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
}

VEC_INLINE vec_i32_t vec_widen_u16(const uint16_t *from)
{
    return (vec_i32_t)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}

VEC_INLINE void vec_scatter_blocks_u8(uint8_t *to, ptrdiff_t step, vec_u8_t v)
{
    _mm_storeu_si128((void *)to, _mm256_castsi256_si128((__m256i)v));
    _mm_storeu_si128((void *)(to + step), _mm256_extracti128_si256((__m256i)v, 1));
}

/* Packing works within 128-bit halves; the permutation puts the quarters in order. */
VEC_INLINE vec_u8_t vec_pack_u8(vec_i16_t a, vec_i16_t b)
{
    return (vec_u8_t)_mm256_permute4x64_epi64(_mm256_packus_epi16((__m256i)a, (__m256i)b), 0xd8);
}

VEC_INLINE vec_i16_t vec_pack_i16(vec_i32_t a, vec_i32_t b)
{
    return (vec_i16_t)_mm256_permute4x64_epi64(_mm256_packs_epi32((__m256i)a, (__m256i)b), 0xd8);
}

#endif
