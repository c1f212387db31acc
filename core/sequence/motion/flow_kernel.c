#include "core/sequence/motion/flow_kernel.h"

#include "core/base/numbers.h"
#include "core/simd/vec.h"

enum {
    BLOCK = SMRF_BLOCK,
    AREA = SMRF_BLOCK_AREA,
    SPAN = 256, /* places that are sampled at once */
};

#define LEAST_DEPTH_SHARE 0.05f /* a point that keeps less of its depth has passed the camera */
#define FAR_OUTSIDE (-1e4f)

/* With the filter 1 3 3 1. Detail that a plain mean would keep is interpolated too slowly, which
 * makes small motions seem larger. */
static void halve(const smrf_map_u8_t *half, const smrf_map_u8_t *whole)
{
    const int width = half->width;
    uint16_t even[SMRF_MAX_SIDE / 2 + SMRF_ALIGN], odd[SMRF_MAX_SIDE / 2 + SMRF_ALIGN];
    for (int y = 0; y < half->height; y++) {
        const uint8_t *rows[4];
        for (int k = 0; k < 4; k++)
            rows[k] = SMRF_ROW(*whole, smrf_clamp(2 * y - 1 + k, 0, whole->height - 1));
        for (ptrdiff_t x = 0; x < width; x += VEC_16S) {
            vec_u16_t a[4];
            for (int k = 0; k < 4; k++)
                a[k] = (vec_u16_t)vec_load_u8(rows[k] + 2 * x);
            vec_store_u16(even + x,
                          (a[0] & 255) + (a[3] & 255) + 3 * ((a[1] & 255) + (a[2] & 255)));
            vec_store_u16(odd + x + 1, (a[0] >> 8) + (a[3] >> 8) + 3 * ((a[1] >> 8) + (a[2] >> 8)));
        }
        odd[0] = even[0];
        even[width] = odd[width];
        for (int x = 0; x < width; x += VEC_16S) {
            const vec_u16_t sum = vec_load_u16(odd + x) + vec_load_u16(even + x + 1) +
                                  3 * (vec_load_u16(even + x) + vec_load_u16(odd + x + 1));
            vec_narrow_u8(SMRF_ROW(*half, y) + x, (vec_i16_t)((sum + 32) >> 6));
        }
    }
}

static void project(const smrf_warped_t *warped, const smrf_pyramid_level_t *level,
                    const smrf_rigid_t *motion, int y)
{
    const smrf_pinhole_t camera = level->camera;
    double start[3];
    smrf_pinhole_ray(start, &camera, 0, (float)y);
    smrf_rigid_apply(start, motion, start, 0);
    float first[3], step[3], travel[3];
    for (int i = 0; i < 3; i++) {
        first[i] = (float)start[i];
        step[i] = (float)(motion->of[i][0] / camera.fx);
        travel[i] = (float)motion->of[i][3];
    }
    const vec_f32_t outside = vec_splat_f32(FAR_OUTSIDE);
    for (int x = 0; x < level->grey.width; x += VEC_32S) {
        const vec_i32_t columns = vec_ramp_i32() + x;
        const vec_f32_t inverse_depth =
            vec_select_f32(columns < level->grey.width,
                           vec_load_f32(SMRF_ROW(level->inverse_depth, y) + x), vec_splat_f32(0));
        vec_f32_t point[3];
        for (int i = 0; i < 3; i++)
            point[i] = first[i] + step[i] * vec_to_f32(columns) + travel[i] * inverse_depth;
        const vec_i32_t ahead = point[2] > LEAST_DEPTH_SHARE;
        const vec_f32_t growth = 1 / vec_max_f32(point[2], vec_splat_f32(LEAST_DEPTH_SHARE));
        vec_store_f32(SMRF_ROW(warped->x, y) + x,
                      vec_select_f32(ahead, camera.fx * point[0] * growth + camera.cx, outside));
        vec_store_f32(SMRF_ROW(warped->y, y) + x,
                      vec_select_f32(ahead, camera.fy * point[1] * growth + camera.cy, outside));
        vec_store_f32(SMRF_ROW(warped->inverse_depth, y) + x, inverse_depth * growth);
    }
}

/* A place in 64ths of a pixel, short of the last pixel so that a next one exists. */
VEC_INLINE vec_i32_t fix(const float *places, int size)
{
    const vec_f32_t scaled = vec_load_f32(places) * 64 + 0.5f;
    return vec_to_i32(vec_min_f32(vec_max_f32(scaled, vec_splat_f32(0)),
                                  vec_splat_f32((float)(64 * (size - 1) - 1))));
}

