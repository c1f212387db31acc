/* The nets never output a disparity. They weigh and choose among measured ones, which is what lets
 * nets this small work on any range and on scenes unlike those that they learned from.
 *
 * A surface pass works on blocks of 8x8 pixels. Its net says how far to trust each block and which
 * neighbours lie on the same surface, and surface_kernel.c fits a plane to every block from that.
 * This bridges glass, paint and blank walls.
 *
 * A choice pass works on cells of 2x2 pixels. Its net scores the candidates of state.h, and gives a
 * small correction and the odds that the result is right and that the cell is sky. This puts edges
 * in place and keeps thin things.
 *
 * stereo=fast runs one of each, with small nets. stereo=best goes on with two more of each, with
 * larger nets that also see further matches (views.c) and costs over windows (windows_kernel.c).
 * edges.c then works on its pixels.
 */
#include "core/depth/refiner/refiner.h"

#include "core/base/exp_log.h"
#include "core/depth/match/sgm.h"
#include "core/depth/refiner/blocks_kernel.h"
#include "core/depth/refiner/candidates_kernel.h"
#include "core/depth/refiner/cell_net.h"
#include "core/depth/refiner/choice_kernel.h"
#include "core/depth/refiner/surface.h"
#include "core/depth/refiner/views.h"
#include "core/depth/refiner/windows_kernel.h"

#include <string.h>

#define FARTHEST_SHARE 0.01f /* of the sure matches lie beyond farthest_q4 */
#define SURE_CONFIDENCE 96
#define SURE_TEXTURE 12
#define STRONG_TEXTURE 28 /* which noise on a blank wall does not reach, so it counts for more */
#define STRONG_WEIGHT 4

enum {
    ROWS_A_TASK = 8
};

static const smrf_refiner_net_t schedule[SMRF_BEST_PASSES] = {
    SMRF_FIRST_SURFACE_NET, SMRF_SMALL_CHOICE_NET,   SMRF_SECOND_SURFACE_NET,
    SMRF_LARGE_CHOICE_NET,  SMRF_SECOND_SURFACE_NET, SMRF_LARGE_CHOICE_NET,
};

typedef struct job job_t;
typedef void row_fn(const job_t *job, int row);

struct job {
    smrf_refiner_t *refiner;
    const smrf_refiner_plan_t *plan;
    smrf_context_t *context;
    int pass;
    smrf_nn_pass_t passes[SMRF_REFINER_NETS];
    smrf_nn_pass_t *row_passes;             /* a thread each */
    const smrf_nn_tensor_t *input, *output; /* of the net in hand */
    smrf_block_features_t blocks;
    smrf_surface_fit_t fit;
    uint8_t *bands;       /* a thread each */
    uint16_t *first_q4;   /* the small choice net's disparities, */
    uint8_t *first_right; /* and its odds that they are right */
    row_fn *work;
};

static void run_span(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    for (int row = first; row < end; row++)
        job->work(job, row);
}

static void each_row(job_t *job, int rows, row_fn *work)
{
    job->work = work;
    smrf_pool_spans(job->context->pool, rows, ROWS_A_TASK, run_span, job);
}

static void start_row(const job_t *job, int y)
{
    smrf_candidate_kernels(job->context->isa)->start(job->refiner, y);
    memset(job->refiner->right + smrf_cell_row(job->refiner, y), SMRF_NN_LOGIT_ZERO,
           (size_t)job->refiner->width + SMRF_MARGIN);
}

static void measure_choice_row(const job_t *job, int y)
{
    smrf_candidate_kernels(job->context->isa)->measure_choice(job->refiner, y);
}

static void summarise_row(const job_t *job, int row)
{
    smrf_block_kernels(job->context->isa)->summarise(&job->blocks, row);
}

static void compare_row(const job_t *job, int row)
{
    smrf_block_kernels(job->context->isa)->compare(&job->blocks, row);
}

static void paint_blocks_row(const job_t *job, int row)
{
    const smrf_refiner_t *refiner = job->refiner;
    smrf_candidate_kernels(job->context->isa)->from_blocks(refiner, row);
    for (int i = 0; i < SMRF_COUNT(refiner->block_odds); i++) {
        uint8_t *logits = refiner->block_odds[i] + row * refiner->stride;
        for (int x = 0; x < refiner->columns; x++) {
            const float odds =
                job->output->floats[smrf_nn_at(job->output, x, row) + SMRF_OUT_MATCH_RIGHT + i];
            const float logit = SMRF_NN_LOGIT_ZERO + 0.5f + SMRF_NN_LOGIT_ONE * odds;
            memset(logits + (ptrdiff_t)SMRF_BLOCK * x, (int)smrf_clampf(logit, 0, 255), SMRF_BLOCK);
        }
        smrf_fill_margins_u8(logits, refiner->width);
    }
}

