/* The matching cost, for rows_kernel.c.
 *
 * A pixel is described by its horizontal Sobel response, clamped, and by a sparse census: one bit
 * for each of its chosen neighbours that is darker. Neither changes with exposure. Two pixels cost
 * half their Sobel difference plus twice the Hamming distance, and a cell costs the sum of its
 * four.
 */
#ifndef SMRF_DEPTH_MATCH_COST_H
#define SMRF_DEPTH_MATCH_COST_H

#include "core/base/arena.h"
#include "core/base/numbers.h"
#include "core/simd/transpose.h"

enum {
    SOBEL_CAP = 11,
    MOST_COST = 4 * (SOBEL_CAP + 2 * 8),
    PIXEL_BYTES = 2,
    /* A band's descriptors, for one column of pixels: the cells' upper pixels, then their lower. */
    COLUMN_BYTES = 2 * PIXEL_BYTES * VEC_BYTES,
    REACH = 3, /* of a descriptor, in pixels */
    PADDED_ROWS = 2 * VEC_TRANSPOSE_ROWS + 2 * REACH,
};

/* For a cell's upper pixels and for its lower ones, as x and y. Four pixels side by side would
 * learn little from asking the same neighbours. */
static const int8_t census_offsets[2][8][2] = {
    {{2, 0}, {-2, 0}, {0, 2}, {0, -2}, {1, 1}, {-1, -1}, {-1, 1}, {1, -1}},
    {{2, 0}, {-2, 0}, {0, 3}, {0, -3}, {1, 3}, {-1, -3}, {-1, 3}, {1, -3}},
};

static inline ptrdiff_t padded_stride(int width)
{
    return smrf_round_up(width + 1, 64) + 64;
}

/* From 0 to 2 * SOBEL_CAP. */
VEC_INLINE vec_u8_t sobel_x(const uint8_t *pixels, ptrdiff_t stride)
{
    static const int rows[] = {-1, 0, 0, 1};
    vec_u8_t rising = {0}, falling = {0};
    for (int i = 0; i < SMRF_COUNT(rows); i++) {
        const vec_u8_t left = vec_load_u8(pixels + rows[i] * stride - 1);
        const vec_u8_t right = vec_load_u8(pixels + rows[i] * stride + 1);
        rising = vec_adds_u8(rising, vec_subs_u8(right, left));
        falling = vec_adds_u8(falling, vec_subs_u8(left, right));
    }
    const vec_u8_t cap = vec_splat_u8(SOBEL_CAP);
    return cap + vec_min_u8(vec_subs_u8(rising, falling), cap) -
           vec_min_u8(vec_subs_u8(falling, rising), cap);
}

VEC_INLINE vec_u8_t census(const uint8_t *pixels, ptrdiff_t stride, const int8_t offsets[8][2])
{
    const vec_u8_t centre = vec_load_u8(pixels), one = vec_splat_u8(1);
    vec_u8_t bits = {0};
    for (int i = 0; i < 8; i++) {
        const vec_u8_t other = vec_load_u8(pixels + offsets[i][1] * stride + offsets[i][0]);
        bits += bits + vec_min_u8(vec_subs_u8(centre, other), one);
    }
    return bits;
}

/* Copies PADDED_ROWS rows from first_y on, repeating the image's edge all round. */
static inline void pad_rows(uint8_t *padded, const smrf_map_u8_t *grey, int first_y)
{
    const ptrdiff_t stride = padded_stride(grey->width);
    for (int i = 0; i < PADDED_ROWS; i++, padded += stride) {
        const uint8_t *row = SMRF_ROW(*grey, smrf_clamp(first_y + i, 0, grey->height - 1));
        memset(padded, row[0], REACH);
        memcpy(padded + REACH, row, (size_t)grey->width);
        memset(padded + REACH + grey->width, row[grey->width - 1], REACH + 1);
    }
}

/* Describes the band of cell rows from first_row on, as COLUMN_BYTES for each column of pixels from
 * first_x to end_x - 1. */
static inline void describe_band(uint8_t *columns, uint8_t *padded, const smrf_map_u8_t *grey,
                                 int first_row, int first_x, int end_x)
{
    const ptrdiff_t stride = padded_stride(grey->width);
    for (int lane = 0; lane < VEC_BYTES; lane += VEC_TRANSPOSE_ROWS) {
        pad_rows(padded, grey, 2 * (first_row + lane) - REACH);
        for (ptrdiff_t x = first_x - first_x % VEC_BYTES; x < end_x; x += VEC_BYTES) {
            uint8_t planes[2 * PIXEL_BYTES][VEC_TRANSPOSE_ROWS][VEC_BYTES];
            for (int row = 0; row < VEC_TRANSPOSE_ROWS; row++)
                for (ptrdiff_t lower = 0; lower < 2; lower++) {
                    const uint8_t *pixels =
                        padded + (row + row + lower + REACH) * stride + REACH + x;
                    vec_store_u8(planes[2 * lower][row], sobel_x(pixels, stride));
                    vec_store_u8(planes[2 * lower + 1][row],
                                 census(pixels, stride, census_offsets[lower]));
                }
            for (ptrdiff_t plane = 0; plane < SMRF_COUNT(planes); plane++)
                vec_transpose_u8(columns + x * COLUMN_BYTES + plane * VEC_BYTES + lane,
                                 COLUMN_BYTES, (const uint8_t *)planes[plane], VEC_BYTES);
        }
    }
}

/* The cost of matching a column of cells, given the descriptors of each side's first column. */
VEC_INLINE vec_u8_t cell_cost(const uint8_t *left, const uint8_t *right)
{
    vec_u8_t gradient = {0}, hamming = {0};
    for (int pixel = 0; pixel < 4; pixel++) {
        const int at = pixel * PIXEL_BYTES * VEC_BYTES;
        gradient += vec_abs_i8((vec_i8_t)(vec_load_u8(left + at) - vec_load_u8(right + at)));
        hamming += vec_popcount_u8(vec_load_u8(left + at + VEC_BYTES) ^
                                   vec_load_u8(right + at + VEC_BYTES));
    }
    return vec_avg_u8(gradient, hamming * 4);
}

#endif
