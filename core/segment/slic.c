/* Depth-aware superpixels: SLIC (Achanta et al., PAMI 2012) with a disparity term, after Yamaguchi
 * et al.'s StereoSLIC (CVPR 2013).
 *
 * Seeds start on a grid of step s. Each round, a cell goes to the seed nearby with the least
 *
 *     |Luv - Luv_seed|^2 + COMPACTNESS * |xy - xy_seed|^2 / s^2 + truncated (d - d_seed)^2,
 *
 * and each seed moves to the mean of its cells. StereoSLIC compares with a plane; a mean with some
 * slack separates surfaces as well and needs no fit. At the end, a cell that hardly touches
 * its own segment joins one that surrounds it. A segment may still be in several pieces close by,
 * as foliage against the sky is; nothing later needs it whole.
 */
#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/segment/slic_kernel.h"

#include <math.h>
#include <string.h>

/* Of fine segments. */
#define STEP_RADIANS 0.018f   /* with a calibration */
#define SEGMENTS_A_FRAME 2800 /* without */

#define COMPACTNESS 500

typedef struct {
    float scale; /* of the step */
    int rounds;
    int row_step; /* of the rounds before the last, which only place the seeds */
} effort_t;

static const effort_t fine_effort = {1, 3, 1}, usual_effort = {1.5f, 2, 2};

enum {
    LEAST_STEP = 3,
    MOST_STEP = 40,
    ROWS_A_TASK = 24,
    NARROW_CELLS = 16,
};

typedef struct {
    smrf_slic_t slic;
    const smrf_slic_kernels_t *kernels;
    smrf_claim_fn *claim;
    int columns, rows; /* of the seeds' grid */
    smrf_map_u16_t tidied;
    smrf_seed_t *seeds;
    smrf_seed_sums_t *sums; /* a seed each, for each thread */
} job_t;

/* In cells. */
static float choose_step(const smrf_frame_t *frame, float scale)
{
    const float cells = (float)frame->luv->width * (float)frame->luv->height;
    const float step = frame->camera.fx > 0 ? (float)frame->camera.fx * STEP_RADIANS / SMRF_CELL
                                            : sqrtf(cells / SEGMENTS_A_FRAME);
    /* A long lens must not leave a handful of segments. */
    const float most = smrf_minf(sqrtf(cells / 400), MOST_STEP);
    return smrf_maxf(smrf_minf(scale * step, most),
                     smrf_maxf(sqrtf(cells / SMRF_MOST_SEGMENTS), LEAST_STEP));
}

static void start_on_grid(const job_t *job)
{
    const smrf_map_u16_t *nearest = &job->slic.nearest;
    for (int y = 0, before = -1; y < nearest->height; y++) {
        uint16_t *row = SMRF_ROW(*nearest, y);
        const int first_seed = y * job->rows / nearest->height * job->columns;
        if (first_seed == before)
            memcpy(row, row - nearest->stride, (size_t)nearest->width * sizeof *row);
        for (int column = 0, x = 0; first_seed != before && column < job->columns; column++)
            for (; x * job->columns < (column + 1) * nearest->width; x++)
                row[x] = (uint16_t)(first_seed + column);
        before = first_seed;
    }
}

static void sum_rows(void *argument, int first, int end, int thread)
{
    const job_t *job = argument;
    const int step = job->slic.row_step;
    for (int y = smrf_round_up(first, step); y < end; y += step)
        job->kernels->sum(job->sums + (ptrdiff_t)thread * job->columns * job->rows, &job->slic, y);
}

static int32_t field(uint64_t word, int first_bit, int end_bit)
{
    return (int32_t)((word & (((uint64_t)1 << end_bit) - 1)) >> first_bit);
}

static int16_t mean(int32_t sum, float scale)
{
    return (int16_t)((float)sum * scale + 0.5f);
}

