/* Sums are exact integers, and what follows them is lane by lane, so every tier agrees. */
#include "core/label/net/net_kernel.h"

#include "core/simd/vec.h"

/* A tile is this many pixels by one or two vectors of outputs, and stays in registers. */
#define TILE_PIXELS 4

typedef struct {
    vec_i32_t of[TILE_PIXELS][2];
} tile_t;

VEC_INLINE tile_t multiply(const uint8_t *const pixels[TILE_PIXELS], const smrf_filter_t *filter,
                           int output, int vectors)
{
    tile_t tile = {0};
    const int8_t *weights = filter->weights + 4 * (ptrdiff_t)output;
    const ptrdiff_t weight_step = 4 * (ptrdiff_t)filter->outputs;
    for (int g = 0; g < filter->groups; g++, weights += weight_step) {
        const ptrdiff_t tap = filter->taps[g];
        for (int p = 0; p < TILE_PIXELS; p++) {
            int32_t group;
            memcpy(&group, pixels[p] + tap, sizeof group);
            for (ptrdiff_t v = 0; v < vectors; v++)
                tile.of[p][v] += vec_dot4_u8i8((vec_u8_t)vec_splat_i32(group),
                                               vec_load_i8(weights + v * VEC_BYTES));
        }
    }
    return tile;
}

VEC_INLINE vec_f32_t value_of(vec_i32_t sum, const smrf_filter_t *filter, int output)
{
    return vec_to_f32(sum) * vec_load_f32(filter->scales + output) +
           vec_load_f32(filter->biases + output);
}

VEC_INLINE vec_i32_t byte_of(vec_i32_t sum, const smrf_filter_t *filter, int output)
{
    const vec_f32_t value = vec_max_f32(value_of(sum, filter, output), vec_splat_f32(0));
    return vec_to_i32(vec_min_f32(value, vec_splat_f32(SMRF_NET_TOP)));
}

/* One of bytes and scores is NULL. The last tile repeats the last pixel to fill itself. */
VEC_INLINE void apply(uint8_t *bytes, float *scores, const uint8_t *from, int count,
                      const smrf_filter_t *filter, int output, int vectors)
{
    for (int first = 0; first < count; first += TILE_PIXELS) {
        const uint8_t *pixels[TILE_PIXELS];
        for (int p = 0; p < TILE_PIXELS; p++)
            pixels[p] = from + (ptrdiff_t)smrf_min(first + p, count - 1) * filter->step;
        const tile_t tile = multiply(pixels, filter, output, vectors);
#pragma GCC unroll 4
        for (int p = 0; p < TILE_PIXELS; p++) {
            const ptrdiff_t at = smrf_min(first + p, count - 1) * filter->outputs + output;
            const int last = vectors - 1, last_output = output + last * VEC_32S;
            if (scores) {
                vec_store_f32(scores + at, value_of(tile.of[p][0], filter, output));
                vec_store_f32(scores + at + (last_output - output),
                              value_of(tile.of[p][last], filter, last_output));
            } else {
                const vec_i16_t both = vec_pack_i16(byte_of(tile.of[p][0], filter, output),
                                                    byte_of(tile.of[p][last], filter, last_output));
                const vec_u8_t packed = vec_pack_u8(both, both);
                memcpy(bytes + at, &packed, (size_t)vectors * VEC_32S);
            }
        }
    }
}

VEC_INLINE void apply_all(uint8_t *bytes, float *scores, const uint8_t *from, int count,
                          const smrf_filter_t *filter)
{
    int output = 0;
    for (; output + 2 * VEC_32S <= filter->outputs; output += 2 * VEC_32S)
        apply(bytes, scores, from, count, filter, output, 2);
    if (VEC_32S == SMRF_NET_LANES && output < filter->outputs)
        apply(bytes, scores, from, count, filter, output, 1);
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

static void add_pixels(smrf_piece_sums_t *restrict sums, const int32_t *restrict piece_at,
                       const uint8_t *restrict input, const uint8_t *restrict first_layer,
                       int count)
{
    for (ptrdiff_t x = 0; x < count; x++) {
        uint8_t both[2 * SMRF_NET_LANES];
        memcpy(both, input + x * SMRF_NET_LANES, SMRF_NET_LANES);
        memcpy(both + SMRF_NET_LANES, first_layer + x * SMRF_NET_LANES, SMRF_NET_LANES);
        uint16_t *sum = sums[piece_at[x]].of;
        for (int c = 0; c < 2 * SMRF_NET_LANES; c += VEC_16S)
            vec_store_u16(sum + c, vec_load_u16(sum + c) + vec_widen_u8(both + c));
    }
}

static void mean(uint8_t *to, const smrf_piece_sums_t *sums, int count)
{
    const vec_u16_t reciprocal = vec_splat_u16((uint16_t)smrf_div_up(32768, count));
    for (int c = 0; c < 2 * SMRF_NET_LANES; c += VEC_16S) {
        const vec_u16_t twice = 2 * vec_load_u16(sums->of + c) + (uint16_t)count;
        const vec_i16_t rounded = (vec_i16_t)vec_mulhi_u16(twice, reciprocal);
        vec_narrow_u8(to + c, vec_min_i16(rounded, vec_splat_i16(SMRF_NET_TOP)));
    }
}

static void interpolate(uint8_t *to, const uint8_t *grid, const smrf_corners_t *corners,
                        int channels)
{
    const smrf_corners_t own = *corners;
    for (int c = 0; c < channels; c += VEC_16S) {
        vec_u16_t sum = vec_splat_u16(128);
        for (int k = 0; k < 4; k++)
            sum += vec_widen_u8(grid + own.at[k] + c) * (uint16_t)own.weight[k];
        vec_narrow_u8(to + c, (vec_i16_t)(sum >> 8));
    }
}

static void blend_rows(uint8_t *to, const uint8_t *from, ptrdiff_t stride, const uint16_t *weights,
                       int taps, int width)
{
    for (int x = 0; x < width; x += VEC_16S) {
        vec_u16_t sum = vec_splat_u16(128);
        for (int k = 0; k < taps; k++)
            sum += vec_widen_u8(from + k * stride + x) * weights[k];
        vec_narrow_u8(to + x, (vec_i16_t)(sum >> 8));
    }
}

const smrf_net_kernels_t SMRF_TIER(smrf_net_kernels) = {
    .activate = activate,
    .score = score,
    .add_pixels = add_pixels,
    .mean = mean,
    .interpolate = interpolate,
    .blend_rows = blend_rows,
};
