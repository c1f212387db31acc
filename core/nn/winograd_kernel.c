/* Winograd's F(2x2, 3x3) (Lavin and Gray, CVPR 2016) in bytes. A tile of 2x2 outputs is
 *
 *     A' [sum over input channels of (G g G') . (B' d B)] A,
 *
 * where g is a 3x3 filter and d the 4x4 inputs around the tile: 16 products in place of 36. Along
 * each axis B' gives d0 - d2, d1 + d2, d2 - d1 and d1 - d3; 2 G gives 2 g0, g0 + g1 + g2,
 * g0 - g1 + g2 and 2 g2; A' gives m0 + m1 + m2 and m1 - m2 - m3.
 *
 * To fit bytes, B' d B is halved and G g G' is quantised again. Each adds about the noise that
 * quantising the net did. All sums are exact, so every tier agrees.
 *
 * With no instruction for four products, widening each pair to 32 bits would cost as much as
 * multiplying it. So a run of inputs is added up in 16 bits, which wrap. The run starts at minus
 * what it would be for inputs of 128, and G g G' is kept small enough that it then ends in range.
 */
#include "core/nn/winograd_kernel.h"

#include "core/nn/convolve_vec.h"

#define TERMS SMRF_WINOGRAD_TERMS
#define TILES SMRF_WINOGRAD_TILES

/* The tiles, and the most vectors of channels, whose sums stay in registers. */
#define TILES_AT_ONCE (VEC_BYTES == 64 ? 8 : 4)
#define MAX_VECTORS (VEC_BYTES == 64 ? 3 : 2)

#define GAIN_BITS 9 /* of the factor that brings a channel's weights back into range */
#define RUN SMRF_WINOGRAD_RUN
#define MOST_RUN_WEIGHT 251 /* of the eight in a 16-bit lane; rounding may bring it to 255 */
#define SUM_TERM 5          /* the one term of B' d B with no difference in it */
#define DIFFERENCE_ZERO 128

/* A term's bytes for a group of tiles, with room for a vector's spill. */
#define TERM_BYTES (TILES * SMRF_WINOGRAD_MAX_INPUTS + 64)

VEC_INLINE void spread_filter(vec_i16_t *to, ptrdiff_t step, vec_i16_t a, vec_i16_t b, vec_i16_t c)
{
    to[0] = a + a;
    to[step] = a + c + b;
    to[2 * step] = a + c - b;
    to[3 * step] = c + c;
}

/* 4 G g G', for the even or the odd bytes of a vector of weights. */
VEC_INLINE void transform_filters(vec_i16_t terms[TERMS], const int8_t *weights, ptrdiff_t tap_step,
                                  int odd)
{
    vec_i16_t taps[9], columns[12];
#pragma GCC unroll 9
    for (int tap = 0; tap < 9; tap++)
        taps[tap] = (vec_i16_t)((vec_u16_t)vec_load_i8(weights + tap * tap_step) << 8 * !odd) >> 8;
#pragma GCC unroll 3
    for (int x = 0; x < 3; x++)
        spread_filter(columns + x, 3, taps[x], taps[3 + x], taps[6 + x]);
#pragma GCC unroll 4
    for (ptrdiff_t y = 0; y < 4; y++)
        spread_filter(terms + 4 * y, 1, columns[3 * y], columns[3 * y + 1], columns[3 * y + 2]);
}

/* A' m A: a tile's four pixels, row by row. */
VEC_INLINE void transform_sums(vec_i32_t pixels[4], const vec_i32_t *sums, ptrdiff_t step)
{
    vec_i32_t rows[2][4];
#pragma GCC unroll 4
    for (ptrdiff_t x = 0; x < 4; x++) {
        const vec_i32_t *m = sums + x * step;
        rows[0][x] = m[0] + m[4 * step] + m[8 * step];
        rows[1][x] = m[4 * step] - m[8 * step] - m[12 * step];
    }
#pragma GCC unroll 2
    for (ptrdiff_t y = 0; y < 2; y++) {
        pixels[2 * y] = rows[y][0] + rows[y][1] + rows[y][2];
        pixels[2 * y + 1] = rows[y][1] - rows[y][2] - rows[y][3];
    }
}

/* Each sixteen channels have their weights together: term by term, four inputs at a time. */
#define QUAD_BYTES ((ptrdiff_t)4 * SMRF_NN_LANES)

VEC_INLINE ptrdiff_t weights_at(ptrdiff_t inputs, int channel)
{
    const ptrdiff_t lane = channel % SMRF_NN_LANES;
    return (channel - lane) * TERMS * inputs + 4 * lane;
}

