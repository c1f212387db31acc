/* Matching costs over a window of 8x8 pixels, each of which counts as far as it has the colour of
 * the window's cell (Yoon and Kweon 2006). A window that straddles an edge then hears mostly from
 * its cell's own side, so near things do not grow fat. The same window on the pair at half its size
 * reaches twice as far.
 */
#include "core/depth/refiner/windows_kernel.h"

#include "core/simd/vec.h"

enum {
    BEFORE = 3, /* columns of a window to the left of its cell's first, and rows above */
    AREA = SMRF_WINDOW * SMRF_WINDOW,
    VECTORS = AREA / VEC_BYTES,
    GREY_CAP = 24,
    UNSEEN_GREYS = 10, /* the differences that a place outside the right image is given */
    UNSEEN_BITS = 3,
    /* What turns mean differences into a net's inputs. */
    GREY_GAIN = 5,
    CENSUS_GAIN = 24,
    SLOPE_GAIN = 10,
    BIT_IN_GREYS = 4,
    BOTH_GAIN = 3,
};

/* Pixels count for less away from the middle. A weighted sum of differences fits 15 bits. */
static const uint8_t most_weights[SMRF_WINDOW][SMRF_WINDOW] = {
    {3, 4, 5, 6, 6, 5, 4, 3},       {4, 7, 9, 10, 10, 9, 7, 4},     {5, 9, 13, 15, 15, 13, 9, 5},
    {6, 10, 15, 15, 15, 15, 10, 6}, {6, 10, 15, 15, 15, 15, 10, 6}, {5, 9, 13, 15, 15, 13, 9, 5},
    {4, 7, 9, 10, 10, 9, 7, 4},     {3, 4, 5, 6, 6, 5, 4, 3},
};

static void interpolate(const smrf_level_t *level, int y)
{
    const int width = level->maps[0].width;
    const uint8_t *whole = SMRF_ROW(level->maps[SMRF_MAP_RIGHT], y);
    uint8_t *half = SMRF_ROW(level->maps[SMRF_MAP_RIGHT_HALF], y);
    for (int x = 0; x < width; x += VEC_BYTES)
        vec_store_u8(half + x, vec_avg_u8(vec_load_u8(whole + x), vec_load_u8(whole + x + 1)));
    half[width - 1] = whole[width - 1];
}

static void census(const smrf_level_t *level, int y)
{
    for (int map = SMRF_MAP_LEFT; map < SMRF_LEVEL_MAPS; map += 2) {
        const smrf_map_u8_t grey = level->maps[map];
        const uint8_t *rows[3] = {SMRF_ROW(grey, smrf_max(y - 1, 0)), SMRF_ROW(grey, y),
                                  SMRF_ROW(grey, smrf_min(y + 1, grey.height - 1))};
        uint8_t *codes = SMRF_ROW(level->maps[map + 1], y);
        for (int x = 0; x < grey.width; x += VEC_BYTES) {
            const vec_u8_t centre = vec_load_u8(rows[1] + x);
            vec_u8_t bits = {0};
#pragma GCC unroll 9
            for (int i = 0; i < 9; i++)
                if (i != 4)
                    bits += bits - (vec_u8_t)(vec_load_u8(rows[i / 3] + x + i % 3 - 1) < centre);
            vec_store_u8(codes + x, bits);
        }
        codes[0] = codes[grey.width - 1] = 0; /* their windows left the image */
    }
}

