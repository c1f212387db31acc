/* Most of a street stands still, and the camera's motion and the depth give its flow exactly, up
 * to the edges of things. The rest moves by itself, and is found much as in Kroeger et al.'s dense
 * inverse search: coarse to fine, a block that the rigid flow does not explain tries the flows of
 * the blocks around it, refines the best, and keeps that if it fits far better. A pixel takes the
 * flow of such a block if it lies at the block's depth and looks right there.
 *
 * Last, each pixel is compared with its origin, in grey level and in depth. Where they differ it
 * was hidden, or the flow is wrong, and nothing should be carried over. */
#include "core/sequence/motion/flow.h"

#include "core/base/numbers.h"
#include "core/sequence/motion/block.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STEP (SMRF_BLOCK / 2)
#define NOISE_COST 6.0f     /* the variance of the difference between two views of one thing, */
#define TEXTURE_COST 0.1f   /* plus this share of the block's own */
#define BETTER 0.4f         /* a block's own flow must cut the cost to this share */
#define LEAST_OWN_PX 0.5f   /* and differ by this much */
#define SAME_DEPTH 0.15f    /* as a share of the inverse depth */
#define GREY_NOISE 10.0f    /* differences in grey level that halve the agreement, */
#define GREY_SLOPE 0.1f     /* plus this share of the contrast with the neighbours */
#define DEPTH_NOISE_PX 0.3f /* the same for disparities, in the thumbnail's pixels, */
#define DEPTH_SHARE 0.05f   /* plus this share of them */
#define MOVING_DEPTH_SHARE 0.3f
#define OWN_ALLOWANCE 4.0f /* grey levels by which a block's flow may fit a pixel worse */
#define LEAST_COMPANY 2    /* of its eight neighbours */
#define ROWS_A_TASK 16

typedef struct {
    float dx, dy;
    bool own; /* it moves by itself */
} block_flow_t;

typedef struct {
    int width, height;
    block_flow_t *items;
} field_t;

typedef struct {
    smrf_context_t *context;
    smrf_flow_t *flow;
    const smrf_thumbnail_t *previous, *current;
    int level;
    field_t field, coarser; /* coarser has no items at the last level */
    float gain;             /* from the previous frame's exposure to this one's */
} job_t;

static void try_coarser(smrf_block_match_t *best, const job_t *job,
                        const smrf_tracked_block_t *block, int i, int j)
{
    const field_t *coarser = &job->coarser;
    for (int corner = 0; corner < 4; corner++) {
        const int u = smrf_clamp((i - 1) / 2 + corner % 2, 0, coarser->width - 1);
        const int v = smrf_clamp((j - 1) / 2 + corner / 2, 0, coarser->height - 1);
        const block_flow_t *flow = &coarser->items[v * coarser->width + u];
        if (flow->own)
            smrf_block_try(best, block, &job->previous->levels[job->level].grey, 2 * flow->dx,
                           2 * flow->dy);
    }
}

static void follow_row(void *argument, int j, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_warped_t *back = &job->flow->back;
    const smrf_map_u8_t *other = &job->previous->levels[job->level].grey;
    block_flow_t *row = job->field.items + (ptrdiff_t)j * job->field.width;
    for (int i = 0; i < job->field.width; i++) {
        smrf_tracked_block_t block;
        smrf_block_load(&block, job->context->isa, &job->current->levels[job->level].grey,
                        1 + i * STEP, 1 + j * STEP);
        smrf_block_match_t rigid = {.cost = SMRF_NO_MATCH};
        smrf_block_try(&rigid, &block, &back->grey, 0, 0);
        row[i].own = false;
        if (rigid.cost < NOISE_COST + TEXTURE_COST * block.variance)
            continue;
        const int x = block.x + STEP, y = block.y + STEP;
        const float dx = SMRF_ROW(back->x, y)[x] - (float)x,
                    dy = SMRF_ROW(back->y, y)[x] - (float)y;
        smrf_block_match_t best = {dx, dy, SMRF_NO_MATCH};
        if (job->coarser.items) {
            smrf_block_try(&best, &block, other, dx, dy);
            try_coarser(&best, job, &block, i, j);
        } else {
            smrf_block_search(&best, &block, other);
        }
        smrf_block_try(&best, &block, other, 0, 0); /* it keeps pace with the camera */
        if (i > 0 && row[i - 1].own)
            smrf_block_try(&best, &block, other, row[i - 1].dx, row[i - 1].dy);
        smrf_block_refine(&best, &block, other);
        const bool fits =
            best.cost < (job->level ? 1 : BETTER) * smrf_minf(rigid.cost, block.variance);
        row[i] = (block_flow_t){best.dx, best.dy,
                                fits && fabsf(best.dx - dx) + fabsf(best.dy - dy) > LEAST_OWN_PX};
    }
}

