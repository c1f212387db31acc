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
#include "core/stereo/sgm.h"

#include "core/base/numbers.h"
#include "core/stereo/sgm_kernel.h"

enum {
    WIDEST_VECTOR = 64, /* strips are cut alike for every instruction set */
    OVERLAP_ROWS = 12,
};

typedef struct {
    smrf_strip_t strip;
    const smrf_sgm_kernels_t *kernels;
    uint8_t *scratch;
    size_t scratch_bytes; /* a thread */
} job_t;

static bool cancelled(const job_t *job)
{
    return job->strip.input->cancel && *job->strip.input->cancel;
}

static void row_task(void *argument, int task, int thread)
{
    const job_t *job = argument;
    if (!cancelled(job))
        job->kernels->sum_along_rows(&job->strip, task,
                                     job->scratch + (size_t)thread * job->scratch_bytes);
}

static void column_task(void *argument, int task, int thread)
{
    const job_t *job = argument;
    if (!cancelled(job))
        job->kernels->sum_along_columns(&job->strip, task * job->kernels->lanes,
                                        job->scratch + (size_t)thread * job->scratch_bytes);
}

static int rows_a_strip(const smrf_sgm_input_t *input)
{
    const size_t row_bytes = (size_t)input->guide->width * (size_t)input->disparities;
    const size_t rows = input->volume_bytes / row_bytes;
    if (rows >= (size_t)input->guide->height)
        return input->guide->height;
    return smrf_min(smrf_max((int)rows / WIDEST_VECTOR, 1) * WIDEST_VECTOR, input->guide->height);
}

bool smrf_sgm(smrf_winners_t *winners, smrf_context_t *context, const smrf_sgm_input_t *input)
{
    smrf_arena_t *arena = &context->scratch;
    const int width = input->guide->width, height = input->guide->height;
    job_t job = {.kernels = smrf_sgm_kernels(context->isa)};
    const int lanes = job.kernels->lanes, most_rows = rows_a_strip(input);
    smrf_strip_t *strip = &job.strip;
    *strip = (smrf_strip_t){
        .input = input,
        .winners = winners,
        .rows = most_rows,
        .columns = smrf_round_up(width, lanes),
        /* An odd number of cache lines, so that a column of them does not crowd one cache set. */
        .pitch = (ptrdiff_t)(smrf_div_up((input->disparities + 3) * lanes, 64) | 1) * 64,
    };
    winners->disparity_q4 = smrf_arena_map_u16(arena, width, height);
    winners->cost = smrf_arena_map_u8(arena, width, height);
    winners->margin = smrf_arena_map_u8(arena, width, height);
    strip->volume =
        smrf_arena_alloc(arena, (size_t)smrf_div_up(most_rows, lanes) * (size_t)strip->columns,
                         (size_t)strip->pitch);
    job.scratch_bytes = job.kernels->scratch_bytes(strip);
    job.scratch =
        smrf_arena_alloc(arena, (size_t)smrf_pool_threads(context->pool), job.scratch_bytes);
    if (arena->failed)
        return false;

    while (strip->end_kept < height && !cancelled(&job)) {
        strip->first_kept = strip->end_kept;
        strip->first_row = smrf_max(strip->first_kept - OVERLAP_ROWS, 0);
        strip->rows = smrf_min(most_rows, height - strip->first_row);
        const int end = strip->first_row + strip->rows;
        strip->end_kept = end == height ? end : end - OVERLAP_ROWS;
        smrf_pool_run(context->pool, smrf_div_up(strip->rows, lanes), row_task, &job);
        smrf_pool_run(context->pool, strip->columns / lanes, column_task, &job);
    }
    return !cancelled(&job);
}
