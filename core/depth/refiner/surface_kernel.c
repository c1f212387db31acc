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

#include "core/simd/vec_exp.h"

enum {
    MOST_COLUMNS = SMRF_MAX_SIDE / SMRF_CELL / SMRF_BLOCK,
    TERMS = sizeof(smrf_block_terms_t) / sizeof(float),
    LINES_A_TASK = 16,
};

typedef struct {
    const smrf_surface_fit_t *fit;
    int sweep;
} job_t;

static void find_terms(smrf_block_terms_t *terms, const float *outputs, int columns)
{
    float logs[MOST_COLUMNS * TERMS + VEC_32S];
    for (ptrdiff_t column = 0; column < columns; column++)
        memcpy(logs + TERMS * column, outputs + SMRF_REFINER_OUTPUTS * column, sizeof *terms);
    memset(logs + (ptrdiff_t)TERMS * columns, 0, VEC_BYTES);
    for (int i = 0; i < columns * TERMS; i += VEC_32S) {
        const vec_f32_t limit = vec_splat_f32(SMRF_LOG_LIMIT);
        const vec_f32_t term = vec_exp_f32(
            vec_min_f32(vec_max_f32(SMRF_LOG_GAIN * vec_load_f32(logs + i), -limit), limit));
        const vec_i32_t channel = (vec_ramp_i32() + i) & (TERMS - 1);
        const vec_i32_t link =
            (channel >= (int)SMRF_OUT_LINK) & (channel < (int)SMRF_OUT_STIFFNESS);
        vec_store_f32(logs + i, vec_select_f32(link, term / (1 + term), term));
    }
    memcpy(terms, logs, (size_t)columns * sizeof *terms);
}

static void start_row(const smrf_surface_fit_t *fit, int row)
{
    const int columns = fit->outputs.width;
    const float y = smrf_from_middle(row, fit->outputs.height);
    const float *outputs = fit->outputs.floats + smrf_nn_at(&fit->outputs, 0, row);
    smrf_block_terms_t *terms = fit->terms + (ptrdiff_t)row * columns;
    smrf_sums_t *sums = fit->sums[0] + (ptrdiff_t)row * columns;
    find_terms(terms, outputs, columns);
    for (int column = 0; column < columns; column++, outputs += SMRF_REFINER_OUTPUTS) {
        float w = 0, d = 0;
        for (int k = 0; k < SMRF_SURFACE_SOURCES; k++) {
            const float source = fit->sources_q4[k][row * fit->source_stride + column];
            const float weight = terms[column].of[SMRF_OUT_WEIGHT + k];
            w += weight;
            d += weight * (source / SMRF_Q4 + outputs[SMRF_OUT_OFFSET]);
        }
        const float x = smrf_from_middle(column, columns);
        sums[column].fours[0] = (smrf_four_floats_t){w, w * x, w * y, d};
        sums[column].fours[1] =
            (smrf_four_floats_t){w * x, w * x, w * y, d} * (smrf_four_floats_t){x, y, y, x};
        sums[column].fours[2] = (smrf_four_floats_t){d * y};
    }
}

/* Lines go side by side: each waits for its last step, and a column's blocks lie far apart. */
static inline void sweep_lines(const smrf_surface_fit_t *fit, int sweep, int first, int lines)
{
    const smrf_block_line_t line = smrf_surface_line(fit, sweep, first);
    const ptrdiff_t next = smrf_surface_line(fit, sweep, 1).first;
    const smrf_block_terms_t *terms = fit->terms;
    const smrf_sums_t *restrict in = fit->sums[sweep];
    smrf_sums_t *restrict out = fit->sums[sweep + 1], carried[LINES_A_TASK];
    memset(carried, 0, sizeof carried);
    for (ptrdiff_t i = 0; i < line.count; i++)
        for (ptrdiff_t j = 0, at = line.first + i * line.step; j < lines; j++, at += next)
#pragma GCC unroll 3
            for (int k = 0; k < SMRF_SUMS / 4; k++) {
                out[at].fours[k] = carried[j].fours[k] + in[at].fours[k];
                carried[j].fours[k] = terms[at].of[SMRF_OUT_LINK + sweep] * out[at].fours[k];
            }
    memset(carried, 0, sizeof carried);
    for (ptrdiff_t i = line.count - 1; i >= 0; i--)
        for (ptrdiff_t j = 0, at = line.first + i * line.step; j < lines; j++, at += next)
#pragma GCC unroll 3
            for (int k = 0; k < SMRF_SUMS / 4; k++) {
                const smrf_four_floats_t arrived =
                    terms[at].of[SMRF_OUT_LINK + sweep] * carried[j].fours[k];
                out[at].fours[k] += arrived;
                carried[j].fours[k] = arrived + in[at].fours[k];
            }
}

static void finish_row(const smrf_surface_fit_t *shared, int row)
{
    const smrf_surface_fit_t fit = *shared; /* a copy, which no store can change */
    const int columns = fit.outputs.width;
    const float y = smrf_from_middle(row, fit.outputs.height);
    for (int column = 0; column < columns; column++) {
        const ptrdiff_t block = (ptrdiff_t)row * columns + column;
        const smrf_regression_t r = smrf_surface_regress(&fit, block);
        const float x = smrf_from_middle(column, columns);
        fit.planes[block].centre =
            r.mean[2] + r.slope[0] * (x - r.mean[0]) + r.slope[1] * (y - r.mean[1]);
        fit.planes[block].slope[0] = r.slope[0];
        fit.planes[block].slope[1] = r.slope[1];
    }
}

static void sweep_span(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    for (int lines; first < end; first += lines) {
        lines = smrf_min(end - first, job->sweep % 2 ? LINES_A_TASK : 2);
        for (int i = 0; i < lines && job->sweep == 0; i++)
            start_row(job->fit, first + i);
        sweep_lines(job->fit, job->sweep, first, lines);
        for (int i = 0; i < lines && job->sweep == SMRF_SURFACE_SWEEPS - 1; i++)
            finish_row(job->fit, first + i);
    }
}

static void solve(const smrf_surface_fit_t *fit, smrf_pool_t *pool)
{
    for (job_t job = {fit, 0}; job.sweep < SMRF_SURFACE_SWEEPS; job.sweep++)
        smrf_pool_spans(pool, smrf_surface_lines(fit, job.sweep), LINES_A_TASK, sweep_span, &job);
}

const smrf_surface_kernels_t SMRF_TIER(smrf_surface_kernels) = {solve};