static void propose_row(const job_t *job, int y)
{
    smrf_candidate_kernels(job->context->isa)->from_choice(job->refiner, y);
}

static void describe_rows(void *argument, int first, int end, int thread)
{
    const job_t *job = argument;
    const smrf_refiner_t *refiner = job->refiner;
    for (int y = first; y < end; y++) {
        smrf_cell_kernels(job->context->isa)->features(job->input, refiner, y);
        if (refiner->large)
            smrf_window_kernels(job->context->isa)
                ->features(job->input, refiner,
                           job->bands + thread * smrf_bands_bytes(refiner->frame->width), y);
    }
}

static void choose_row(const job_t *job, int y)
{
    smrf_choice_kernels(job->context->isa)->choose(job->refiner, job->output, NULL, y);
}

static void keep_first_row(const job_t *job, int y)
{
    const smrf_refiner_t *refiner = job->refiner;
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    const size_t width = (size_t)refiner->width;
    memcpy(job->first_q4 + row, refiner->candidates[SMRF_FROM_CURRENT].disparity_q4 + row,
           width * sizeof *job->first_q4);
    memcpy(job->first_right + row, refiner->right + row, width);
}

/* Where nothing matches, as on a blank wall, the large net's many candidates are so many chances to
 * follow noise. So a choice that it thinks likelier wrong than right gives way to the small net's,
 * if that net was surer. The cell keeps its low odds. */
static void fall_back_row(const job_t *job, int y)
{
    const smrf_refiner_t *refiner = job->refiner;
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    uint16_t *current_q4 = refiner->candidates[SMRF_FROM_CURRENT].disparity_q4 + row;
    for (int x = 0; x < refiner->width; x++)
        if (refiner->right[row + x] < smrf_min(job->first_right[row + x], SMRF_NN_LOGIT_ZERO))
            current_q4[x] = job->first_q4[row + x];
    smrf_fill_margins_u16(current_q4, refiner->width);
}

static void smooth_row(const job_t *job, int y)
{
    smrf_choice_kernels(job->context->isa)
        ->smooth(SMRF_ROW(job->refiner->answer_q4, y), job->refiner, y);
}

/* Rows with the refiner's stride, and room for the first one's left margin. */
static void *new_map(const smrf_refiner_t *refiner, int rows, size_t size)
{
    uint8_t *map = smrf_arena_alloc(&refiner->frame->context->scratch,
                                    (size_t)(rows * refiner->stride + SMRF_ALIGN), size);
    return map ? map + SMRF_ALIGN * size : NULL;
}

static void new_candidates(smrf_refiner_t *refiner, int first, int end)
{
    for (int kind = first; kind < end; kind++)
        refiner->candidates[kind] = (smrf_candidate_t){new_map(refiner, refiner->height, 2),
                                                       new_map(refiner, refiner->height, 1),
                                                       new_map(refiner, refiner->height, 1)};
}

static bool allocate(job_t *job)
{
    smrf_refiner_t *refiner = job->refiner;
    smrf_arena_t *arena = &job->context->scratch;
    const int height = refiner->height, rows = refiner->rows, blocks = refiner->columns * rows;
    new_candidates(refiner, 0, SMRF_FROM_CURRENT + 1);
    refiner->texture = new_map(refiner, height, 1);
    refiner->right = new_map(refiner, height, 1);
    refiner->sky = new_map(refiner, height, 1);
    refiner->answer_q4 =
        (smrf_map_u16_t){new_map(refiner, height, 2), refiner->width, height, refiner->stride};
    refiner->planes = SMRF_NEW(arena, smrf_block_plane_t, blocks);
    job->blocks = (smrf_block_features_t){.refiner = refiner,
                                          .pitch = smrf_round_up(refiner->columns, SMRF_ALIGN)};
    job->blocks.channels =
        SMRF_NEW(arena, uint8_t, rows * job->blocks.pitch * SMRF_SURFACE_FEATURES);
    job->fit = (smrf_surface_fit_t){.source_stride = refiner->stride,
                                    .terms = SMRF_NEW(arena, smrf_block_terms_t, blocks),
                                    .planes = refiner->planes};
    for (int i = 0; i < 3; i++) {
        refiner->luv[i] = new_map(refiner, height, 1);
        refiner->block_odds[i] = new_map(refiner, rows, 1);
        job->blocks.colour[i] = new_map(refiner, rows, 2);
        job->fit.sources_q4[i] = refiner->sources_q4[i] = new_map(refiner, rows, 2);
    }
    for (int i = 0; i < 2; i++) {
        refiner->census[i] = new_map(refiner, SMRF_CELL * height, 2);
        job->fit.sums[i] = job->fit.sums[i + 2] = SMRF_NEW(arena, smrf_sums_t, blocks);
    }
    return !arena->failed;
}

