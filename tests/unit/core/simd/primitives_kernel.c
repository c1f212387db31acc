#include "tests/unit/core/simd/primitives_kernel.h"

#include "core/base/numbers.h"
#include "core/simd/transpose.h"
#include "tests/support/check.h"

#include <stdlib.h>

/* Lane i of the vector must equal the expression in i. */
#define LANES(vector, expected)                                                                    \
    do {                                                                                           \
        const __typeof__(vector) got = (vector);                                                   \
        for (int i = 0; i < (int)(sizeof got / sizeof got[0]); i++)                                \
            CHECK_THAT(got[i] == (expected), "lane %d of %d bytes: %s", i, VEC_BYTES, #vector);    \
    } while (0)

static void check_bytes(vec_u8_t a, vec_u8_t b)
{
    LANES(vec_min_u8(a, b), smrf_min(a[i], b[i]));
    LANES(vec_max_u8(a, b), smrf_max(a[i], b[i]));
    LANES(vec_adds_u8(a, b), smrf_min(a[i] + b[i], 255));
    LANES(vec_subs_u8(a, b), smrf_max(a[i] - b[i], 0));
    LANES(vec_avg_u8(a, b), (a[i] + b[i] + 1) / 2);
    LANES(vec_absdiff_u8(a, b), abs(a[i] - b[i]));
    LANES(vec_abs_i8((vec_i8_t)a), abs((int8_t)a[i]));
    LANES(vec_popcount_u8(a), __builtin_popcount(a[i]));
    LANES(vec_zip_low_u8(a, b), (i % 2 ? b : a)[i / 16 * 16 + i % 16 / 2]);
    LANES(vec_zip_high_u8(a, b), (i % 2 ? b : a)[i / 16 * 16 + i % 16 / 2 + 8]);

    int dots[VEC_16S] = {0};
    for (int i = 0; i < VEC_BYTES; i++)
        dots[i / 2] += (a[i] & 127) * (int8_t)b[i];
    LANES(vec_dot2_u8i8(a & 127, (vec_i8_t)b), dots[i]);

    const vec_i8_t p = vec_select_i8((vec_i8_t)b >> 1 < -63, vec_splat_i8(-63), (vec_i8_t)b >> 1);
    int sums[VEC_32S] = {0};
    for (int i = 0; i < VEC_BYTES; i++)
        sums[i / 4] += ((a[i] & 127) + (a[i] >> 1)) * p[i];
    LANES(vec_add_dot8_u8i8(vec_ramp_i32(), a & 127, p, a >> 1, p), i + sums[i]);
    LANES((vec_u8_t)(a > b) & 1, (int)(vec_bits_i8(a > b) >> i & 1));
    int whole_sums[VEC_32S] = {0};
    for (int i = 0; i < VEC_BYTES; i++)
        whole_sums[i / 4] += a[i] * p[i];
    LANES(vec_add_dot4_u8i8(vec_ramp_i32(), a, p), i + whole_sums[i]);
}

static void check_words(vec_u16_t a, vec_u16_t b)
{
    const vec_i16_t p = (vec_i16_t)a, q = (vec_i16_t)b;
    LANES(vec_subs_u16(a, b), smrf_max(a[i] - b[i], 0));
    LANES(vec_mulhi_u16(a, b), (uint32_t)a[i] * b[i] >> 16);
    LANES(vec_min_i16(p, q), smrf_min(p[i], q[i]));
    LANES(vec_max_i16(p, q), smrf_max(p[i], q[i]));
    LANES(vec_adds_i16(p, q), smrf_clamp(p[i] + q[i], INT16_MIN, INT16_MAX));
    LANES(vec_abs_i16(p), (int16_t)abs(p[i]));
    LANES(vec_dot2_i16(p >> 1, q), (p[i + i] >> 1) * q[i + i] + (p[i + i + 1] >> 1) * q[i + i + 1]);
    LANES(vec_pack_u8(p >> 6, q), smrf_clamp(i < VEC_16S ? p[i] >> 6 : q[i - VEC_16S], 0, 255));
    LANES(vec_select_i16(p < q, p, vec_ramp_i16()), p[i] < q[i] ? p[i] : i);
}

static void check_wide_lanes(vec_i32_t a, vec_i32_t b)
{
    LANES(vec_min_i32(a, b), smrf_min(a[i], b[i]));
    LANES(vec_max_i32(a, b), smrf_max(a[i], b[i]));
    LANES(vec_pack_i16(a >> 15, b),
          smrf_clamp(i < VEC_32S ? a[i] >> 15 : b[i - VEC_32S], INT16_MIN, INT16_MAX));
    const vec_f32_t p = vec_to_f32(a) / 7, q = vec_to_f32(b);
    LANES(vec_min_f32(p, q), fminf(p[i], q[i]));
    LANES(vec_max_f32(p, q), fmaxf(p[i], q[i]));
    LANES(vec_sqrt_f32(vec_abs_f32(p)), sqrtf(fabsf(p[i])));
    LANES(vec_to_i32(p), (int32_t)p[i]);
}

static void check_moves(const uint8_t *bytes)
{
    uint16_t words[VEC_32S];
    memcpy(words, bytes, sizeof words);
    LANES(vec_widen_u8(bytes), bytes[i]);
    LANES(vec_widen_twice_u8(bytes), bytes[i]);
    LANES(vec_widen_u16(words), words[i]);
    uint8_t transposed[VEC_BYTES][VEC_TRANSPOSE_ROWS];
    vec_transpose_u8((uint8_t *)transposed, VEC_TRANSPOSE_ROWS, bytes, VEC_BYTES);
    for (int row = 0; row < VEC_TRANSPOSE_ROWS; row++)
        LANES(vec_load_u8(bytes + (ptrdiff_t)row * VEC_BYTES), transposed[i][row]);
}

/* Places that stray by up to spread words from the quick ones. */
static void check_gather(const uint8_t *bytes, int spread)
{
    uint16_t words[512];
    memcpy(words, bytes, sizeof words);
    const vec_i32_t places = 100 + 2 * vec_ramp_i32() + vec_widen_twice_u8(bytes) % spread;
    LANES(vec_gather_u32(words, places), (words[places[i]] | (uint32_t)words[places[i] + 1] << 16));
}

static void check(const uint8_t *bytes)
{
    const vec_u8_t a = vec_load_u8(bytes), b = vec_load_u8(bytes + VEC_BYTES);
    check_bytes(a, b);
    check_words((vec_u16_t)a, (vec_u16_t)b);
    check_wide_lanes((vec_i32_t)a, (vec_i32_t)b);
    check_moves(bytes);
    for (int spread = 1; spread < 40; spread++)
        check_gather(bytes, spread);
}

const primitives_t SMRF_TIER(primitives) = {check};
