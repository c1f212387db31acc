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
 * With bounds, each tile has a part of the range. A path that enters a tile keeps the disparities
 * that both tiles have.
 *
 * A pair whose volume would pass the limit is matched in strips that overlap.
 */
#include "core/depth/match/sgm.h"

#include "core/base/numbers.h"
#include "core/depth/match/sgm_kernel.h"

enum {
    WIDEST_VECTOR = SMRF_TILE_CELLS, /* strips are cut alike for every instruction set */
    OVERLAP_ROWS = 12,
    LEAST_SEARCHED = 12, /* disparities in a tile, so that a winner has rivals to be judged by */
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

smrf_disparities_t smrf_tile_disparities(const smrf_sgm_input_t *input, int x, int y)
{
    if (!input->first.data)
        return (smrf_disparities_t){0, input->disparities};
    /* What the right camera may not see at either side takes the bounds of what it does see. */
    const int seen_from = (input->disparities - input->shift) / 2;
    const int seen_to = input->guide->width - input->shift / 2;
    /* The blocks around count too, since a surface may reach farther than it was seen to. */
    const int left = smrf_max(smrf_min(x, seen_to) / SMRF_BOUNDS_CELLS - 1, 0);
    const int right = smrf_min(smrf_max(x + SMRF_TILE_CELLS, seen_from) / SMRF_BOUNDS_CELLS + 1,
                               input->first.width);
    const int top = smrf_max(y / SMRF_BOUNDS_CELLS - 1, 0);
    const int bottom = smrf_min((y + SMRF_TILE_CELLS) / SMRF_BOUNDS_CELLS + 1, input->first.height);
    int first = UINT16_MAX, last = 0;
    for (int row = top; row < bottom; row++) {
        for (int column = left; column < right; column++) {
            first = smrf_min(first, SMRF_ROW(input->first, row)[column]);
            last = smrf_max(last, SMRF_ROW(input->last, row)[column]);
        }
    }
    /* Nothing was seen. It may be sky, or texture too fine for the bounds. */
    if (first > last)
        return (smrf_disparities_t){0, input->disparities};
    const int end = smrf_min(smrf_max(last + 1, first + LEAST_SEARCHED), input->disparities);
    return (smrf_disparities_t){smrf_clamp(end - LEAST_SEARCHED, 0, first), end};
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
    strip->tile_columns = smrf_div_up(width, SMRF_TILE_CELLS);
    strip->tiles = SMRF_NEW(arena, smrf_disparities_t,
                            strip->tile_columns * smrf_div_up(strip->rows, SMRF_TILE_CELLS));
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
        smrf_disparities_t *tile = strip->tiles;
        for (int y = strip->first_row; y < end; y += SMRF_TILE_CELLS)
            for (int column = 0; column < strip->tile_columns; column++)
                *tile++ = smrf_tile_disparities(strip->input, column * SMRF_TILE_CELLS, y);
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
