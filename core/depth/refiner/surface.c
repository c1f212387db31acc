/* Block i's plane minimises
 *
 *     sum over blocks j and their sources s:  K_ij w_js (plane_i(j) - d_js)^2  +  stiffness,
 *
 * where the net gives the weights w, and K_ij adds up the products of the links along the paths
 * from j to i that follow a row, then a column and then a row. Links near 1 carry a wall's few sure
 * blocks across the whole wall, and links near 0 keep surfaces apart. The sums that least squares
 * needs pass through a recursive filter along each line, so any reach takes the same time: this is
 * normalised convolution (Knutsson and Westin 1993) with the filter of Gastal and Oliveira (2011).
 */
#include "core/depth/refiner/surface.h"

#include "core/base/exp_log.h"

/* Added to the variance of x and y, in blocks squared. The second part, a share of the grid's size
 * squared, outweighs the rounding of floats. */
#define LEAST_STIFFNESS 0.03f
#define ROUNDING_SHARE 2e-6f

typedef struct {
    const smrf_surface_fit_t *fit;
    int sweep;
} job_t;

static void start_row(const smrf_surface_fit_t *fit, int row)
{
    const int columns = fit->outputs.width;
    const float y = smrf_from_middle(row, fit->outputs.height);
    for (int column = 0; column < columns; column++) {
        const float *outputs = fit->outputs.floats + smrf_nn_at(&fit->outputs, column, row);
        const ptrdiff_t block = (ptrdiff_t)row * columns + column;
        smrf_block_terms_t terms;
        for (int i = 0; i < SMRF_COUNT(terms.of); i++)
            terms.of[i] = smrf_clampf(SMRF_LOG_GAIN * outputs[i], -SMRF_LOG_LIMIT, SMRF_LOG_LIMIT);
        for (int i = 0; i < SMRF_COUNT(terms.of); i++)
            terms.of[i] = smrf_exp(terms.of[i]);
        for (int i = SMRF_OUT_LINK; i < SMRF_OUT_STIFFNESS; i++)
            terms.of[i] /= 1 + terms.of[i];
        float w = 0, d = 0;
        for (int k = 0; k < SMRF_SURFACE_SOURCES; k++) {
            const float source = fit->sources_q4[k][row * fit->source_stride + column];
            w += terms.of[SMRF_OUT_WEIGHT + k];
            d += terms.of[SMRF_OUT_WEIGHT + k] * (source / SMRF_Q4 + outputs[SMRF_OUT_OFFSET]);
        }
        const float x = smrf_from_middle(column, columns);
        fit->terms[block] = terms;
        fit->sums[0][block] =
            (smrf_sums_t){{w, w * x, w * y, d, w * x * x, w * x * y, w * y * y, d * x, d * y}};
    }
}

static void sweep_line(const smrf_surface_fit_t *fit, int sweep, int index)
{
    const smrf_block_line_t line = smrf_surface_line(fit, sweep, index);
    const smrf_sums_t *restrict in = fit->sums[sweep];
    smrf_sums_t *restrict out = fit->sums[sweep + 1], carried = {{0}};
    ptrdiff_t at = line.first;
    for (int i = 0; i < line.count; i++, at += line.step) {
        const float link = fit->terms[at].of[SMRF_OUT_LINK + sweep];
#pragma GCC unroll 3
        for (int k = 0; k < SMRF_SUMS / 4; k++) {
            out[at].fours[k] = carried.fours[k] + in[at].fours[k];
            carried.fours[k] = link * out[at].fours[k];
        }
    }
    carried = (smrf_sums_t){{0}};
    for (int i = 0; i < line.count; i++) {
        at -= line.step;
        const float link = fit->terms[at].of[SMRF_OUT_LINK + sweep];
#pragma GCC unroll 3
        for (int k = 0; k < SMRF_SUMS / 4; k++) {
            const smrf_four_floats_t arrived = link * carried.fours[k];
            out[at].fours[k] += arrived;
            carried.fours[k] = arrived + in[at].fours[k];
        }
    }
}

smrf_regression_t smrf_surface_regress(const smrf_surface_fit_t *fit, ptrdiff_t block)
{
    const float *sums = fit->sums[SMRF_SURFACE_SWEEPS][block].of;
    const float *stiffness = fit->terms[block].of + SMRF_OUT_STIFFNESS;
    const float side = (float)smrf_max(fit->outputs.width, fit->outputs.height);
    const float least = LEAST_STIFFNESS + ROUNDING_SHARE * side * side;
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

static void finish_row(const smrf_surface_fit_t *fit, int row)
{
    const int columns = fit->outputs.width;
    const float y = smrf_from_middle(row, fit->outputs.height);
    for (int column = 0; column < columns; column++) {
        const ptrdiff_t block = (ptrdiff_t)row * columns + column;
        const smrf_regression_t r = smrf_surface_regress(fit, block);
        const float x = smrf_from_middle(column, columns);
        fit->planes[block] = (smrf_block_plane_t){r.mean[2] + r.slope[0] * (x - r.mean[0]) +
                                                      r.slope[1] * (y - r.mean[1]),
                                                  {r.slope[0], r.slope[1]}};
    }
}

static void sweep_lines(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    for (int index = first; index < end; index++) {
        if (job->sweep == 0)
            start_row(job->fit, index);
        sweep_line(job->fit, job->sweep, index);
        if (job->sweep == SMRF_SURFACE_SWEEPS - 1)
            finish_row(job->fit, index);
    }
}

void smrf_surface_solve(const smrf_surface_fit_t *fit, smrf_pool_t *pool)
{
    for (job_t job = {fit, 0}; job.sweep < SMRF_SURFACE_SWEEPS; job.sweep++)
        smrf_pool_spans(pool, smrf_surface_lines(fit, job.sweep), 8, sweep_lines, &job);
}
