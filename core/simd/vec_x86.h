/* What the x86 backends spell alike. Each defines vec_int_t, vec_real_t and X86(name) first. */
#ifndef SMRF_SIMD_VEC_X86_H
#define SMRF_SIMD_VEC_X86_H

VEC_BINARY(min, u8, vec_int_t, X86(min_epu8))
VEC_BINARY(max, u8, vec_int_t, X86(max_epu8))
VEC_BINARY(adds, u8, vec_int_t, X86(adds_epu8))
VEC_BINARY(subs, u8, vec_int_t, X86(subs_epu8))
VEC_BINARY(avg, u8, vec_int_t, X86(avg_epu8))
VEC_BINARY(zip_low, u8, vec_int_t, X86(unpacklo_epi8))
VEC_BINARY(zip_high, u8, vec_int_t, X86(unpackhi_epi8))
VEC_BINARY(subs, u16, vec_int_t, X86(subs_epu16))
VEC_BINARY(mulhi, u16, vec_int_t, X86(mulhi_epu16))
VEC_BINARY(min, i16, vec_int_t, X86(min_epi16))
VEC_BINARY(max, i16, vec_int_t, X86(max_epi16))
VEC_BINARY(adds, i16, vec_int_t, X86(adds_epi16))
VEC_BINARY(min, f32, vec_real_t, X86(min_ps))
VEC_BINARY(max, f32, vec_real_t, X86(max_ps))

VEC_INLINE vec_f32_t vec_sqrt_f32(vec_f32_t v)
{
    return (vec_f32_t)X86(sqrt_ps)((vec_real_t)v);
}

VEC_INLINE vec_i32_t vec_dot2_i16(vec_i16_t a, vec_i16_t b)
{
    return (vec_i32_t)X86(madd_epi16)((vec_int_t)a, (vec_int_t)b);
}

#if VEC_BYTES < 64
VEC_INLINE uint64_t vec_bits_i8(vec_i8_t mask)
{
    return (uint32_t)X86(movemask_epi8)((vec_int_t)mask);
}
#endif

#ifdef __SSE4_1__

VEC_BINARY(min, i32, vec_int_t, X86(min_epi32))
VEC_BINARY(max, i32, vec_int_t, X86(max_epi32))

VEC_INLINE vec_u8_t vec_abs_i8(vec_i8_t v)
{
    return (vec_u8_t)X86(abs_epi8)((vec_int_t)v);
}

VEC_INLINE vec_i16_t vec_abs_i16(vec_i16_t v)
{
    return (vec_i16_t)X86(abs_epi16)((vec_int_t)v);
}

VEC_INLINE vec_i16_t vec_dot2_u8i8(vec_u8_t a, vec_i8_t b)
{
    return (vec_i16_t)X86(maddubs_epi16)((vec_int_t)a, (vec_int_t)b);
}

#if VEC_BYTES < 64
/* Each 16-byte block looks its nibbles up in a table of its own. */
VEC_INLINE vec_u8_t vec_popcount_u8(vec_u8_t v)
{
    static const uint8_t table[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4,
                                    0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    const vec_int_t counts = (vec_int_t)vec_load_u8(table);
    const vec_u8_t high = (vec_u8_t)((vec_u16_t)v >> 4) & 15;
    return (vec_u8_t)X86(shuffle_epi8)(counts, (vec_int_t)(v & 15)) +
           (vec_u8_t)X86(shuffle_epi8)(counts, (vec_int_t)high);
}
#endif

#endif
#endif
