#ifndef SMRF_PAIR_TIES_KERNEL_H
#define SMRF_PAIR_TIES_KERNEL_H

#include "core/simd/dispatch.h"

#define SMRF_PATCH 8   /* the side of a patch that is searched for */
#define SMRF_WINDOW 16 /* the side of a window that is tracked */
#define SMRF_WINDOW_AREA (SMRF_WINDOW * SMRF_WINDOW)

#define SMRF_MOST_DETAIL 63 /* so that, made positive, it suits vec_dot2_u8i8 */

/* A patch of detail, each row as two words of four signed bytes. */
typedef struct {
    uint32_t words[SMRF_PATCH][SMRF_PATCH / 4];
    int32_t sum;
} smrf_template_t;

/* A window of the left image with its central differences, and their sums of products. */
typedef struct {
    int16_t value[SMRF_WINDOW_AREA], dx[SMRF_WINDOW_AREA], dy[SMRF_WINDOW_AREA];
    int32_t v, x, y, vv, vx, vy, xx, xy, yy;
} smrf_window_t;

/* Sums over a window r of the right image, in eighths of a grey level. */
typedef struct {
    int32_t r, rr, rv, rx, ry;
} smrf_window_sums_t;

/* Maps come from an arena and have one size and stride. Outputs are rounded up to whole vectors. */
typedef struct {
    /* Each pixel against the ring at distance 2, squeezed into whole numbers within
     * SMRF_MOST_DETAIL of 0, so that one hard edge does not outvote the rest of a patch. 0 in the
     * border. */
    void (*detail)(const smrf_map_f32_t *detail, const smrf_map_u8_t *grey);
    /* A word for each pixel: its detail and the next three's, each plus SMRF_MOST_DETAIL. */
    void (*pack)(uint32_t *quads, const smrf_map_f32_t *detail);
    /* 1 / the length of the patch whose first pixel is here. */
    void (*inverse_norms)(const smrf_map_f32_t *norms, const smrf_map_f32_t *detail);
    /* For the patches that start in row y: their least gradient energy in any direction. rows is
     * room for three rows. */
    void (*corners)(float *energy, float *rows, const smrf_map_u8_t *grey, int y);
    /* Correlates a patch with count patches along a row, and where that beats best[i] replaces it
     * and sets best_row[i] to row. */
    void (*correlate)(float *best, int32_t *best_row, const smrf_template_t *patch,
                      const uint32_t *quads, const float *norms, ptrdiff_t stride, int count,
                      int row);
    void (*load_window)(smrf_window_t *window, const uint8_t *first, ptrdiff_t stride);
    /* The window starts across / 64 and down / 64 of a pixel past first. */
    smrf_window_sums_t (*compare_window)(const smrf_window_t *window, const uint8_t *first,
                                         ptrdiff_t stride, int across, int down);
} smrf_ties_kernels_t;

SMRF_DECLARE_KERNELS(smrf_ties_kernels_t, smrf_ties_kernels);

#endif