static void move_seeds(job_t *job, smrf_pool_t *pool)
{
    const int count = job->columns * job->rows, threads = smrf_pool_threads(pool);
    memset(job->sums, 0, (size_t)count * (size_t)threads * sizeof *job->sums);
    smrf_pool_spans(pool, job->slic.nearest.height, ROWS_A_TASK, sum_rows, job);
    for (int i = 0; i < count; i++) {
        smrf_seed_sums_t sum = job->sums[i];
        for (ptrdiff_t thread = 1; thread < threads; thread++) {
            sum.l_x_cells += job->sums[thread * count + i].l_x_cells;
            sum.u_y_matched += job->sums[thread * count + i].u_y_matched;
            sum.v_disparity += job->sums[thread * count + i].v_disparity;
        }
        const int cells = (int)(sum.l_x_cells >> SMRF_SUM_COUNT),
                  matched = (int)(sum.u_y_matched >> SMRF_SUM_COUNT);
        if (cells == 0)
            continue;
        const float scale = 1.0f / (float)cells;
        job->seeds[i] = (smrf_seed_t){
            mean(field(sum.l_x_cells, SMRF_SUM_PLACE, SMRF_SUM_COUNT), scale),
            mean(field(sum.u_y_matched, SMRF_SUM_PLACE, SMRF_SUM_COUNT), scale),
            {mean(field(sum.l_x_cells, 0, SMRF_SUM_PLACE), scale),
             mean(field(sum.u_y_matched, 0, SMRF_SUM_PLACE), scale),
             mean(field(sum.v_disparity, 0, SMRF_SUM_PLACE), scale)},
            3 * matched > cells
                ? mean((int32_t)(sum.v_disparity >> SMRF_SUM_PLACE), 1.0f / (float)matched)
                : 0,
        };
    }
}

/* A cell that no seed reaches keeps the seed that it had. */
static void claim_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_slic_t *slic = &job->slic;
    memset(SMRF_ROW(slic->distance, first), 0x7f,
           (size_t)((end - first) * slic->distance.stride) * sizeof(uint16_t));
    for (int i = 0; i < job->columns * job->rows; i++)
        if (job->seeds[i].y + slic->reach >= first && job->seeds[i].y - slic->reach < end)
            job->claim(slic, &job->seeds[i], i, first, end);
}

static void tidy_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    for (int y = first; y < end; y++)
        job->kernels->tidy(SMRF_ROW(job->tidied, y), &job->slic.nearest, y);
}

smrf_status_t smrf_segment_slic(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_arena_t *scratch = &context->scratch;
    const int width = frame->luv->width, height = frame->luv->height;
    const effort_t effort =
        frame->params->segmenter == SMRF_SEGMENTER_FINE ? fine_effort : usual_effort;
    const float step = choose_step(frame, effort.scale);
    job_t job = {
        .slic = {.luv = frame->luv,
                 .disparity_q4 = &frame->matches.disparity_q4,
                 .nearest = smrf_arena_map_u16(scratch, width + SMRF_ALIGN / 2, height),
                 .distance = smrf_arena_map_u16(scratch, width + SMRF_ALIGN / 2, height),
                 .row_step = effort.row_step,
                 .reach = (int)(step + 0.4f),
                 .position_weight_q8 = smrf_min((int)(256 * COMPACTNESS / (step * step)), 4095)},
        .kernels = smrf_slic_kernels(context->isa),
        .columns = smrf_max((int)((float)width / step + 0.5f), 1),
        .rows = smrf_max((int)((float)height / step + 0.5f), 1),
    };
    job.slic.nearest.width = width;
    /* Vectors that are twice as wide as a seed's reach only get in each other's way. */
    const bool narrow = context->isa == SMRF_ISA_AVX512 && 2 * job.slic.reach < NARROW_CELLS;
    job.claim = smrf_slic_kernels(narrow ? SMRF_ISA_AVX2 : context->isa)->claim;
    const int seeds = job.columns * job.rows;
    job.seeds = SMRF_ZERO(scratch, smrf_seed_t, seeds);
    job.sums = SMRF_NEW(scratch, smrf_seed_sums_t, seeds * smrf_pool_threads(context->pool));
    smrf_segments_t *segments = &frame->segments;
    segments->cells = smrf_arena_map_u16(&context->kept, width, height);
    segments->step_px = step * SMRF_CELL;
    segments->unit_px = choose_step(frame, fine_effort.scale) * SMRF_CELL;
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);

    /* A seed on the border between two bands costs nearly twice as much, so they are few. */
    const int band = smrf_max(smrf_div_up(height, smrf_pool_threads(context->pool)), ROWS_A_TASK);
    start_on_grid(&job);
    for (int round = 0; round < effort.rounds; round++) {
        move_seeds(&job, context->pool);
        job.slic.row_step = round + 1 < effort.rounds ? effort.row_step : 1;
        smrf_pool_spans(context->pool, height, band, claim_rows, &job);
    }
    job.tidied = segments->cells;
    segments->count = seeds;
    smrf_pool_spans(context->pool, height, ROWS_A_TASK, tidy_rows, &job);
    if (!smrf_segments_describe(segments, context, frame->luv))
        return smrf_fail_memory(frame->error);
    return SMRF_OK;
}
