/* Each lane sums its own products in order, and none is fused, so every tier agrees. */
#include "core/learn/net/float_kernel.h"

#include "core/simd/vec.h"

#define TILE_ROWS 6
#define DEPTH_BLOCK 192 /* keeps b's part in the nearest cache */

/* The last tile repeats the last row to fill itself. */
VEC_INLINE void multiply_tile(const smrf_product_t *product, int row, int column, int first,
                              int end, int vectors)
{
    const float *a[TILE_ROWS];
    float *to[TILE_ROWS];
    vec_f32_t sums[TILE_ROWS][2];
#pragma GCC unroll 6
    for (int r = 0; r < TILE_ROWS; r++) {
        const int i = smrf_min(row + r, product->rows - 1);
        a[r] = product->a + product->a_rows[i];
        to[r] = product->to + product->to_rows[i] + column;
        const float *start = product->start && first == 0 ? product->start + column : to[r];
        for (ptrdiff_t v = 0; v < vectors; v++)
            sums[r][v] = vec_load_f32(start + v * VEC_32S);
    }
    const ptrdiff_t width = product->width;
    const float *b = product->b + first * width + column;
    for (int k = first; k < end; k++, b += width) {
        const ptrdiff_t at = product->a_columns[k];
        for (int r = 0; r < TILE_ROWS; r++)
            for (ptrdiff_t v = 0; v < vectors; v++)
                sums[r][v] += a[r][at] * vec_load_f32(b + v * VEC_32S);
    }
    const bool clip = product->clip && end == product->depth;
#pragma GCC unroll 6
    for (int r = 0; r < TILE_ROWS; r++) {
        for (ptrdiff_t v = 0; v < vectors; v++) {
            const vec_f32_t sum = sums[r][v], top = vec_splat_f32(SMRF_NET_CEILING);
            vec_store_f32(to[r] + v * VEC_32S,
                          clip ? vec_min_f32(vec_max_f32(sum, vec_splat_f32(0)), top) : sum);
        }
    }
}

static void multiply(const smrf_product_t *shared)
{
    const smrf_product_t product = *shared;
    const int block = product.depth < product.rows ? product.depth : DEPTH_BLOCK;
    for (int first = 0; first < product.depth; first += block) {
        const int end = smrf_min(first + block, product.depth);
        for (int row = 0; row < product.rows; row += TILE_ROWS) {
            int column = 0;
            for (; column + 2 * VEC_32S <= product.width; column += 2 * VEC_32S)
                multiply_tile(&product, row, column, first, end, 2);
            if (VEC_32S == SMRF_NET_LANES && column < product.width)
                multiply_tile(&product, row, column, first, end, 1);
        }
    }
}

static void add_scaled(float *to, const float *from, float scale, int count)
{
    for (int i = 0; i < count; i += VEC_32S)
        vec_store_f32(to + i, vec_load_f32(to + i) + scale * vec_load_f32(from + i));
}

static void pass_unclipped(float *to, const float *gradients, const float *values, int count)
{
    for (int i = 0; i < count; i += VEC_32S) {
        const vec_f32_t value = vec_load_f32(values + i);
        const vec_i32_t unclipped = (value > 0) & (value < SMRF_NET_CEILING);
        vec_store_f32(to + i,
                      vec_select_f32(unclipped, vec_load_f32(gradients + i), vec_splat_f32(0)));
    }
}

const smrf_float_kernels_t SMRF_TIER(smrf_float_kernels) = {
    .multiply = multiply,
    .add_scaled = add_scaled,
    .pass_unclipped = pass_unclipped,
};