static void find_farthest(smrf_refiner_t *refiner)
{
    const smrf_matches_t *matches = &refiner->frame->matches;
    int counts[SMRF_MAX_DISPARITY + 1] = {0}, total = 0;
    for (int y = 1; y < refiner->height; y += SMRF_BLOCK) {
        const uint8_t *texture = refiner->texture + smrf_cell_row(refiner, y);
        const uint8_t *confidence = SMRF_ROW(matches->confidence, y);
        const uint16_t *match_q4 = SMRF_ROW(matches->disparity_q4, y);
        for (int x = 1; x < refiner->width; x += SMRF_BLOCK) {
            const int sure = ((confidence[x] >= SURE_CONFIDENCE) & (texture[x] >= SURE_TEXTURE)) *
                             (texture[x] >= STRONG_TEXTURE ? STRONG_WEIGHT : 1);
            counts[smrf_min(match_q4[x] / SMRF_Q4, SMRF_MAX_DISPARITY)] += sure;
            total += sure;
        }
    }
    int disparity = 0;
    for (int left = (int)(FARTHEST_SHARE * (float)total); total && left >= counts[disparity];)
        left -= counts[disparity++];
    refiner->sure_matches = total;
    refiner->farthest_q4 = smrf_min(disparity * SMRF_Q4 + SMRF_Q4 / 2, refiner->most_q4);
    /* Sky needs a far horizon: 0 where the farthest match is a thousandth of the width. */
    const float share = (float)refiner->farthest_q4 / (SMRF_Q4 * SMRF_CELL) / refiner->width;
    refiner->horizon = (uint8_t)smrf_clampf(24 * smrf_log(1000 * share), 0, SMRF_NN_TOP);
}

static bool gather_more_evidence(job_t *job)
{
    smrf_refiner_t *refiner = job->refiner;
    smrf_arena_t *arena = &refiner->frame->context->scratch;
    refiner->large = true;
    new_candidates(refiner, SMRF_FROM_CURRENT + 1, SMRF_CANDIDATES);
    refiner->right_view_q4 = new_map(refiner, refiner->height, 2);
    job->bands = smrf_arena_alloc(arena, (size_t)smrf_pool_threads(job->context->pool),
                                  (size_t)smrf_bands_bytes(refiner->frame->width));
    job->first_q4 = new_map(refiner, refiner->height, 2);
    job->first_right = new_map(refiner, refiner->height, 1);
    if (arena->failed)
        return false;
    each_row(job, refiner->height, keep_first_row);
    return smrf_make_levels(refiner->levels, refiner->frame) && smrf_match_other_views(refiner);
}

static bool take_net(job_t *job, smrf_refiner_net_t which, int width, int height)
{
    smrf_nn_pass_t *pass = &job->passes[which];
    smrf_arena_t *arena = &job->context->scratch;
    if (!pass->net && !smrf_nn_prepare(pass, arena, job->plan->nets[which], width, height))
        return false;
    pass->winograd = true;
    job->input = pass->tensors;
    job->output = pass->tensors + pass->net->count - 1;
    return true;
}

/* False if the plan ends before it. */
static bool run_net(const job_t *job, smrf_refiner_net_t which)
{
    if (job->plan->watch)
        job->plan->watch(job->plan->user, job->refiner, which, job->input);
    if (job->plan->only_watch_last && job->pass == job->plan->passes - 1)
        return false;
    smrf_nn_run(&job->passes[which], job->context);
    return true;
}

static bool surface_pass(job_t *job, smrf_refiner_net_t which)
{
    const smrf_refiner_t *refiner = job->refiner;
    if (!take_net(job, which, refiner->columns, refiner->rows))
        return false;
    if (refiner->large)
        each_row(job, refiner->height, measure_choice_row);
    job->blocks.input = job->input;
    each_row(job, refiner->rows, summarise_row);
    each_row(job, refiner->rows, compare_row);
    if (!run_net(job, which))
        return true;
    job->fit.outputs = *job->output;
    smrf_surface_kernels(job->context->isa)->solve(&job->fit, job->context->pool);
    each_row(job, refiner->rows, paint_blocks_row);
    return true;
}

static void choose_rows_alone(void *argument, int first, int end, int thread)
{
    const job_t *job = argument;
    const smrf_isa_t isa = job->context->isa;
    const smrf_nn_pass_t *pass = &job->row_passes[thread];
    uint16_t places[SMRF_MAX_SIDE / SMRF_CELL];
    for (int y = first; y < end; y++) {
        const int count =
            smrf_cell_kernels(isa)->list_features(pass->tensors, places, job->refiner, y);
        smrf_choice_kernels(isa)->choose(job->refiner, smrf_run_on_cells(pass, isa, count), places,
                                         y);
    }
}