/* The image's edges repeat. */
static void fill_band(uint8_t *band, const smrf_map_u8_t *map, int first_y)
{
    const ptrdiff_t width = map->width;
    const uint8_t *starts[SMRF_WINDOW];
    for (int j = 0; j < SMRF_WINDOW; j++)
        starts[j] = SMRF_ROW(*map, smrf_clamp(first_y + j, 0, map->height - 1));
    for (ptrdiff_t x = 0; x < width; x += VEC_BYTES) {
        vec_u8_t rows[SMRF_WINDOW], mixed[SMRF_WINDOW];
#pragma GCC unroll 8
        for (int j = 0; j < SMRF_WINDOW; j++)
            rows[j] = vec_load_u8(starts[j] + x);
#pragma GCC unroll 3
        for (int round = 0; round < 3; round++) { /* three perfect shuffles */
#pragma GCC unroll 4
            for (int j = 0; j < SMRF_WINDOW / 2; j++) {
                mixed[j + j] = vec_zip_low_u8(rows[j], rows[j + SMRF_WINDOW / 2]);
                mixed[j + j + 1] = vec_zip_high_u8(rows[j], rows[j + SMRF_WINDOW / 2]);
            }
#pragma GCC unroll 8
            for (int j = 0; j < SMRF_WINDOW; j++)
                rows[j] = mixed[j];
        }
#pragma GCC unroll 8
        for (ptrdiff_t j = 0; j < SMRF_WINDOW; j++)
            vec_scatter_blocks_u8(band + SMRF_WINDOW * x + 16 * j, (ptrdiff_t)16 * SMRF_WINDOW,
                                  rows[j]);
    }
    for (ptrdiff_t i = 0; i < SMRF_WINDOW; i++) {
        memcpy(band - SMRF_WINDOW * (1 + i), band, SMRF_WINDOW);
        memcpy(band + SMRF_WINDOW * (width + i), band + SMRF_WINDOW * (width - 1), SMRF_WINDOW);
    }
}

/* A cell's window on one level. */
typedef struct {
    vec_i8_t weights[VECTORS];
    vec_u8_t grey[VECTORS], census[VECTORS];
    vec_i16_t total; /* of the weights, in parts */
} window_t;

VEC_INLINE vec_i32_t add_pairs(vec_i16_t parts)
{
    return vec_dot2_i16(parts, vec_splat_i16(1));
}

VEC_INLINE window_t open_window(const uint8_t *left, ptrdiff_t pitch, const vec_u8_t colour[3])
{
    window_t window = {0};
    for (ptrdiff_t v = 0; v < VECTORS; v++, left += VEC_BYTES) {
        vec_u8_t apart = {0};
        for (int c = 0; c < 3; c++)
            apart = vec_adds_u8(apart, vec_absdiff_u8(vec_load_u8(left + c * pitch), colour[c]));
        const vec_u8_t weights =
            vec_subs_u8(vec_splat_u8(9), apart >> 2) + vec_subs_u8(vec_splat_u8(5), apart >> 4) + 1;
        window.weights[v] = (vec_i8_t)vec_min_u8(
            weights, vec_load_u8((const uint8_t *)most_weights + v * VEC_BYTES));
        window.grey[v] = vec_load_u8(left + SMRF_MAP_LEFT * pitch);
        window.census[v] = vec_load_u8(left + (SMRF_MAP_LEFT + 1) * pitch);
        window.total += vec_dot2_u8i8(vec_splat_u8(1), window.weights[v]);
    }
    return window;
}

/* Weighted sums of differences, in parts. */
typedef struct {
    vec_i16_t grey, census;
} costs_t;

VEC_INLINE costs_t compare(const window_t *window, const uint8_t *bands, ptrdiff_t pitch, int place)
{
    if (place < 0)
        return (costs_t){window->total * (int16_t)UNSEEN_GREYS,
                         window->total * (int16_t)UNSEEN_BITS};
    const uint8_t *right = bands + place;
    costs_t costs = {0};
    for (ptrdiff_t v = 0; v < VECTORS; v++, right += VEC_BYTES) {
        const vec_u8_t greys = vec_absdiff_u8(window->grey[v], vec_load_u8(right));
        const vec_u8_t bits = vec_popcount_u8(window->census[v] ^ vec_load_u8(right + pitch));
        costs.grey += vec_dot2_u8i8(vec_min_u8(greys, vec_splat_u8(GREY_CAP)), window->weights[v]);
        costs.census += vec_dot2_u8i8(bits, window->weights[v]);
    }
    return costs;
}

/* The channels, in the order of the net's input. */
enum {
    CLOSE_GREY = 0, /* a candidate each */
    CLOSE_CENSUS = CLOSE_GREY + SMRF_CANDIDATES,
    SLOPES = CLOSE_CENSUS + SMRF_CANDIDATES, /* of the last choice's costs: three */
    WIDE_BOTH = SLOPES + 3,                  /* a candidate each */
    WEIGHTS = WIDE_BOTH + SMRF_CANDIDATES,   /* a level each */
    PADDED_CHANNELS = 48,
    CHUNK = 32, /* cells whose places are found together */
    BESIDE = 4, /* disparities: half a pixel and one to either side of the last choice */
};
_Static_assert(WEIGHTS + SMRF_LEVELS == SMRF_WINDOW_FEATURES, "each channel has its place");

