/* A plane for each block, fitted to the blocks that a surface net links it to. */
#ifndef SMRF_DEPTH_REFINER_SURFACE_H
#define SMRF_DEPTH_REFINER_SURFACE_H

#include "core/depth/refiner/state.h"
#include "core/simd/dispatch.h"

#define SMRF_LOG_GAIN 2.0f /* multiplies the outputs that are logs, so that they learn faster */
#define SMRF_LOG_LIMIT 14.0f

/* Added to the variance of x and y, in blocks squared. The second part, a share of the grid's size
 * squared, outweighs the rounding of floats. */
#define SMRF_LEAST_STIFFNESS 0.03f
#define SMRF_ROUNDING_SHARE 2e-6f

/* Weighted sums over blocks, where x and y count blocks from the middle and d is the disparity. */
enum {
    SMRF_SUM_1,
    SMRF_SUM_X,
    SMRF_SUM_Y,
    SMRF_SUM_D,
    SMRF_SUM_XX,
    SMRF_SUM_XY,
    SMRF_SUM_YY,
    SMRF_SUM_XD,
    SMRF_SUM_YD,
    SMRF_SUMS = 12, /* padded to whole vectors */
};

typedef float smrf_four_floats_t __attribute__((vector_size(16)));

typedef union {
    float of[SMRF_SUMS];
    smrf_four_floats_t fours[SMRF_SUMS / 4];
} smrf_sums_t;

/* A block's outputs before SMRF_OUT_OFFSET, as weights, links from 0 to 1, and stiffnesses. */
typedef struct {
    float of[8];
} smrf_block_terms_t;

typedef struct {
    smrf_nn_tensor_t outputs;
    const uint16_t *sources_q4[SMRF_SURFACE_SOURCES];
    ptrdiff_t source_stride;
    /* The rest are written, a block each. Sums that are two apart may share memory. */
    smrf_block_terms_t *terms;
    smrf_sums_t *sums[SMRF_SURFACE_SWEEPS + 1];
    smrf_block_plane_t *planes;
} smrf_surface_fit_t;

typedef struct {
    void (*solve)(const smrf_surface_fit_t *fit, smrf_pool_t *pool);
} smrf_surface_kernels_t;

SMRF_DECLARE_KERNELS(smrf_surface_kernels_t, smrf_surface_kernels);

/* The rest is for training. A line is a row of blocks, or in odd sweeps a column. */
typedef struct {
    ptrdiff_t first, step;
    int count;
} smrf_block_line_t;

static inline int smrf_surface_lines(const smrf_surface_fit_t *fit, int sweep)
{
    return sweep % 2 ? fit->outputs.width : fit->outputs.height;
}

static inline smrf_block_line_t smrf_surface_line(const smrf_surface_fit_t *fit, int sweep,
                                                  ptrdiff_t index)
{
    const int columns = fit->outputs.width;
    return sweep % 2 ? (smrf_block_line_t){index, columns, fit->outputs.height}
                     : (smrf_block_line_t){index * columns, 1, columns};
}

static inline float smrf_from_middle(int index, int count)
{
    return (float)index - 0.5f * (float)count;
}

/* The least-squares plane of a block's last sums. */
typedef struct {
    float per_weight, mean[3]; /* of x, y and d */
    float inverse[3];          /* of the stiffened covariance of x and y: xx, xy and yy */
    float slope[2];
    float least; /* the stiffness that is added to the net's */
} smrf_regression_t;

static inline smrf_regression_t smrf_surface_regress(const smrf_surface_fit_t *fit, ptrdiff_t block)
{
    const float *sums = fit->sums[SMRF_SURFACE_SWEEPS][block].of;
    const float *stiffness = fit->terms[block].of + SMRF_OUT_STIFFNESS;
    const float side = (float)smrf_max(fit->outputs.width, fit->outputs.height);
    const float least = SMRF_LEAST_STIFFNESS + SMRF_ROUNDING_SHARE * side * side;
    const float per = 1 / sums[SMRF_SUM_1];
    const float x = per * sums[SMRF_SUM_X], y = per * sums[SMRF_SUM_Y], d = per * sums[SMRF_SUM_D];
    const float xx = per * sums[SMRF_SUM_XX] - x * x + least + stiffness[0];
    const float yy = per * sums[SMRF_SUM_YY] - y * y + least + stiffness[1];
    const float xy = per * sums[SMRF_SUM_XY] - x * y;
    const float xd = per * sums[SMRF_SUM_XD] - x * d, yd = per * sums[SMRF_SUM_YD] - y * d;
    const float scale = 1 / smrf_maxf(xx * yy - xy * xy, 0.25f * least * least);
    return (smrf_regression_t){per,
                               {x, y, d},
                               {scale * yy, -scale * xy, scale * xx},
                               {scale * (yy * xd - xy * yd), scale * (xx * yd - xy * xd)},
                               least};
}

#endif
