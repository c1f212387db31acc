/* Sums are exact integers, and what follows them is lane by lane, so every tier agrees. */
#include "core/nn/run_kernel.h"

#include "core/nn/convolve_vec.h"

/* A tile is four or eight pixels by some vectors of channels, and stays in registers. */
#define MAX_VECTORS (VEC_BYTES == 64 ? 4 : 2)
#define MAX_PIXELS 8

typedef struct {
    vec_i32_t of[MAX_PIXELS][MAX_VECTORS];
} tile_t;

/* Inputs come in eights, so the second group of four lies right after the first. */
VEC_INLINE tile_t multiply(const uint8_t *const from[], int pixels, const smrf_nn_node_t *node,
                           const int *taps, int channel, int vectors)
{
    tile_t tile = {0};
    const ptrdiff_t row = 4 * (ptrdiff_t)node->channels;
    const int8_t *weights = node->weights + 4 * (ptrdiff_t)channel;
    for (const int *end = taps + node->fan_in / 4; taps < end; taps += 2, weights += 2 * row) {
#pragma GCC unroll 8
        for (int p = 0; p < pixels; p++) {
            const vec_u8_t a = splat_quad(from[p] + *taps), b = splat_quad(from[p] + *taps + 4);
#pragma GCC unroll 4
            for (ptrdiff_t v = 0; v < vectors; v++)
                tile.of[p][v] =
                    vec_add_dot8_u8i8(tile.of[p][v], a, vec_load_i8(weights + v * VEC_BYTES), b,
                                      vec_load_i8(weights + row + v * VEC_BYTES));
        }
    }
    return tile;
}

VEC_INLINE void store_floats(float *to, const ptrdiff_t at[4], const vec_f32_t values[4])
{
#pragma GCC unroll 4
    for (int p = 0; p < 4; p++)
        vec_store_f32(to + at[p], values[p]);
}

/* The last tile repeats the last pixel to fill itself. */
VEC_INLINE void convolve_channels(const smrf_nn_conv_row_t *row, const smrf_nn_node_t *node,
                                  int channel, int vectors)
{
    const int pixels = 2 * vectors <= MAX_VECTORS ? MAX_PIXELS : 4;
    const vec_f32_t top = top_of(node);
    for (int first = 0; first < row->width; first += pixels) {
        const uint8_t *inputs[MAX_PIXELS];
#pragma GCC unroll 8
        for (int p = 0; p < pixels; p++)
            inputs[p] = row->from + (ptrdiff_t)smrf_min(first + p, row->width - 1) * row->from_step;
        const tile_t tile = multiply(inputs, pixels, node, row->taps, channel, vectors);
        ptrdiff_t at[MAX_PIXELS];
#pragma GCC unroll 8
        for (int p = 0; p < pixels; p++)
            at[p] = (ptrdiff_t)smrf_min(first + p, row->width - 1) * node->channels;
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            const int c = channel + v * VEC_32S;
            const vec_f32_t scales = vec_load_f32(node->scales + c);
            const vec_f32_t biases = vec_load_f32(node->biases + c);
            vec_f32_t values[MAX_PIXELS];
#pragma GCC unroll 8
            for (int p = 0; p < pixels; p++)
                values[p] = vec_to_f32(tile.of[p][v]) * scales + biases;
#pragma GCC unroll 2
            for (int p = 0; p < pixels; p += 4) {
                if (row->floats)
                    store_floats(row->floats + c, at + p, values + p);
                else
                    store_bytes(row->bytes + c, at + p, row->with ? row->with + c : NULL, at + p,
                                values + p, top);
            }
        }
    }
}

static void convolve(const smrf_nn_conv_row_t *shared)
{
    const smrf_nn_conv_row_t row = *shared; /* copies, which no store can change */
    const smrf_nn_node_t node = *row.node;
    for (int channel = 0, vectors; channel < node.channels; channel += vectors * VEC_32S) {
        const int left = (node.channels - channel) / VEC_32S;
        vectors = smrf_div_up(left, smrf_div_up(left, MAX_VECTORS));
        if (vectors == MAX_VECTORS) /* as a constant, the count unrolls the tile */
            convolve_channels(&row, &node, channel, MAX_VECTORS);
        else if (MAX_VECTORS > 3 && vectors == 3)
            convolve_channels(&row, &node, channel, 3);
        else if (MAX_VECTORS > 2 && vectors == 2)
            convolve_channels(&row, &node, channel, 2);
        else if (VEC_32S == SMRF_NN_LANES)
            convolve_channels(&row, &node, channel, 1);
    }
}

static void add(uint8_t *restrict to, const uint8_t *restrict a, const uint8_t *restrict b,
                int count)
{
    for (int i = 0; i < count; i++)
        to[i] = (uint8_t)smrf_min(a[i] + b[i], SMRF_NN_TOP);
}

/* Where a pixel is narrower than a vector, each store spills over the next pixel, which is then
 * written in its turn; so only the row's last bytes need care. */
VEC_INLINE void store_up_to(uint8_t *to, const uint8_t *end, vec_u8_t v)
{
    if (end - to >= VEC_BYTES)
        vec_store_u8(to, v);
    else
        memcpy(to, &v, (size_t)(end - to));
}

static void upsample(uint8_t *to, const uint8_t *upper, const uint8_t *lower, int width,
                     int channels)
{
    const uint8_t *end = to + (ptrdiff_t)width * channels;
    for (int x = 0; x < width; x++, to += channels) {
        const int left = x / 2 * channels, right = smrf_min(x + 1, width - 1) / 2 * channels;
        for (int c = 0; c < channels; c += VEC_BYTES) {
            const vec_u8_t a =
                vec_avg_u8(vec_load_u8(upper + left + c), vec_load_u8(lower + left + c));
            const vec_u8_t b =
                vec_avg_u8(vec_load_u8(upper + right + c), vec_load_u8(lower + right + c));
            store_up_to(to + c, end, ~vec_avg_u8(~a, ~b)); /* rounds down, as the first rounds up */
        }
    }
}

static void copy(uint8_t *to, int to_step, const uint8_t *from, int from_step, int width,
                 int channels)
{
    for (int x = 0; x < width; x++, to += to_step, from += from_step)
        for (int c = 0; c < channels; c += SMRF_NN_LANES)
            memcpy(to + c, from + c, SMRF_NN_LANES);
}

const smrf_nn_run_kernels_t SMRF_TIER(smrf_nn_run_kernels) = {convolve, add, upsample, copy};