static float grey_gap(const job_t *job, int now, int before)
{
    /* What is burnt out stays so at any exposure. */
    return smrf_minf(fabsf((float)now - job->gain * (float)before), fabsf((float)(now - before)));
}

/* Gives a block's flow to those of its pixels that lie at its depth, where it fits them better
 * than the flow that they have. */
static void spread_block(const job_t *job, const block_flow_t *own, int left, int top)
{
    const smrf_pyramid_level_t *level = &job->current->levels[0];
    const smrf_flow_t *flow = job->flow;
    /* Of two surfaces in a block, the nearer is the one that moves. */
    float nearest = 0;
    for (int y = top + STEP / 2; y < top + SMRF_BLOCK; y += STEP)
        for (int x = left + STEP / 2; x < left + SMRF_BLOCK; x += STEP)
            nearest = smrf_maxf(SMRF_ROW(level->inverse_depth, y)[x], nearest);
    float xs[SMRF_BLOCK_AREA], ys[SMRF_BLOCK_AREA];
    uint8_t seen[SMRF_BLOCK_AREA];
    for (int k = 0; k < SMRF_BLOCK_AREA; k++) {
        const int x = left + k % SMRF_BLOCK, y = top + k / SMRF_BLOCK;
        xs[k] = (float)x + own->dx;
        ys[k] = (float)y + own->dy;
    }
    smrf_flow_kernels(job->context->isa)
        ->sample(seen, &job->previous->levels[0].grey, xs, ys, SMRF_BLOCK_AREA);
    for (int k = 0; k < SMRF_BLOCK_AREA; k++) {
        const int x = left + k % SMRF_BLOCK, y = top + k / SMRF_BLOCK;
        const int now = SMRF_ROW(level->grey, y)[x];
        uint8_t *before = &SMRF_ROW(flow->back.grey, y)[x], *moving = &SMRF_ROW(flow->moving, y)[x];
        const float allowance = *moving ? 0 : OWN_ALLOWANCE;
        if (fabsf(SMRF_ROW(level->inverse_depth, y)[x] - nearest) > SAME_DEPTH * nearest ||
            grey_gap(job, now, seen[k]) >= grey_gap(job, now, *before) + allowance)
            continue;
        SMRF_ROW(flow->back.x, y)[x] = xs[k];
        SMRF_ROW(flow->back.y, y)[x] = ys[k];
        *before = seen[k];
        *moving = 1;
    }
}

/* One block alone is more often a false match than a thing. */
static bool has_company(const field_t *field, int i, int j)
{
    int count = 0;
    for (int v = smrf_max(j - 1, 0); v <= smrf_min(j + 1, field->height - 1); v++)
        for (int u = smrf_max(i - 1, 0); u <= smrf_min(i + 1, field->width - 1); u++)
            count += field->items[v * field->width + u].own;
    return count > LEAST_COMPANY;
}