/* Where in a level's bands the right image's windows start, for CHUNK cells from x on. Below 0 is
 * outside the image. */
VEC_INLINE void find_places(int32_t *restrict places, const uint16_t *restrict disparity_q4, int x,
                            int level, int more_halves, int pitch)
{
    for (int i = 0; i < CHUNK; i++) {
        const int halves = ((disparity_q4[x + i] >> level) + 4) >> 3;
        const int place = (2 * SMRF_CELL >> level) * (x + i) - halves - more_halves;
        places[i] = place < 0 ? -1
                              : (SMRF_MAP_RIGHT + 2 * (place & 1)) * pitch +
                                    ((place >> 1) - BEFORE) * SMRF_WINDOW;
    }
}

typedef vec_i32_t totals_t[PADDED_CHANNELS / VEC_32S]; /* a lane for each channel */

/* Adds up each channel's parts, for all channels together. */
VEC_INLINE void add_up(totals_t totals, vec_i32_t sums[PADDED_CHANNELS])
{
#pragma GCC unroll 4
    for (int count = PADDED_CHANNELS / 2; count >= PADDED_CHANNELS / VEC_32S; count /= 2)
#pragma GCC unroll 24
        for (ptrdiff_t i = 0; i < count; i++)
            sums[i] = add_pairs(vec_pack_i16(sums[2 * i], sums[2 * i + 1]));
    for (int v = 0; v < PADDED_CHANNELS / VEC_32S; v++)
        totals[v] = sums[v];
}

VEC_INLINE void store_means(uint8_t *channels, const totals_t sums)
{
    const int close_total = sums[WEIGHTS / VEC_32S][WEIGHTS % VEC_32S];
    const int wide_total = sums[(WEIGHTS + 1) / VEC_32S][(WEIGHTS + 1) % VEC_32S];
    const float per_close = 1 / (float)close_total, per_wide = 1 / (float)wide_total;
    vec_i32_t means[PADDED_CHANNELS / VEC_32S + 3] = {0};
#pragma GCC unroll 12
    for (int v = 0; v < PADDED_CHANNELS / VEC_32S; v++) {
        const vec_i32_t channel = vec_ramp_i32() + v * VEC_32S;
        const vec_i32_t slope = (channel >= (int)SLOPES) & (channel < (int)WIDE_BOTH);
        const vec_i32_t gain =
            vec_select_i32((channel < (int)CLOSE_CENSUS) | slope,
                           (slope & SLOPE_GAIN) | (~slope & GREY_GAIN), vec_splat_i32(CENSUS_GAIN));
        const vec_f32_t scale = vec_select_f32(
            channel < (int)WIDE_BOTH, vec_to_f32(gain) * per_close,
            vec_select_f32(channel < (int)WEIGHTS, vec_splat_f32(BOTH_GAIN * per_wide),
                           vec_splat_f32(0.25f)));
        means[v] = vec_to_i32(vec_to_f32(sums[v]) * scale) + (slope & SMRF_NN_ZERO);
    }
    uint8_t bytes[PADDED_CHANNELS + VEC_BYTES];
#pragma GCC unroll 3
    for (ptrdiff_t v = 0; v < PADDED_CHANNELS / VEC_32S; v += 4)
        vec_store_u8(bytes + v * VEC_32S,
                     vec_min_u8(vec_pack_u8(vec_pack_i16(means[v], means[v + 1]),
                                            vec_pack_i16(means[v + 2], means[v + 3])),
                                vec_splat_u8(SMRF_NN_TOP)));
    memcpy(channels, bytes, SMRF_WINDOW_FEATURES);
}

typedef struct {
    int32_t close[SMRF_CANDIDATES + BESIDE][CHUNK], wide[SMRF_CANDIDATES][CHUNK];
} places_t;

