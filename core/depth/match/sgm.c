/* Semi-global matching (Hirschmueller, PAMI 2008) on cells of 2x2 pixels, at every disparity.
 *
 * A path carries, from cell q to the next cell p,
 *
 *     L(p, d) = C(p, d) + min(L(q, d), L(q, d +- 1) + P1, min L(q) + P2) - min L(q).
 *
 * Along columns the disparity may also leap by 2, towards nearer below, so as to follow a floor.
 *
 * The paper adds up independent paths. Here the two paths along each row are run first, and what
 * they give is the cost C of the two paths along each column. Every cell then hears from the whole
 * image, and one volume of bytes is all that is stored. cost.h has the matching cost, path.h the
 * step, penalties.h its constants and winners.h the choice; all sums saturate at 255.
 *
 * The lanes of a vector are neighbouring paths, never disparities, so the step needs no shuffle or
 * reduction and the range needs no padding. The price is one transposition of the volume.
 *
 * A pair whose volume would pass the limit is matched in strips that overlap.
 */
#include "core/depth/match/sgm.h"

#include "core/base/numbers.h"
#include "core/depth/match/sgm_kernel.h"

enum {
    WIDEST_VECTOR = 64, /* strips are cut alike for every instruction set */
    OVERLAP_ROWS = 12,
};

/* Fewer threads work where their own memory would come to more than this, or than so many volumes.
 * One thread's always fits. */
#define THREAD_BYTES ((size_t)48 << 20)
#define THREAD_VOLUMES 4

typedef struct {
    smrf_strip_t strip;
    const smrf_row_kernels_t *rows;
    const smrf_column_kernels_t *columns;
    uint8_t *scratch;
    size_t scratch_bytes; /* a thread */
    int halves;
} job_t;

static bool cancelled(const job_t *job)
{
    return job->strip.input->cancel && *job->strip.input->cancel;
}

static uint8_t *scratch_of(const job_t *job, int thread)
{
    return job->scratch + (size_t)thread * job->scratch_bytes;
}

static void inward_task(void *argument, int task, int thread)
{
    const job_t *job = argument;
    if (!cancelled(job))
        job->rows->sweep_inwards(&job->strip, task, scratch_of(job, thread));
}

/* The half that was filled last is the likeliest to be in the cache. */
static void outward_task(void *argument, int task, int thread)
{
    const job_t *job = argument;
    if (!cancelled(job))
        job->rows->sweep_outwards(&job->strip, job->halves - 1 - task, scratch_of(job, thread));
}

static void column_task(void *argument, int task, int thread)
{
    const job_t *job = argument;
    if (!cancelled(job))
        job->columns->sweep(&job->strip, task * job->columns->lanes, scratch_of(job, thread));
}

static int rows_a_strip(int width, int height, int disparities, size_t volume_bytes)
{
    const size_t rows = volume_bytes / ((size_t)width * (size_t)disparities);
    if (rows >= (size_t)height)
        return height;
    return smrf_min(smrf_max((int)rows / WIDEST_VECTOR, 1) * WIDEST_VECTOR, height);
}

/* An odd number of cache lines, so that a column of them does not crowd one cache set. */
static ptrdiff_t pitch_of(int disparities, int lanes)
{
    return (ptrdiff_t)(smrf_div_up((disparities + SMRF_LINE_EXTRAS) * lanes, 64) | 1) * 64;
}

static size_t thread_bytes(size_t volume_bytes)
{
    return volume_bytes < THREAD_BYTES / THREAD_VOLUMES ? THREAD_VOLUMES * volume_bytes
                                                        : THREAD_BYTES;
}

static bool prepare(job_t *job, smrf_context_t *context, int *threads)
{
    smrf_arena_t *arena = &context->scratch;
    smrf_strip_t *strip = &job->strip;
    const smrf_sgm_input_t *input = strip->input;
    const int width = input->guide->width, height = input->guide->height;
    const int lanes = job->columns->lanes;
    strip->rows = rows_a_strip(width, height, input->disparities, input->volume_bytes);
    strip->columns = smrf_round_up(width, lanes);
    strip->pitch = pitch_of(input->disparities, lanes);
    *strip->winners = (smrf_winners_t){smrf_arena_map_u16(arena, width, height),
                                       smrf_arena_map_u8(arena, width, height),
                                       smrf_arena_map_u8(arena, width, height)};
    const size_t bands = (size_t)smrf_div_up(strip->rows, lanes), pitch = (size_t)strip->pitch;
    strip->volume = smrf_arena_alloc(arena, bands * (size_t)strip->columns, pitch);
    strip->crossings = smrf_arena_alloc(arena, 2 * bands, pitch);
    const size_t for_rows = job->rows->scratch_bytes(strip);
    const size_t for_columns = job->columns->scratch_bytes(strip);
    job->scratch_bytes = for_rows > for_columns ? for_rows : for_columns;
    const size_t for_all = thread_bytes(bands * (size_t)strip->columns * pitch);
    *threads = smrf_clamp((int)(for_all / job->scratch_bytes), 1, *threads);
    job->scratch = smrf_arena_alloc(arena, (size_t)*threads, job->scratch_bytes);
    return !arena->failed;
}

static void match_strips(job_t *job, smrf_pool_t *pool)
{
    smrf_strip_t *strip = &job->strip;
    const int height = strip->input->guide->height;
    const int lanes = job->columns->lanes, most_rows = strip->rows;
    while (strip->end_kept < height && !cancelled(job)) {
        strip->first_kept = strip->end_kept;
        strip->first_row = smrf_max(strip->first_kept - OVERLAP_ROWS, 0);
        strip->rows = smrf_min(most_rows, height - strip->first_row);
        const int end = strip->first_row + strip->rows;
        strip->end_kept = end == height ? end : end - OVERLAP_ROWS;
        job->halves = 2 * smrf_div_up(strip->rows, lanes);
        smrf_pool_run(pool, job->halves, inward_task, job);
        smrf_pool_run(pool, job->halves, outward_task, job);
        smrf_pool_run(pool, strip->columns / lanes, column_task, job);
    }
}

bool smrf_sgm(smrf_winners_t *winners, smrf_context_t *context, const smrf_sgm_input_t *input)
{
    job_t job = {.strip = {.input = input, .winners = winners},
                 .rows = smrf_row_kernels(context->isa),
                 .columns = smrf_column_kernels(context->isa)};
    const int all_threads = smrf_pool_threads(context->pool);
    int threads = all_threads;
    if (!prepare(&job, context, &threads))
        return false;
    smrf_pool_limit(context->pool, threads);
    match_strips(&job, context->pool);
    smrf_pool_limit(context->pool, all_threads);
    return !cancelled(&job);
}

size_t smrf_sgm_bytes(int width, int height, int disparities, size_t volume_bytes)
{
    const int rows = rows_a_strip(width, height, disparities, volume_bytes);
    const size_t bands = (size_t)smrf_div_up(rows, WIDEST_VECTOR);
    const size_t columns = (size_t)smrf_round_up(width, WIDEST_VECTOR);
    const size_t pitch = (size_t)pitch_of(disparities, WIDEST_VECTOR);
    const size_t volume = bands * (columns + 2) * pitch;
    return volume + 4 * columns * (size_t)height + thread_bytes(volume);
}