static void judge_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_flow_t *flow = job->flow;
    const smrf_map_u8_t grey = job->current->levels[0].grey;
    const smrf_map_f32_t depths = job->previous->levels[0].inverse_depth;
    const float depth_noise = DEPTH_NOISE_PX / job->current->levels[0].camera.fx;
    for (int y = first; y < end; y++) {
        const uint8_t *now = SMRF_ROW(grey, y), *before = SMRF_ROW(flow->back.grey, y);
        const uint8_t *above = SMRF_ROW(grey, smrf_max(y - 1, 0)),
                      *below = SMRF_ROW(grey, smrf_min(y + 1, grey.height - 1));
        const float *xs = SMRF_ROW(flow->back.x, y), *ys = SMRF_ROW(flow->back.y, y),
                    *expected = SMRF_ROW(flow->back.inverse_depth, y);
        for (int x = 0; x < grey.width; x++) {
            if (!smrf_lies_on(&grey, xs[x], ys[x])) {
                SMRF_ROW(flow->agreement, y)[x] = 0;
                continue;
            }
            const int contrast =
                abs(now[smrf_min(x + 1, grey.width - 1)] - now[smrf_max(x - 1, 0)]) +
                abs(below[x] - above[x]);
            const float look =
                grey_gap(job, now[x], before[x]) / (GREY_NOISE + GREY_SLOPE * (float)contrast);
            const float was = SMRF_ROW(depths, (int)(ys[x] + 0.5f))[(int)(xs[x] + 0.5f)];
            const float depth =
                (was - expected[x]) /
                (depth_noise +
                 (SMRF_ROW(flow->moving, y)[x] ? MOVING_DEPTH_SHARE : DEPTH_SHARE) * expected[x]);
            const float misfit = look * look + depth * depth;
            SMRF_ROW(flow->agreement, y)[x] = (uint8_t)(255 / (1 + misfit * misfit));
        }
    }
}

/* Compares what both frames show, at the level that was warped last. */
static float exposure_gain(const job_t *job)
{
    const smrf_map_u8_t now = job->current->levels[job->level].grey;
    const smrf_warped_t *back = &job->flow->back;
    int sums[2] = {1, 1};
    for (int y = 0; y < now.height; y++)
        for (int x = 0; x < now.width; x++)
            if (smrf_lies_on(&now, SMRF_ROW(back->x, y)[x], SMRF_ROW(back->y, y)[x])) {
                sums[0] += SMRF_ROW(now, y)[x];
                sums[1] += SMRF_ROW(back->grey, y)[x];
            }
    return (float)sums[0] / (float)sums[1];
}

bool smrf_flow_run(smrf_flow_t *flow, smrf_context_t *context, const smrf_thumbnail_t *previous,
                   const smrf_thumbnail_t *current, const smrf_rigid_t *motion)
{
    const int width = current->trust.width, height = current->trust.height;
    flow->agreement = smrf_arena_map_u8(&context->kept, width, height);
    flow->moving = smrf_arena_map_u8(&context->kept, width, height);
    if (!smrf_warped_allocate(&flow->back, &context->kept, current))
        return false;
    const smrf_rigid_t back = smrf_rigid_invert(motion);
    job_t job = {.context = context, .flow = flow, .previous = previous, .current = current};
    for (job.level = current->level_count - 1; job.level >= 0; job.level--) {
        const smrf_pyramid_level_t *level = &current->levels[job.level];
        smrf_warp_rigidly(&flow->back, context, level, &back, previous->levels[job.level].grey);
        if (job.level == current->level_count - 1)
            job.gain = exposure_gain(&job);
        job.coarser = job.field;
        job.field.width = smrf_blocks_along(level->grey.width, STEP);
        job.field.height = smrf_blocks_along(level->grey.height, STEP);
        job.field.items =
            SMRF_NEW(&context->scratch, block_flow_t, job.field.width * job.field.height);
        if (!job.field.items)
            return false;
        smrf_pool_run(context->pool, job.field.height, follow_row, &job);
    }
    memset(flow->moving.data, 0, (size_t)(flow->moving.stride * height));
    for (int j = 0; j < job.field.height; j++)
        for (int i = 0; i < job.field.width; i++)
            if (job.field.items[j * job.field.width + i].own && has_company(&job.field, i, j))
                spread_block(&job, &job.field.items[j * job.field.width + i], 1 + i * STEP,
                             1 + j * STEP);
    smrf_pool_spans(context->pool, height, ROWS_A_TASK, judge_rows, &job);
    return true;
}
