#include "core/camera/warp_kernel.h"

#include "core/base/numbers.h"
#include "core/simd/vec.h"

enum {
    RUN = SMRF_WARP_RUN,
    STEP = SMRF_WARP_STEP
};

typedef struct {
    float x[RUN], y[RUN];
} places_t;

/* One coordinate of a run of pixels, from the nodes above and below. Past the last node it is 0. */
VEC_INLINE void interpolate(float out[RUN], const float *above, int columns, int nodes, float down)
{
    static const float across[STEP] = {0, 0.125f, 0.25f, 0.375f, 0.5f, 0.625f, 0.75f, 0.875f};
    float row[RUN / STEP + 1] = {0};
    for (int i = 0; i < nodes; i++)
        row[i] = above[i] + down * (above[i + columns] - above[i]);
    for (int i = 0; i < RUN / STEP; i++) {
        const float start = row[i], rise = row[i + 1] - row[i];
#pragma GCC unroll 1 /* so that this is the loop that becomes a vector */
        for (int j = 0; j < STEP; j++)
            out[i * STEP + j] = start + rise * across[j];
    }
}

VEC_INLINE void find_places(places_t *places, const smrf_warp_t *warp, int x, int y)
{
    const int first = y / STEP * warp->columns + x / STEP;
    const int nodes = smrf_min(RUN / STEP + 1, warp->columns - x / STEP);
    const float down = (float)(y % STEP) / STEP;
    interpolate(places->x, warp->x + first, warp->columns, nodes, down);
    interpolate(places->y, warp->y + first, warp->columns, nodes, down);
}

/* False for NaN. */
VEC_INLINE vec_i32_t is_inside(vec_f32_t place, int size)
{
    return (place >= -0.5f) & (place < (float)size - 0.5f);
}

/* In 256ths of a pixel, kept short of the last pixel so that its neighbour can be read too. */
VEC_INLINE vec_i32_t to_fixed(vec_f32_t place, int size)
{
    const vec_f32_t known = vec_select_f32(place > 0, place, vec_splat_f32(0));
    const vec_f32_t limit = vec_splat_f32((float)((size - 1) * 256 - 1));
    return vec_to_i32(vec_min_f32(known * 256 + 0.5f, limit));
}

/* A run of samples: where each starts, its weights, and the pixels around it. */
typedef struct {
    int32_t offset[RUN], inside[RUN];
    uint32_t right[RUN], down[RUN]; /* 0 to 255, in both halves */
    uint32_t corner[4][RUN];
    uint32_t blended[RUN];
} run_t;

VEC_INLINE void locate(run_t *run, const places_t *places, const smrf_image_t *source, int count)
{
    for (int i = 0; i < count; i += VEC_32S) {
        const vec_f32_t x = vec_load_f32(places->x + i), y = vec_load_f32(places->y + i);
        const vec_i32_t fixed_x = to_fixed(x, source->width), fixed_y = to_fixed(y, source->height);
        const vec_u32_t right = (vec_u32_t)fixed_x & 255, down = (vec_u32_t)fixed_y & 255;
        vec_store_i32(run->offset + i,
                      (fixed_y >> 8) * (int32_t)source->stride + (fixed_x >> 8) * source->channels);
        vec_store_u32(run->right + i, right | right << 16);
        vec_store_u32(run->down + i, down | down << 16);
        vec_store_i32(run->inside + i, is_inside(x, source->width) & is_inside(y, source->height));
    }
}

/* Two bytes mixed into 16 bits, and two such mixed back into a byte. */
VEC_INLINE vec_u16_t mix_across(vec_u16_t a, vec_u16_t b, vec_u16_t weight)
{
    return (a << 8) + (b - a) * weight;
}

VEC_INLINE vec_u16_t mix_down(vec_u16_t a, vec_u16_t b, vec_u16_t weight)
{
    return (vec_mulhi_u16(a, ~(weight << 8)) + vec_mulhi_u16(b, weight << 8) + 129) >> 8;
}

VEC_INLINE vec_u16_t load_halves(const uint32_t *from)
{
    return (vec_u16_t)vec_load_u32(from);
}