/* Their starts lie likewise: the whole sum's and then each run's, term by term. */
VEC_INLINE ptrdiff_t starts_at(ptrdiff_t inputs, int channel, ptrdiff_t term)
{
    const ptrdiff_t lane = channel % SMRF_NN_LANES;
    return 4 * (((channel - lane) * TERMS + term * SMRF_NN_LANES) * (1 + inputs / RUN) + lane);
}

/* The factor that takes the larger of each channel's two values to most. */
VEC_INLINE vec_i32_t gains_to(int most, vec_i16_t values)
{
    const vec_i32_t pairs = (vec_i32_t)values;
    return vec_to_i32((float)(most << GAIN_BITS) /
                      vec_to_f32(vec_max_i32(pairs & 0xffff, pairs >> 16)));
}

static vec_i32_t find_gains(const smrf_nn_node_t *node, int channel)
{
    const ptrdiff_t inputs = node->fan_in / 9;
    vec_i16_t largest = vec_splat_i16(1), largest_run = largest;
    for (int first = 0; first < inputs; first += RUN) {
        vec_i16_t runs[TERMS] = {0};
        for (int i = 0; i < RUN / 2; i++) {
            vec_i16_t terms[TERMS];
            transform_filters(terms, smrf_nn_weight(node, first + i / 2 * 4, channel),
                              inputs * node->channels, i % 2);
            for (int term = 0; term < TERMS; term++) {
                largest = vec_max_i16(largest, vec_abs_i16(terms[term]));
                runs[term] += vec_abs_i16(terms[term]);
            }
        }
        for (int term = 0; term < TERMS; term++)
            largest_run = vec_max_i16(largest_run, runs[term]);
    }
    return vec_min_i32(gains_to(SMRF_NN_MAX_WEIGHT, largest),
                       gains_to(MOST_RUN_WEIGHT, largest_run));
}

/* Writes a term's starts, and returns its sums for inputs of DIFFERENCE_ZERO. */
static vec_i32_t find_starts(const smrf_nn_node_t *node, int channel, ptrdiff_t term)
{
    const ptrdiff_t inputs = node->fan_in / 9;
    const int8_t *weights =
        node->winograd.weights + weights_at(inputs, channel) + term * inputs * SMRF_NN_LANES;
    int8_t *starts = node->winograd.starts + starts_at(inputs, channel, term);
    vec_i32_t whole = {0};
    for (ptrdiff_t run = 1; run <= inputs / RUN; run++) {
        vec_i16_t sum = {0};
        for (int input = 0; input < RUN; input += 4, weights += QUAD_BYTES)
            sum += vec_dot2_bytes(vec_splat_u8(DIFFERENCE_ZERO), vec_load_i8(weights));
        vec_store_i8(starts + run * QUAD_BYTES, (vec_i8_t)-sum);
        whole += vec_dot2_i16(sum, vec_splat_i16(1));
    }
    vec_store_i8(starts, (vec_i8_t)whole);
    return whole;
}

static void transform_channels(const smrf_nn_node_t *node, int channel)
{
    const ptrdiff_t inputs = node->fan_in / 9, channels = node->channels;
    const vec_i32_t gains = find_gains(node, channel);
    const vec_i16_t both_gains = (vec_i16_t)(gains << 16 | gains);
    int8_t *to = node->winograd.weights + weights_at(inputs, channel);
    for (int input = 0; input < inputs; input += 4, to += QUAD_BYTES) {
        vec_i16_t terms[2][TERMS];
        transform_filters(terms[0], smrf_nn_weight(node, input, channel), inputs * channels, 0);
        transform_filters(terms[1], smrf_nn_weight(node, input, channel), inputs * channels, 1);
#pragma GCC unroll 16
        for (int term = 0; term < TERMS; term++) {
            const int16_t half = 1 << (GAIN_BITS - 1);
            const vec_u16_t even = (vec_u16_t)((terms[0][term] * both_gains + half) >> GAIN_BITS);
            const vec_u16_t odd = (vec_u16_t)((terms[1][term] * both_gains + half) >> GAIN_BITS);
            const vec_i8_t four = (vec_i8_t)((even & 0xff) | odd << 8);
            vec_store_i8(to + term * inputs * SMRF_NN_LANES, four);
        }
    }
    vec_i32_t blank[TERMS]; /* the sums where every input is 0 */
    for (int term = 0; term < TERMS; term++)
        blank[term] = find_starts(node, channel, term);
    blank[SUM_TERM] = (vec_i32_t){0};
    /* The inputs were halved, and the weights taken 4 gains / 2^GAIN_BITS times. */
    const vec_f32_t scales =
        vec_load_f32(node->scales + channel) * (float)(1 << (GAIN_BITS - 1)) / vec_to_f32(gains);
    vec_store_f32(node->winograd.scales + channel, scales);
    vec_i32_t pixels[4];
    transform_sums(pixels, blank, 1);
    for (int p = 0; p < 4; p++)
        vec_store_f32(node->winograd.biases + p * channels + channel,
                      vec_load_f32(node->biases + channel) - scales * vec_to_f32(pixels[p]));
}

