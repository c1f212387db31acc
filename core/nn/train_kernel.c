/* Each lane is a channel of its own, and sums run in one order, so every tier agrees. */
#include "core/nn/train_kernel.h"

#include "core/nn/nn.h"
#include "core/simd/vec.h"

/* A tile of C stays in registers. */
#define TILE_ROWS 6
#define MAX_VECTORS (VEC_BYTES == 64 ? 4 : 2)

#define TOP ((float)SMRF_NN_TOP / SMRF_NN_ONE)

/* The last tile repeats the last row to fill itself. */
VEC_INLINE void multiply_tile(const smrf_nn_product_t *product, int first, int column, int vectors)
{
    const float *a[TILE_ROWS], *b = product->b + column;
#pragma GCC unroll 6
    for (int i = 0; i < TILE_ROWS; i++)
        a[i] = product->a + product->a_rows[smrf_min(first + i, product->rows - 1)];
    vec_f32_t sums[TILE_ROWS][MAX_VECTORS] = {0};
    for (int k = 0; k < product->depth; k++, b += product->columns) {
        const ptrdiff_t at = product->a_columns[k];
#pragma GCC unroll 6
        for (int i = 0; i < TILE_ROWS; i++)
#pragma GCC unroll 4
            for (ptrdiff_t v = 0; v < vectors; v++)
                sums[i][v] += a[i][at] * vec_load_f32(b + v * VEC_32S);
    }
#pragma GCC unroll 6
    for (int i = 0; i < TILE_ROWS; i++) {
        if (first + i >= product->rows)
            break;
        float *c = product->c + product->c_rows[first + i] + column;
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++, c += VEC_32S)
            vec_store_f32(c, product->add ? vec_load_f32(c) + sums[i][v] : sums[i][v]);
    }
}

static void multiply(const smrf_nn_product_t *shared)
{
    const smrf_nn_product_t product = *shared; /* a copy, which no store can change */
    for (int column = 0, vectors; column < product.columns; column += vectors * VEC_32S) {
        const int left = (product.columns - column) / VEC_32S;
        vectors = smrf_div_up(left, smrf_div_up(left, MAX_VECTORS));
        for (int first = 0; first < product.rows; first += TILE_ROWS) {
            if (vectors == MAX_VECTORS) /* as a constant, the count unrolls the tile */
                multiply_tile(&product, first, column, MAX_VECTORS);
            else if (MAX_VECTORS > 3 && vectors == 3)
                multiply_tile(&product, first, column, 3);
            else if (MAX_VECTORS > 2 && vectors == 2)
                multiply_tile(&product, first, column, 2);
            else if (VEC_32S == SMRF_NN_LANES)
                multiply_tile(&product, first, column, 1);
        }
    }
}

VEC_INLINE void accumulate(float *to, vec_f32_t v)
{
    vec_store_f32(to, vec_load_f32(to) + v);
}

static void add_moments(float *sums, float *squares, const smrf_nn_row_t *row)
{
    for (int c = 0; c < row->channels; c += VEC_32S) {
        vec_f32_t sum = {0}, square = {0};
        for (int i = c, end = row->width * row->channels; i < end; i += row->channels) {
            const vec_f32_t z = vec_load_f32(row->z + i);
            sum += z;
            square += z * z;
        }
        accumulate(sums + c, sum);
        accumulate(squares + c, square);
    }
}

static void activate(const smrf_nn_row_t *shared, const float *scales, const float *offsets)
{
    const smrf_nn_row_t row = *shared;
    for (int x = 0, i = 0; x < row.width; x++) {
        for (int c = 0; c < row.channels; c += VEC_32S, i += VEC_32S) {
            vec_f32_t value =
                vec_load_f32(scales + c) * vec_load_f32(row.z + i) + vec_load_f32(offsets + c);
            if (row.with)
                value += vec_load_f32(row.with + i);
            if (row.clipped)
                value = vec_min_f32(vec_max_f32(value, vec_splat_f32(0)), vec_splat_f32(TOP));
            vec_store_f32(row.values + i, value);
        }
    }
}

static void deactivate(float *sums, float *products, const smrf_nn_row_t *shared)
{
    const smrf_nn_row_t row = *shared;
    for (int c = 0; c < row.channels; c += VEC_32S) {
        vec_f32_t sum = {0}, product = {0};
        for (int i = c, end = row.width * row.channels; i < end; i += row.channels) {
            vec_f32_t gradient = vec_load_f32(row.gradients + i);
            if (row.clipped) {
                const vec_f32_t value = vec_load_f32(row.values + i);
                gradient = vec_select_f32((value > 0) & (value < TOP), gradient, vec_splat_f32(0));
                vec_store_f32(row.gradients + i, gradient);
            }
            if (row.with_gradients)
                accumulate(row.with_gradients + i, gradient);
            sum += gradient;
            product += gradient * vec_load_f32(row.z + i);
        }
        accumulate(sums + c, sum);
        accumulate(products + c, product);
    }
}

static void denormalise(const smrf_nn_row_t *shared, const float *terms)
{
    const smrf_nn_row_t row = *shared;
    const float *by_z = terms + row.channels, *constants = by_z + row.channels;
    for (int x = 0, i = 0; x < row.width; x++)
        for (int c = 0; c < row.channels; c += VEC_32S, i += VEC_32S)
            vec_store_f32(row.z + i, vec_load_f32(terms + c) * vec_load_f32(row.gradients + i) +
                                         vec_load_f32(by_z + c) * vec_load_f32(row.z + i) +
                                         vec_load_f32(constants + c));
}

static void mix(float *to, int to_step, float keep, const float *from, int from_step, float weight,
                int width, int count)
{
    for (int x = 0; x < width; x++, to += to_step, from += from_step)
        for (int c = 0; c < count; c += VEC_32S)
            vec_store_f32(to + c, keep * vec_load_f32(to + c) + weight * vec_load_f32(from + c));
}

const smrf_nn_train_kernels_t SMRF_TIER(smrf_nn_train_kernels) = {
    multiply, add_moments, activate, deactivate, denormalise, mix,
};