VEC_INLINE void measure_cell(totals_t totals, const uint8_t *bands, ptrdiff_t pitch,
                             const vec_u8_t colour[3], const places_t *places, ptrdiff_t x)
{
    const uint8_t *wide_bands = bands + SMRF_LEVEL_MAPS * pitch;
    const window_t close =
        open_window(bands + SMRF_WINDOW * (SMRF_CELL * x - BEFORE), pitch, colour);
    const window_t wide = open_window(wide_bands + SMRF_WINDOW * (x - BEFORE), pitch, colour);
    vec_i32_t sums[PADDED_CHANNELS];
#pragma GCC unroll 12
    for (int kind = 0; kind < SMRF_CANDIDATES; kind++) {
        const costs_t near = compare(&close, bands, pitch, places->close[kind][x % CHUNK]);
        const costs_t far = compare(&wide, wide_bands, pitch, places->wide[kind][x % CHUNK]);
        sums[CLOSE_GREY + kind] = add_pairs(near.grey);
        sums[CLOSE_CENSUS + kind] = add_pairs(near.census);
        sums[WIDE_BOTH + kind] = add_pairs(far.grey + far.census * (int16_t)BIT_IN_GREYS);
    }
    costs_t beside[BESIDE];
#pragma GCC unroll 4
    for (int i = 0; i < BESIDE; i++)
        beside[i] = compare(&close, bands, pitch, places->close[SMRF_CANDIDATES + i][x % CHUNK]);
    sums[SLOPES] = add_pairs(beside[0].grey - beside[1].grey);
    sums[SLOPES + 1] = add_pairs(beside[2].grey - beside[3].grey);
    sums[SLOPES + 2] = add_pairs((beside[2].census - beside[3].census) * (int16_t)BIT_IN_GREYS);
    sums[WEIGHTS] = add_pairs(close.total);
    sums[WEIGHTS + 1] = add_pairs(wide.total);
#pragma GCC unroll 8
    for (int i = SMRF_WINDOW_FEATURES; i < PADDED_CHANNELS; i++)
        sums[i] = (vec_i32_t){0};
    add_up(totals, sums);
}

static void features(const smrf_nn_tensor_t *input, const smrf_refiner_t *refiner, uint8_t *bands,
                     int y)
{
    const int pitch = (int)smrf_band_bytes(refiner->levels[0].maps[0].width);
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    bands += AREA;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)SMRF_LEVELS * SMRF_LEVEL_MAPS; i++) {
        const ptrdiff_t level = i / SMRF_LEVEL_MAPS;
        fill_band(bands + i * pitch, &refiner->levels[level].maps[i % SMRF_LEVEL_MAPS],
                  (SMRF_CELL * y >> level) - BEFORE);
    }
    for (int first = 0; first < refiner->width; first += CHUNK) {
        places_t places;
        for (int kind = 0; kind < SMRF_CANDIDATES; kind++) {
            const uint16_t *disparity_q4 = refiner->candidates[kind].disparity_q4 + row;
            find_places(places.close[kind], disparity_q4, first, 0, 0, pitch);
            find_places(places.wide[kind], disparity_q4, first, 1, 0, pitch);
        }
        for (int i = 0; i < BESIDE; i++)
            find_places(places.close[SMRF_CANDIDATES + i],
                        refiner->candidates[SMRF_FROM_CURRENT].disparity_q4 + row, first, 0,
                        (i & 1 ? 1 : -1) * (1 + i / 2), pitch);
        totals_t totals[CHUNK];
        const int end = smrf_min(first + CHUNK, refiner->width);
        for (int x = first; x < end; x++) {
            vec_u8_t colour[3];
            for (int c = 0; c < 3; c++)
                colour[c] = vec_splat_u8(SMRF_ROW(refiner->levels[1].maps[c], y)[x]);
            measure_cell(totals[x - first], bands, pitch, colour, &places, x);
        }
        for (int x = first; x < end; x++)
            store_means(input->bytes + smrf_nn_at(input, x + 1, y) - SMRF_WINDOW_FEATURES,
                        totals[x - first]);
    }
}

const smrf_window_kernels_t SMRF_TIER(smrf_window_kernels) = {interpolate, census, features};