VEC_INLINE void sample_grey(uint8_t *out, run_t *run, const smrf_image_t *source, int count)
{
    const uint8_t *upper = source->data, *lower = upper + source->stride;
    for (int i = 0; i < smrf_round_up(count, VEC_32S); i++) {
        uint16_t pairs[2];
        memcpy(&pairs[0], upper + run->offset[i], 2);
        memcpy(&pairs[1], lower + run->offset[i], 2);
        run->corner[0][i] = pairs[0] | (uint32_t)pairs[1] << 16;
    }
    for (int i = 0; i < count; i += VEC_32S) {
        const vec_u16_t four = load_halves(run->corner[0] + i);
        const vec_u16_t rows = mix_across(four & 255, four >> 8, load_halves(run->right + i));
        const vec_u16_t mixed =
            mix_down(rows, (vec_u16_t)((vec_u32_t)rows >> 16), load_halves(run->down + i));
        vec_store_u32(run->blended + i,
                      (vec_u32_t)((vec_i32_t)mixed & vec_load_i32(run->inside + i)));
    }
    for (int i = 0; i < count; i++)
        out[i] = (uint8_t)run->blended[i];
}

/* The right-hand pixel is loaded a byte early and shifted, so that nothing past it is read. */
VEC_INLINE void sample_rgb(uint8_t *out, run_t *run, const smrf_image_t *source, int count)
{
    const uint8_t *upper = source->data, *lower = upper + source->stride;
    for (int i = 0; i < smrf_round_up(count, VEC_32S); i++) {
        const int32_t offset = run->offset[i];
        memcpy(&run->corner[0][i], upper + offset, 4);
        memcpy(&run->corner[1][i], upper + offset + 2, 4);
        memcpy(&run->corner[2][i], lower + offset, 4);
        memcpy(&run->corner[3][i], lower + offset + 2, 4);
    }
    for (int i = 0; i < count; i += VEC_32S) {
        const vec_u16_t right = load_halves(run->right + i), down = load_halves(run->down + i);
        const vec_u16_t a = load_halves(run->corner[0] + i), c = load_halves(run->corner[2] + i);
        const vec_u16_t b = (vec_u16_t)(vec_load_u32(run->corner[1] + i) >> 8);
        const vec_u16_t d = (vec_u16_t)(vec_load_u32(run->corner[3] + i) >> 8);
        const vec_u16_t red_blue = mix_down(mix_across(a & 255, b & 255, right),
                                            mix_across(c & 255, d & 255, right), down);
        const vec_u16_t green =
            mix_down(mix_across(a >> 8, b >> 8, right), mix_across(c >> 8, d >> 8, right), down);
        vec_store_u32(run->blended + i, (vec_u32_t)((vec_i32_t)(red_blue | green << 8) &
                                                    vec_load_i32(run->inside + i)));
    }
    for (ptrdiff_t i = 0; i < count; i++)
        memcpy(out + 3 * i, &run->blended[i], 4);
}

static void sample(uint8_t *out, const smrf_image_t *source, const smrf_warp_t *warp, int y)
{
    places_t places;
    run_t run;
    for (int x = 0; x < source->width; x += RUN) {
        const int count = smrf_min(RUN, source->width - x);
        find_places(&places, warp, x, y);
        locate(&run, &places, source, count);
        smrf_warp_fetch_ahead(source->data, 1, source->stride, source->height, run.offset, count);
        if (source->channels == 1)
            sample_grey(out + x, &run, source, count);
        else
            sample_rgb(out + 3 * (ptrdiff_t)x, &run, source, count);
    }
}

static void nearest(int32_t pixels[RUN], const smrf_warp_t *warp, int x, int y,
                    smrf_warp_target_t target)
{
    const int width = target.width, height = target.height;
    places_t places;
    find_places(&places, warp, x, y);
    for (int i = 0; i < RUN; i += VEC_32S) {
        const vec_f32_t across = vec_load_f32(places.x + i), down = vec_load_f32(places.y + i);
        const vec_i32_t column = (to_fixed(across, width) + 128) >> 8;
        const vec_i32_t row = (to_fixed(down, height) + 128) >> 8;
        vec_store_i32(pixels + i, (column + row * target.stride) |
                                      ~(is_inside(across, width) & is_inside(down, height)));
    }
}

const smrf_warp_kernels_t SMRF_TIER(smrf_warp_kernels) = {sample, nearest};