static void transform(const smrf_nn_node_t *node)
{
    for (int channel = 0; channel < node->channels; channel += VEC_32S)
        transform_channels(node, channel);
}

typedef struct {
    _Alignas(64) uint8_t terms[TERMS][TERM_BYTES]; /* B' d B: tile by tile, their input channels */
    ptrdiff_t at[TILES][4], with_at[TILES][4];     /* of each tile's pixels */
} group_t;

VEC_INLINE vec_u8_t half_difference(vec_u8_t a, vec_u8_t b)
{
    return vec_avg_u8(a, ~b); /* from DIFFERENCE_ZERO */
}

/* A tile that hangs over the edge takes any input for the pixels that it will not keep. */
VEC_INLINE void transform_tile(uint8_t *to, const smrf_nn_tensor_t *from, int x, int y)
{
    const ptrdiff_t right = from->channels, down = from->stride;
    const ptrdiff_t last_column = (x + 1 < from->width ? 3 : 2) * right;
    const ptrdiff_t last_row = (y + 1 < from->height ? 3 : 2) * down;
    const uint8_t *corner = from->bytes + smrf_nn_at(from, x - 1, y - 1);
    for (ptrdiff_t c = 0; c < right; c += VEC_BYTES) {
        vec_u8_t rows[4][4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            const uint8_t *top = corner + (i < 3 ? i * right : last_column) + c;
            const vec_u8_t d0 = vec_load_u8(top), d1 = vec_load_u8(top + down);
            const vec_u8_t d2 = vec_load_u8(top + 2 * down), d3 = vec_load_u8(top + last_row);
            rows[0][i] = d0 - d2 + DIFFERENCE_ZERO;
            rows[1][i] = d1 + d2;
            rows[2][i] = d2 - d1 + DIFFERENCE_ZERO;
            rows[3][i] = d1 - d3 + DIFFERENCE_ZERO;
        }
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < 4; i++) {
            uint8_t *term = to + 4 * i * TERM_BYTES + c;
            vec_store_u8(term, half_difference(rows[i][0], rows[i][2]));
            vec_store_u8(term += TERM_BYTES, vec_avg_u8(rows[i][1], rows[i][2]));
            vec_store_u8(term += TERM_BYTES, half_difference(rows[i][2], rows[i][1]));
            vec_store_u8(term + TERM_BYTES, half_difference(rows[i][1], rows[i][3]));
        }
    }
}

VEC_INLINE void find_pixels(ptrdiff_t at[4], const smrf_nn_tensor_t *tensor, int x, int y)
{
    const ptrdiff_t right = x + 1 < tensor->width ? tensor->channels : 0;
    const ptrdiff_t down = y + 1 < tensor->height ? tensor->stride : 0;
    at[0] = smrf_nn_at(tensor, x, y);
    at[1] = at[0] + right;
    at[2] = at[0] + down;
    at[3] = at[0] + down + right;
}

/* The last group repeats the last tile to fill itself. */
static void gather_group(group_t *group, const smrf_nn_winograd_t *layer, int index)
{
    const smrf_nn_tensor_t from = *layer->from;
    const int across = smrf_div_up(from.width, 2);
    int x = 2 * (index * TILES % across), y = 2 * (index * TILES / across);
    for (ptrdiff_t tile = 0; tile < TILES; tile++) {
        transform_tile((uint8_t *)group->terms + tile * from.channels, &from, x, y);
        find_pixels(group->at[tile], layer->to, x, y);
        if (layer->with)
            find_pixels(group->with_at[tile], layer->with, x, y);
        if (x + 2 < from.width) {
            x += 2;
        } else if (y + 2 < from.height) {
            x = 0;
            y += 2;
        }
    }
}

/* Where VEC_HAS_DOT4, a run is the whole sum. */
#if VEC_HAS_DOT4
typedef vec_i32_t run_t;
#define add_to_run vec_add_dot4_u8i8
#else
typedef vec_u16_t run_t;
VEC_INLINE run_t add_to_run(run_t run, vec_u8_t inputs, vec_i8_t weights)
{
    return run + (vec_u16_t)vec_dot2_bytes(inputs, weights);
}
#endif

VEC_INLINE vec_i8_t load_start(const int8_t *starts, ptrdiff_t inputs, int v)
{
    return VEC_HAS_DOT4 ? (vec_i8_t){0} : vec_load_i8(starts + starts_at(inputs, v * VEC_32S, 0));
}

