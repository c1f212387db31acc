/* AVX-512 intrinsics on a processor that has only AVX2, so that the 64-byte kernels are tested
 * everywhere. SIMDe supplies them, but for a few that its version 0.7.4 lacks. */
#ifndef SMRF_TESTS_AVX512_EMULATION_H
#define SMRF_TESTS_AVX512_EMULATION_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe's alias for this one takes the wrong number of arguments. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

#define _mm512_mulhi_epu16 emulated_mulhi_epu16
#define _mm512_cvtepu8_epi16 emulated_cvtepu8_epi16
#define _mm512_cvtepu8_epi32 emulated_cvtepu8_epi32
#define _mm512_cvtepu16_epi32 emulated_cvtepu16_epi32

typedef uint8_t emulated_16_u8_t __attribute__((vector_size(16)));
typedef uint8_t emulated_32_u8_t __attribute__((vector_size(32)));
typedef uint16_t emulated_16_u16_t __attribute__((vector_size(32)));
typedef uint16_t emulated_32_u16_t __attribute__((vector_size(64)));
typedef uint32_t emulated_16_u32_t __attribute__((vector_size(64)));

static inline __m512i emulated_mulhi_epu16(__m512i a, __m512i b)
{
    emulated_32_u16_t high = {0};
    for (int lane = 0; lane < 32; lane++)
        high[lane] = (uint32_t)((emulated_32_u16_t)a)[lane] * ((emulated_32_u16_t)b)[lane] >> 16;
    return (__m512i)high;
}

static inline __m512i emulated_cvtepu8_epi16(__m256i v)
{
    return (__m512i) __builtin_convertvector((emulated_32_u8_t)v, emulated_32_u16_t);
}

static inline __m512i emulated_cvtepu8_epi32(__m128i v)
{
    return (__m512i) __builtin_convertvector((emulated_16_u8_t)v, emulated_16_u32_t);
}

static inline __m512i emulated_cvtepu16_epi32(__m256i v)
{
    return (__m512i) __builtin_convertvector((emulated_16_u16_t)v, emulated_16_u32_t);
}

#endif
