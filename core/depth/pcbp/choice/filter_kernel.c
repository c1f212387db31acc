/* Sums are exact integers, and what follows them is lane by lane, so every tier agrees. */
#include "core/depth/pcbp/choice/filter_kernel.h"

#include "core/simd/vec.h"

/* A tile is four or eight pixels by up to this many vectors of outputs, and stays in registers. */
#define MAX_VECTORS (VEC_BYTES == 64 ? 4 : 2)
#define MAX_PIXELS 8

typedef struct {
    vec_i32_t of[MAX_PIXELS][MAX_VECTORS];
} tile_t;

VEC_INLINE vec_u8_t splat_quad(const uint8_t *bytes)
{
    int32_t quad;
    memcpy(&quad, bytes, sizeof quad);
    return (vec_u8_t)vec_splat_i32(quad);
}

VEC_INLINE tile_t multiply(const uint8_t *const from[], int pixels, const smrf_filter_t *filter,
                           int output, int vectors)
{
    tile_t tile = {0};
    const ptrdiff_t row = 4 * (ptrdiff_t)filter->outputs;
    const int8_t *weights = filter->weights + 4 * (ptrdiff_t)output;
    for (int q = 0; q < filter->quads; q += 2, weights += 2 * row) {
        const ptrdiff_t first = filter->places[q], second = filter->places[q + 1];
#pragma GCC unroll 8
        for (int p = 0; p < pixels; p++) {
            const vec_u8_t a = splat_quad(from[p] + first), b = splat_quad(from[p] + second);
#pragma GCC unroll 4
            for (ptrdiff_t v = 0; v < vectors; v++)
                tile.of[p][v] =
                    vec_add_dot8_u8i8(tile.of[p][v], a, vec_load_i8(weights + v * VEC_BYTES), b,
                                      vec_load_i8(weights + row + v * VEC_BYTES));
        }
    }
    return tile;
}

VEC_INLINE vec_i32_t clipped(vec_f32_t value)
{
    return vec_to_i32(
        vec_min_f32(vec_max_f32(value, vec_splat_f32(0)), vec_splat_f32(SMRF_NN_TOP)));
}

/* Stores a vector of outputs for each of four pixels. One of bytes and scores is NULL. */
VEC_INLINE void store_four(uint8_t *bytes, float *scores, const ptrdiff_t at[4], int output,
                           const vec_f32_t values[4])
{
    const vec_u8_t packed = vec_pack_u8(vec_pack_i16(clipped(values[0]), clipped(values[1])),
                                        vec_pack_i16(clipped(values[2]), clipped(values[3])));
#pragma GCC unroll 4
    for (ptrdiff_t p = 0; p < 4; p++) {
        if (scores)
            vec_store_f32(scores + at[p] + output, values[p]);
        else
            memcpy(bytes + at[p] + output, (const uint8_t *)&packed + p * VEC_32S, VEC_32S);
    }
}

/* The last tile repeats the last pixel to fill itself. */
VEC_INLINE void apply(uint8_t *bytes, float *scores, const uint8_t *from, int count,
                      const smrf_filter_t *filter, int output, int vectors)
{
    const int pixels = vectors == 1 ? MAX_PIXELS : 4;
    for (int first = 0; first < count; first += pixels) {
        const uint8_t *inputs[MAX_PIXELS];
        ptrdiff_t at[MAX_PIXELS];
#pragma GCC unroll 8
        for (int p = 0; p < pixels; p++) {
            const ptrdiff_t pixel = smrf_min(first + p, count - 1);
            inputs[p] = from + pixel * filter->from_step;
            at[p] = pixel * filter->to_step;
        }
        const tile_t tile = multiply(inputs, pixels, filter, output, vectors);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            const vec_f32_t biases = vec_load_f32(filter->biases + (output + v * VEC_32S));
            vec_f32_t values[MAX_PIXELS];
#pragma GCC unroll 8
            for (int p = 0; p < pixels; p++)
                values[p] = vec_to_f32(tile.of[p][v]) * filter->scale + biases;
#pragma GCC unroll 2
            for (int p = 0; p < pixels; p += 4)
                store_four(bytes, scores, at + p, output + v * VEC_32S, values + p);
        }
    }
}

VEC_INLINE void apply_all(uint8_t *bytes, float *scores, const uint8_t *from, int count,
                          const smrf_filter_t *shared)
{
    const smrf_filter_t filter = *shared;
    for (int output = 0, vectors; output < filter.outputs; output += vectors * VEC_32S) {
        vectors = smrf_min((filter.outputs - output) / VEC_32S, MAX_VECTORS);
        if (vectors == MAX_VECTORS) /* as a constant, the count unrolls the tile */
            apply(bytes, scores, from, count, &filter, output, MAX_VECTORS);
        else if (MAX_VECTORS > 3 && vectors == 3)
            apply(bytes, scores, from, count, &filter, output, 3);
        else if (MAX_VECTORS > 2 && vectors == 2)
            apply(bytes, scores, from, count, &filter, output, 2);
        else if (VEC_32S == SMRF_NN_LANES)
            apply(bytes, scores, from, count, &filter, output, 1);
    }
}

__attribute__((nonnull)) static void activate(uint8_t *to, const uint8_t *from, int count,
                                              const smrf_filter_t *filter)
{
    apply_all(to, NULL, from, count, filter);
}

__attribute__((nonnull)) static void score(float *to, const uint8_t *from, int count,
                                           const smrf_filter_t *filter)
{
    apply_all(NULL, to, from, count, filter);
}

const smrf_net_kernels_t SMRF_TIER(smrf_net_kernels) = {
    .activate = activate,
    .score = score,
};