VEC_INLINE void multiply(vec_i32_t *sums, const uint8_t *terms, const int8_t *weights,
                         const int8_t *starts, ptrdiff_t inputs, int vectors)
{
    const ptrdiff_t length = VEC_HAS_DOT4 ? inputs : RUN;
    for (ptrdiff_t first = 0; first < inputs; first += length) {
        run_t runs[TILES_AT_ONCE][MAX_VECTORS];
#pragma GCC unroll 24
        for (int i = 0; i < TILES_AT_ONCE * vectors; i++)
            runs[i / vectors][i % vectors] =
                (run_t)load_start(starts + (1 + first / RUN) * QUAD_BYTES, inputs, i % vectors);
        const uint8_t *end = terms + length;
#pragma GCC unroll 1
        do {
#pragma GCC unroll 24
            for (int i = 0; i < TILES_AT_ONCE * vectors; i++) {
                run_t *run = &runs[i / vectors][i % vectors];
                *run = add_to_run(*run, splat_quad(terms + i / vectors * inputs),
                                  vec_load_i8(weights + weights_at(inputs, i % vectors * VEC_32S)));
            }
            weights += QUAD_BYTES;
        } while ((terms += 4) < end);
#pragma GCC unroll 24
        for (int i = 0; i < TILES_AT_ONCE * vectors; i++) {
            vec_i32_t *sum = &sums[i / vectors * MAX_VECTORS + i % vectors];
            const run_t run = runs[i / vectors][i % vectors];
            *sum = VEC_HAS_DOT4
                       ? (vec_i32_t)run
                       : (first ? *sum : (vec_i32_t)load_start(starts, inputs, i % vectors)) +
                             vec_dot2_i16((vec_i16_t)run, vec_splat_i16(1));
        }
    }
}

static void finish_channels(const smrf_nn_winograd_t *layer, const group_t *group,
                            const vec_i32_t *sums, int channel)
{
    const vec_f32_t top = top_of(layer->node),
                    scales = vec_load_f32(layer->node->winograd.scales + channel);
    uint8_t *to = layer->to->bytes + channel;
    const uint8_t *with = layer->with ? layer->with->bytes + channel : NULL;
    vec_f32_t biases[4];
    for (ptrdiff_t p = 0; p < 4; p++)
        biases[p] =
            vec_load_f32(layer->node->winograd.biases + p * layer->node->channels + channel);
    for (ptrdiff_t tile = 0; tile < TILES; tile++) {
        vec_i32_t pixels[4];
        vec_f32_t values[4];
        transform_sums(pixels, sums + tile * MAX_VECTORS, (ptrdiff_t)TILES * MAX_VECTORS);
#pragma GCC unroll 4
        for (int p = 0; p < 4; p++)
            values[p] = vec_to_f32(pixels[p]) * scales + biases[p];
        store_bytes(to, group->at[tile], with, group->with_at[tile], values, top);
    }
}

VEC_INLINE void convolve_channels(const smrf_nn_winograd_t *layer, const group_t *group,
                                  int channel, int vectors)
{
    const ptrdiff_t inputs = layer->from->channels;
    const int8_t *weights = layer->node->winograd.weights + weights_at(inputs, channel);
    vec_i32_t sums[TERMS * TILES * MAX_VECTORS];
    for (ptrdiff_t term = 0; term < TERMS; term++)
        for (ptrdiff_t tile = 0; tile < TILES; tile += TILES_AT_ONCE)
            multiply(sums + (term * TILES + tile) * MAX_VECTORS, group->terms[term] + tile * inputs,
                     weights + term * inputs * SMRF_NN_LANES,
                     layer->node->winograd.starts + starts_at(inputs, channel, term), inputs,
                     vectors);
    for (int v = 0; v < vectors; v++)
        finish_channels(layer, group, sums + v, channel + v * VEC_32S);
}

static void convolve(const smrf_nn_winograd_t *layer, int first, int end)
{
    const int channels = layer->node->channels;
    group_t group;
    for (int index = first; index < end; index++) {
        gather_group(&group, layer, index);
        for (int channel = 0, vectors; channel < channels; channel += vectors * VEC_32S) {
            const int left = (channels - channel) / VEC_32S;
            vectors = left == MAX_VECTORS ? left : smrf_min(left, 2);
            if (vectors == MAX_VECTORS) /* as a constant, the count unrolls the products */
                convolve_channels(layer, &group, channel, MAX_VECTORS);
            else if (MAX_VECTORS > 2 && vectors == 2)
                convolve_channels(layer, &group, channel, 2);
            else if (VEC_32S == SMRF_NN_LANES)
                convolve_channels(layer, &group, channel, 1);
        }
    }
}

const smrf_winograd_kernels_t SMRF_TIER(smrf_winograd_kernels) = {transform, convolve};
