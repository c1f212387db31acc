#include "core/pair/ties_kernel.h"

#include "core/base/arena.h"
#include "core/simd/vec.h"

#include <math.h>

enum {
    PATCH = SMRF_PATCH,
    WINDOW = SMRF_WINDOW,
    AREA = SMRF_WINDOW_AREA,
    HALF_CONTRAST = 48, /* six grey levels, times the ring's eight pixels */
};

static void detail_row(float *restrict out, const uint8_t *restrict p, ptrdiff_t s, int width)
{
    for (int x = 2; x < width - 2; x++) {
        const int16_t ring = (int16_t)(p[x - s - 2] + p[x - s] + p[x - s + 2] + p[x - 2] +
                                       p[x + 2] + p[x + s - 2] + p[x + s] + p[x + s + 2]);
        const float contrast = (int16_t)(8 * p[x] - ring);
        out[x] =
            (float)(int)((SMRF_MOST_DETAIL + 1) * contrast / (fabsf(contrast) + HALF_CONTRAST));
    }
}

static void detail(const smrf_map_f32_t *out, const smrf_map_u8_t *grey)
{
    memset(out->data, 0, (size_t)(out->stride * out->height) * sizeof(float));
    for (int y = 2; y < grey->height - 2; y++)
        detail_row(SMRF_ROW(*out, y), SMRF_ROW(*grey, y), 2 * grey->stride, grey->width);
}

static void pack(uint32_t *quads, const smrf_map_f32_t *detail)
{
    /* One long row, as below. Its last vector is border, and cannot be read past. */
    const ptrdiff_t count = detail->stride * detail->height - VEC_32S;
    for (ptrdiff_t i = 0; i < count; i += VEC_32S) {
        vec_i32_t word = {0};
        for (int k = 0; k < 4; k++)
            word |= (vec_to_i32(vec_load_f32(detail->data + i + k)) + SMRF_MOST_DETAIL) << 8 * k;
        vec_store_u32(quads + i, (vec_u32_t)word);
    }
    vec_store_u32(quads + count, vec_splat_u32(SMRF_MOST_DETAIL * 0x01010101U));
}

VEC_INLINE vec_f32_t sum_across(const float *from)
{
    vec_f32_t sum = vec_load_f32(from);
    for (int i = 1; i < PATCH; i++)
        sum += vec_load_f32(from + i);
    return sum;
}

/* Both passes run over the map as one long row, since a patch that wraps is never used. */
static void inverse_norms(const smrf_map_f32_t *norms, const smrf_map_f32_t *detail)
{
    const ptrdiff_t stride = detail->stride, count = stride * (detail->height - PATCH + 1);
    float *out = norms->data;
    for (ptrdiff_t i = 0; i < count; i += VEC_32S) {
        vec_f32_t sum = vec_splat_f32(1);
        for (int y = 0; y < PATCH; y++) {
            const vec_f32_t value = vec_load_f32(detail->data + i + y * stride);
            sum += value * value;
        }
        vec_store_f32(out + i, sum);
    }
    vec_store_f32(out + count, vec_splat_f32(1));
    vec_store_f32(out + count + VEC_32S, vec_splat_f32(1));
    for (ptrdiff_t i = 0; i < count; i += VEC_32S)
        vec_store_f32(out + i, 1 / vec_sqrt_f32(sum_across(out + i)));
}

static void sum_gradients(float *restrict xx, float *restrict xy, float *restrict yy,
                          const uint8_t *restrict first, ptrdiff_t stride, int width)
{
    for (int x = 0; x < width; x++) {
        int32_t sum_xx = 0, sum_xy = 0, sum_yy = 0;
#pragma GCC unroll 4
        for (int y = 0; y < PATCH; y += 2) {
            const uint8_t *p = first + y * stride + x;
            const int16_t dx = (int16_t)(p[1] + p[stride + 1] - p[0] - p[stride]);
            const int16_t dy = (int16_t)(p[stride] + p[stride + 1] - p[0] - p[1]);
            sum_xx += dx * dx;
            sum_xy += dx * dy;
            sum_yy += dy * dy;
        }
        xx[x] = (float)sum_xx;
        xy[x] = (float)sum_xy;
        yy[x] = (float)sum_yy;
    }
}

static void corners(float *energy, float *rows, const smrf_map_u8_t *grey, int y)
{
    const ptrdiff_t stride = grey->stride;
    float *xx = rows, *xy = rows + stride, *yy = rows + 2 * stride;
    sum_gradients(xx, xy, yy, SMRF_ROW(*grey, y), stride, (int)stride);
    for (int x = 0; x <= grey->width - PATCH; x += VEC_32S) {
        const vec_f32_t a = sum_across(xx + x), b = sum_across(xy + x), c = sum_across(yy + x);
        vec_store_f32(energy + x, a + c - vec_sqrt_f32((a - c) * (a - c) + 4 * b * b));
    }
}