static void sample(uint8_t *out, const smrf_map_u8_t *map, const float *x, const float *y,
                   int count)
{
    const uint8_t *data = map->data;
    const int stride = (int)map->stride;
    for (int first = 0; first < count; first += SPAN) {
        const int size = smrf_min(count - first, SPAN);
        int32_t offsets[SPAN], across[SPAN], down[SPAN];
        uint16_t upper[SPAN], lower[SPAN];
        for (int i = 0; i < size; i += VEC_32S) {
            const vec_i32_t u = fix(x + first + i, map->width), v = fix(y + first + i, map->height);
            vec_store_i32(offsets + i, (v >> 6) * stride + (u >> 6));
            vec_store_i32(across + i, u & 63);
            vec_store_i32(down + i, v & 63);
        }
        for (int i = 0; i < size; i++) {
            memcpy(&upper[i], data + offsets[i], 2);
            memcpy(&lower[i], data + offsets[i] + stride, 2);
        }
        for (int i = 0; i < size; i++) {
            const int a = (upper[i] & 255) * (64 - across[i]) + (upper[i] >> 8) * across[i];
            const int b = (lower[i] & 255) * (64 - across[i]) + (lower[i] >> 8) * across[i];
            out[first + i] = (uint8_t)((a * (64 - down[i]) + b * down[i] + 2048) >> 12);
        }
    }
}

/* Rows of a block, which a vector of any width takes whole. */
VEC_INLINE vec_i16_t load_rows(const uint8_t *first, ptrdiff_t stride)
{
    typedef uint64_t rows_t __attribute__((vector_size(VEC_BYTES / 2)));
    rows_t rows;
    for (int y = 0; y < VEC_16S / BLOCK; y++) {
        uint64_t row;
        memcpy(&row, first + y * stride, BLOCK);
        rows[y] = row;
    }
    return (vec_i16_t)vec_widen_u8((const uint8_t *)&rows);
}

static void load_block(smrf_block_template_t *block, const uint8_t *first, ptrdiff_t stride)
{
    const vec_i16_t ones = vec_splat_i16(1);
    vec_i32_t v = {0}, x = {0}, y = {0}, vv = {0}, xx = {0}, xy = {0}, yy = {0};
    for (int i = 0; i < AREA; i += VEC_16S, first += VEC_16S / BLOCK * stride) {
        const vec_i16_t value = load_rows(first, stride);
        const vec_i16_t dx = load_rows(first + 1, stride) - load_rows(first - 1, stride);
        const vec_i16_t dy = load_rows(first + stride, stride) - load_rows(first - stride, stride);
        vec_store_i16(block->value + i, value);
        vec_store_i16(block->dx + i, dx);
        vec_store_i16(block->dy + i, dy);
        v += vec_dot2_i16(value, ones);
        x += vec_dot2_i16(dx, ones);
        y += vec_dot2_i16(dy, ones);
        vv += vec_dot2_i16(value, value);
        xx += vec_dot2_i16(dx, dx);
        xy += vec_dot2_i16(dx, dy);
        yy += vec_dot2_i16(dy, dy);
    }
    block->v = vec_sum_i32(v);
    block->x = vec_sum_i32(x);
    block->y = vec_sum_i32(y);
    block->vv = vec_sum_i32(vv);
    block->xx = vec_sum_i32(xx);
    block->xy = vec_sum_i32(xy);
    block->yy = vec_sum_i32(yy);
}

static smrf_block_sums_t compare_block(const smrf_block_template_t *block, const uint8_t *first,
                                       ptrdiff_t stride, int across, int down)
{
    const int16_t right = (int16_t)across, left = (int16_t)(SMRF_SUBPIXELS - across);
    const uint16_t lower = (uint16_t)down, upper = (uint16_t)(SMRF_SUBPIXELS - down);
    vec_i32_t e = {0}, ee = {0}, ex = {0}, ey = {0};
    for (int i = 0; i < AREA; i += VEC_16S, first += VEC_16S / BLOCK * stride) {
        const vec_i16_t a = left * load_rows(first, stride) + right * load_rows(first + 1, stride);
        const vec_i16_t b = left * load_rows(first + stride, stride) +
                            right * load_rows(first + stride + 1, stride);
        const vec_i16_t error = (vec_i16_t)((upper * (vec_u16_t)a + lower * (vec_u16_t)b) >> 4) -
                                16 * vec_load_i16(block->value + i);
        e += vec_dot2_i16(error, vec_splat_i16(1));
        ee += vec_dot2_i16(error, error);
        ex += vec_dot2_i16(error, vec_load_i16(block->dx + i));
        ey += vec_dot2_i16(error, vec_load_i16(block->dy + i));
    }
    return (smrf_block_sums_t){vec_sum_i32(e), vec_sum_i32(ee), vec_sum_i32(ex), vec_sum_i32(ey)};
}

const smrf_flow_kernels_t SMRF_TIER(smrf_flow_kernels) = {halve, project, sample, load_block,
                                                          compare_block};