/* The small net sees one cell at a time, so a row can go through it without leaving the cache. */
static bool choice_pass_by_rows(job_t *job, smrf_refiner_net_t which)
{
    job->row_passes = smrf_cell_passes(job->context, job->plan->nets[which], job->refiner->width);
    if (job->row_passes)
        smrf_pool_spans(job->context->pool, job->refiner->height, ROWS_A_TASK, choose_rows_alone,
                        job);
    return job->row_passes;
}

static bool choice_pass(job_t *job, smrf_refiner_net_t which)
{
    smrf_refiner_t *refiner = job->refiner;
    if (which == SMRF_SMALL_CHOICE_NET && !(job->plan->watch && job->pass == job->plan->passes - 1))
        return choice_pass_by_rows(job, which);
    if (!take_net(job, which, refiner->width, refiner->height))
        return false;
    if (refiner->large)
        each_row(job, refiner->height, propose_row);
    smrf_pool_spans(job->context->pool, refiner->height, ROWS_A_TASK, describe_rows, job);
    if (run_net(job, which))
        each_row(job, refiner->height, choose_row);
    return true;
}

/* Room for whole vectors of blocks, and for the margins. */
static ptrdiff_t stride_of(int width)
{
    return smrf_round_up(width, 2 * SMRF_ALIGN) + SMRF_ALIGN;
}

bool smrf_refiner_run(smrf_refiner_t *refiner, const smrf_frame_t *frame,
                      const smrf_refiner_plan_t *plan)
{
    const int width = frame->luv->width, height = frame->luv->height;
    const int range = smrf_clamp(frame->result->max_disparity, 1, SMRF_MAX_DISPARITY);
    *refiner = (smrf_refiner_t){
        .frame = frame,
        .width = width,
        .height = height,
        .stride = stride_of(width),
        .most_q4 = (uint16_t)(range * SMRF_Q4),
        .columns = smrf_div_up(width, SMRF_BLOCK),
        .rows = smrf_div_up(height, SMRF_BLOCK),
    };
    job_t job = {.refiner = refiner, .plan = plan, .context = frame->context};
    if (!allocate(&job))
        return false;
    each_row(&job, height, start_row);
    find_farthest(refiner);
    for (; job.pass < plan->passes; job.pass++) {
        const smrf_refiner_net_t which = schedule[job.pass];
        if (job.pass == SMRF_FAST_PASSES && !gather_more_evidence(&job))
            return false;
        if (!(smrf_is_surface_net(which) ? surface_pass : choice_pass)(&job, which) ||
            smrf_frame_cancelled(frame))
            return false;
    }
    if (plan->only_watch_last)
        return true;
    if (refiner->large)
        each_row(&job, height, fall_back_row);
    each_row(&job, height, smooth_row);
    return true;
}

size_t smrf_refiner_bytes(int width, int height, int disparities, const smrf_params_t *params)
{
    enum {
        CELL_BYTES = 64, /* the maps by cell and by block */
        LARGE_CELL_BYTES = 99,
        MOST_THREADS = 64,
    };
    const smrf_nn_t *const *nets = smrf_refiner_nets(params->model);
    if (!nets) /* the call will fail too */
        return 0;
    width = smrf_div_up(width, SMRF_CELL);
    height = smrf_div_up(height, SMRF_CELL);
    const int columns = smrf_div_up(width, SMRF_BLOCK), rows = smrf_div_up(height, SMRF_BLOCK);
    const size_t cells = (size_t)stride_of(width) * (size_t)(height + SMRF_BLOCK);
    const size_t matching = smrf_sgm_bytes(width, height, disparities, SMRF_VIEW_VOLUME_BYTES);
    const size_t fast = CELL_BYTES * cells +
                        smrf_nn_bytes(nets[SMRF_FIRST_SURFACE_NET], columns, rows) +
                        MOST_THREADS * smrf_nn_bytes(nets[SMRF_SMALL_CHOICE_NET], width, 1);
    if (smrf_refiner_passes(params->stereo) == SMRF_FAST_PASSES)
        return fast + (params->stereo == SMRF_STEREO_LAYERED ? matching : 0);
    return fast + LARGE_CELL_BYTES * cells + matching +
           MOST_THREADS * (size_t)smrf_bands_bytes(SMRF_CELL * width) +
           smrf_sgm_bytes(width / 2 + 1, height / 2 + 1, disparities / 2 + 2,
                          SMRF_VIEW_VOLUME_BYTES) +
           MOST_THREADS * smrf_nn_bytes(nets[SMRF_EDGE_NET], width, 1) +
           smrf_nn_bytes(nets[SMRF_LARGE_CHOICE_NET], width, height) +
           smrf_nn_bytes(nets[SMRF_SECOND_SURFACE_NET], columns, rows);
}