static void correlate(float *best, int32_t *best_row, const smrf_template_t *patch,
                      const uint32_t *quads, const float *norms, ptrdiff_t stride, int count,
                      int row)
{
    for (int i = 0; i < count; i += VEC_32S) {
        vec_i32_t sum = vec_splat_i32(-SMRF_MOST_DETAIL * patch->sum);
        for (int y = 0; y < PATCH; y++) {
            const uint32_t *first = quads + y * stride + i;
            /* Four products fit 16 bits. */
            const vec_i16_t pairs = vec_dot2_u8i8((vec_u8_t)vec_load_u32(first),
                                                  (vec_i8_t)vec_splat_u32(patch->words[y][0])) +
                                    vec_dot2_u8i8((vec_u8_t)vec_load_u32(first + 4),
                                                  (vec_i8_t)vec_splat_u32(patch->words[y][1]));
            sum += vec_dot2_i16(pairs, vec_splat_i16(1));
        }
        const vec_f32_t score = vec_to_f32(sum) * vec_load_f32(norms + i);
        const vec_i32_t better = score > vec_load_f32(best + i);
        vec_store_f32(best + i, vec_select_f32(better, score, vec_load_f32(best + i)));
        vec_store_i32(best_row + i,
                      vec_select_i32(better, vec_splat_i32(row), vec_load_i32(best_row + i)));
    }
}

VEC_INLINE int32_t dot(const int16_t *a, const int16_t *b)
{
    vec_i32_t sum = {0};
    for (int i = 0; i < AREA; i += VEC_16S)
        sum += vec_dot2_i16(vec_load_i16(a + i), vec_load_i16(b + i));
    return vec_sum_i32(sum);
}

VEC_INLINE int32_t total(const int16_t *a)
{
    vec_i32_t sum = {0};
    for (int i = 0; i < AREA; i += VEC_16S)
        sum += vec_dot2_i16(vec_load_i16(a + i), vec_splat_i16(1));
    return vec_sum_i32(sum);
}

/* Packs rows of a window one after another, so that a vector of any width can run over them. */
VEC_INLINE void gather(uint8_t *packed, const uint8_t *first, ptrdiff_t stride, int rows)
{
    for (ptrdiff_t y = 0; y < rows; y++)
        memcpy(packed + y * WINDOW, first + y * stride, WINDOW);
}

VEC_INLINE vec_i16_t widen(const uint8_t *from)
{
    return (vec_i16_t)vec_widen_u8(from);
}

static void load_window(smrf_window_t *w, const uint8_t *first, ptrdiff_t stride)
{
    uint8_t middle[AREA + 2 * WINDOW], before[AREA], after[AREA];
    gather(middle, first - stride, stride, WINDOW + 2);
    gather(before, first - 1, stride, WINDOW);
    gather(after, first + 1, stride, WINDOW);
    for (int i = 0; i < AREA; i += VEC_16S) {
        vec_store_i16(w->value + i, widen(middle + WINDOW + i));
        vec_store_i16(w->dx + i, widen(after + i) - widen(before + i));
        vec_store_i16(w->dy + i, widen(middle + WINDOW + WINDOW + i) - widen(middle + i));
    }
    w->v = total(w->value);
    w->x = total(w->dx);
    w->y = total(w->dy);
    w->vv = dot(w->value, w->value);
    w->vx = dot(w->value, w->dx);
    w->vy = dot(w->value, w->dy);
    w->xx = dot(w->dx, w->dx);
    w->xy = dot(w->dx, w->dy);
    w->yy = dot(w->dy, w->dy);
}

static smrf_window_sums_t compare_window(const smrf_window_t *w, const uint8_t *first,
                                         ptrdiff_t stride, int across, int down)
{
    uint8_t here[AREA + WINDOW], next[AREA + WINDOW];
    int16_t r[AREA];
    gather(here, first, stride, WINDOW + 1);
    gather(next, first + 1, stride, WINDOW + 1);
    const vec_u16_t far = vec_splat_u16((uint16_t)across), near = 64 - far;
    const vec_u16_t lower = vec_splat_u16((uint16_t)(down << 8)), upper = (64 << 8) - lower;
    for (int i = 0; i < AREA; i += VEC_16S) {
        const vec_u16_t a = near * vec_widen_u8(here + i) + far * vec_widen_u8(next + i);
        const vec_u16_t b =
            near * vec_widen_u8(here + WINDOW + i) + far * vec_widen_u8(next + WINDOW + i);
        vec_store_i16(r + i, (vec_i16_t)((vec_mulhi_u16(a, upper) + vec_mulhi_u16(b, lower)) >> 1));
    }
    return (smrf_window_sums_t){total(r), dot(r, r), dot(r, w->value), dot(r, w->dx),
                                dot(r, w->dy)};
}

const smrf_ties_kernels_t SMRF_TIER(smrf_ties_kernels) = {
    detail, pack, inverse_norms, corners, correlate, load_window, compare_window,
};
