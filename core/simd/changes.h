/* Where two rows differ, as a word of bits for each 64 places, for *_kernel.c files. A loop over
 * the set bits then costs nothing where a map stays the same. Both read whole words' worth. */
#ifndef SMRF_SIMD_CHANGES_H
#define SMRF_SIMD_CHANGES_H

#include "core/simd/vec.h"

#define WORD_BITS 64

/* The bits of a word's first count places; count is positive. */
VEC_INLINE uint64_t first_bits(int count)
{
    return count < WORD_BITS ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

VEC_INLINE uint64_t changes_u8(const uint8_t *a, const uint8_t *b)
{
    uint64_t bits = 0;
    for (int i = 0; i < WORD_BITS; i += VEC_BYTES)
        bits |= vec_bits_i8(vec_load_u8(a + i) != vec_load_u8(b + i)) << i;
    return bits;
}

VEC_INLINE uint64_t changes_u16(const uint16_t *a, const uint16_t *b)
{
    uint64_t bits = 0;
    for (int i = 0; i < WORD_BITS; i += VEC_BYTES) {
        const vec_i16_t low = vec_load_u16(a + i) != vec_load_u16(b + i);
        const vec_i16_t high = vec_load_u16(a + i + VEC_16S) != vec_load_u16(b + i + VEC_16S);
        bits |= vec_bits_i8((vec_i8_t)vec_pack_u8(low & 255, high & 255)) << i;
    }
    return bits;
}

#endif
