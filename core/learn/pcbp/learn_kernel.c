/* Each lane sums its own products in order, and none is fused, so every tier agrees. */
#include "core/learn/pcbp/learn_kernel.h"

#include "core/simd/vec.h"

#define TILE_ROWS 4
#define NEGLIGIBLE 1e-12f
#define GOLDEN 0x9e3779b9u /* its multiples spread evenly over 32 bits */

VEC_INLINE void multiply_tile(const smrf_product_t *product, ptrdiff_t row, int column, int vectors)
{
    vec_f32_t sums[TILE_ROWS][2] = {0};
    const ptrdiff_t width = product->width, row_step = product->row_step;
    const float *a = product->a + row * row_step, *b = product->b + column;
    for (int k = 0; k < product->depth; k++, a += product->depth_step, b += width)
        for (int r = 0; r < TILE_ROWS; r++)
            for (ptrdiff_t v = 0; v < vectors; v++)
                sums[r][v] += a[r * row_step] * vec_load_f32(b + v * VEC_32S);
    for (int r = 0; r < TILE_ROWS; r++)
        for (ptrdiff_t v = 0; v < vectors; v++)
            vec_store_f32(product->to + (row + r) * width + column + v * VEC_32S, sums[r][v]);
}

static void multiply(const smrf_product_t *shared)
{
    const smrf_product_t product = *shared;
    for (int row = 0; row < product.rows; row += TILE_ROWS) {
        int column = 0;
        for (; column + 2 * VEC_32S <= product.width; column += 2 * VEC_32S)
            multiply_tile(&product, row, column, 2);
        if (VEC_32S == SMRF_NN_LANES && column < product.width)
            multiply_tile(&product, row, column, 1);
    }
}

static void mix(float *to, float keep, const float *from, float scale, int count)
{
    for (int i = 0; i < count; i += VEC_32S) {
        const vec_f32_t sum = keep * vec_load_f32(to + i) + scale * vec_load_f32(from + i);
        vec_store_f32(to + i, vec_select_f32(vec_abs_f32(sum) < NEGLIGIBLE, vec_splat_f32(0), sum));
    }
}

static void add_scaled(float *to, const float *from, float scale, int count)
{
    for (int i = 0; i < count; i += VEC_32S)
        vec_store_f32(to + i, vec_load_f32(to + i) + scale * vec_load_f32(from + i));
}

static float largest_size(const float *values, int count)
{
    vec_f32_t sizes = vec_splat_f32(NEGLIGIBLE);
    for (int i = 0; i < count; i += VEC_32S)
        sizes = vec_max_f32(sizes, vec_abs_f32(vec_load_f32(values + i)));
    float largest = 0;
    for (int lane = 0; lane < VEC_32S; lane++)
        largest = smrf_maxf(largest, sizes[lane]);
    return largest;
}

static void round_weights(int8_t *to, const float *from, float gain, int rows, int outputs)
{
    for (ptrdiff_t row = 0; row < rows; row += 4) {
        for (ptrdiff_t o = 0; o < outputs; o += VEC_32S) {
            vec_u32_t quads = {0};
            for (int k = 0; k < 4; k++) {
                const vec_f32_t weights = vec_load_f32(from + (row + k) * outputs + o);
                quads |= (vec_u32_t)vec_to_i32(gain * weights + (SMRF_NN_ZERO + 0.5f)) << 8 * k;
            }
            vec_store_i8(to + row * outputs + 4 * o, (vec_i8_t)quads - SMRF_NN_ZERO);
        }
    }
}

static void round_deltas(uint8_t *to, const float *from, float gain, uint32_t seed, int count)
{
    vec_u32_t dither = (vec_u32_t)vec_ramp_i32() * GOLDEN + seed;
    for (int i = 0; i < count; i += VEC_BYTES) {
        vec_i32_t whole[4];
        for (ptrdiff_t k = 0; k < 4; k++, dither += VEC_32S * GOLDEN) {
            const vec_i32_t fine = vec_to_i32(65536 * gain * vec_load_f32(from + i + k * VEC_32S));
            whole[k] = (fine + (vec_i32_t)(dither >> 16)) >> 16;
        }
        vec_store_u8(to + i, vec_pack_u8(vec_pack_i16(whole[0], whole[1]) + SMRF_NN_ZERO,
                                         vec_pack_i16(whole[2], whole[3]) + SMRF_NN_ZERO));
    }
}

static void silence_clipped(uint8_t *restrict deltas, const uint8_t *restrict values, int count)
{
    for (int i = 0; i < count; i++)
        deltas[i] = (uint8_t)(values[i] - 1) < SMRF_NN_TOP - 1 ? deltas[i] : SMRF_NN_ZERO;
}

static void interleave(uint8_t *to, const uint8_t *from, ptrdiff_t band, uint8_t zero, int count)
{
    for (ptrdiff_t i = 0; i < count; i += VEC_BYTES) {
        vec_u8_t rows[4];
        for (int k = 0; k < 4; k++)
            rows[k] = vec_load_u8(from + k * band + i) - zero;
        const vec_u8_t low[2] = {vec_zip_low_u8(rows[0], rows[2]),
                                 vec_zip_low_u8(rows[1], rows[3])};
        const vec_u8_t high[2] = {vec_zip_high_u8(rows[0], rows[2]),
                                  vec_zip_high_u8(rows[1], rows[3])};
        vec_scatter_blocks_u8(to + 4 * i, 64, vec_zip_low_u8(low[0], low[1]));
        vec_scatter_blocks_u8(to + 4 * i + 16, 64, vec_zip_high_u8(low[0], low[1]));
        vec_scatter_blocks_u8(to + 4 * i + 32, 64, vec_zip_low_u8(high[0], high[1]));
        vec_scatter_blocks_u8(to + 4 * i + 48, 64, vec_zip_high_u8(high[0], high[1]));
    }
}

const smrf_learn_kernels_t SMRF_TIER(smrf_learn_kernels) = {
    .multiply = multiply,
    .mix = mix,
    .add_scaled = add_scaled,
    .largest_size = largest_size,
    .round_weights = round_weights,
    .round_deltas = round_deltas,
    .silence_clipped = silence_clipped,
    .interleave = interleave,
};
