/* Tiles, stripes and fences match at several disparities. The matcher's margin does not show that:
 * its paths carry any small preference, such as that of the image's edge, across the whole surface.
 *
 * So each block of the left image is compared, by the normalised correlation of its gradients, with
 * its match in the right image and with the rest of its own rows. A block that is as like a
 * neighbour as it is like its match proves nothing. One that is clearly more like its match anchors
 * the surface that it lies on, as the rim of a chessboard does. A surface with no anchors is in
 * doubt.
 */
#include "core/depth/filter/repeats.h"

#include "core/base/numbers.h"
#include "core/base/regions.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK_WIDTH = 32,
    BLOCK_HEIGHT = 16,
    LINES = 4,            /* of a block, each the sum of two rows */
    LONGEST_PERIOD = 192, /* longer ones are rare, and cost in proportion */
    SLOPE_CAP = 48,       /* so that a tile's markings count beside its joints */
    SAME_SURFACE_Q4 = 5 * SMRF_Q4,
    LEAST_RIVALS = 2,       /* any edge is like one other edge */
    LEAST_BLOCKS = 6,       /* that repeat, on a surface in doubt */
    REPEATS_AN_ANCHOR = 16, /* the most blocks that one anchor can hold */
    BLOCKS_A_REPEAT = 5,    /* the most, on a surface in doubt: tiles may be blank inside */
    DOUBTED_CONFIDENCE = 8,
};

#define LEAST_ENERGY (LINES * BLOCK_WIDTH * 25) /* of gradients; below it a block is blank */

/* A misfit is 1 minus a correlation. */
#define FAIR_FIT 0.12f
#define POOR_FIT 0.3f
#define UNLIKE 0.7f /* what a block must become to itself before it can be said to repeat */
#define AS_GOOD(misfit) (1.3f * (misfit) + 0.02f)
#define CLEARLY_WORSE(misfit) (2 * (misfit) + 0.06f)

typedef struct {
    int period; /* 0 unless it repeats */
    bool anchors;
} block_t;

typedef struct {
    const smrf_frame_t *frame;
    int shift, longest;
    int16_t *gradients; /* a thread each: LINES lines of the left image, then of the right */
    block_t *blocks;
    smrf_map_u16_t disparity_q4; /* by block; 0 where few cells were matched */
} job_t;

static int line_row(const job_t *job, int band, int line)
{
    return smrf_min(band * BLOCK_HEIGHT + line * BLOCK_HEIGHT / LINES, job->frame->height - 2);
}

static void find_gradients(int16_t *gradients, const smrf_map_u8_t *grey, int y)
{
    const uint8_t *a = SMRF_ROW(*grey, y), *b = SMRF_ROW(*grey, y + 1);
    gradients[0] = gradients[grey->width - 1] = 0;
    for (int x = 1; x < grey->width - 1; x++)
        gradients[x] =
            (int16_t)smrf_clamp(a[x + 1] + b[x + 1] - a[x - 1] - b[x - 1], -SLOPE_CAP, SLOPE_CAP);
}

static float dot(const int16_t *a, const int16_t *b, ptrdiff_t stride)
{
    int sum = 0;
    for (int line = 0; line < LINES; line++, a += stride, b += stride)
        for (int x = 0; x < BLOCK_WIDTH; x++)
            sum += a[x] * b[x];
    return (float)sum;
}

static float misfit(const int16_t *block, float energy, const int16_t *other, ptrdiff_t stride)
{
    return 1 - dot(block, other, stride) / sqrtf(energy * dot(other, other, stride) + 1);
}

/* The places in its own rows that a block fits. */
typedef struct {
    float least; /* misfit */
    int count, nearest;
} rivals_t;

/* Looks to one side. The tip of a parabola allows for periods that are not whole pixels. */
static void find_rivals(rivals_t *rivals, const job_t *job, const int16_t *block, float energy,
                        int step, int room)
{
    float before = 0, here = 0;
    bool left_itself = false;
    for (int offset = 1; offset <= smrf_min(room, job->longest + 1); offset++) {
        const float after = misfit(block, energy, block + step * offset, job->frame->width);
        if (left_itself && here <= before && here < after) {
            const float rise = after - before;
            const float tip = here - rise * rise / (8 * (before + after - 2 * here));
            if (tip < POOR_FIT) {
                rivals->nearest = smrf_min(rivals->nearest, offset - 1);
                rivals->count++;
                left_itself = false;
            }
            rivals->least = smrf_minf(rivals->least, tip);
        }
        left_itself |= after > UNLIKE;
        before = here;
        here = after;
    }
}

/* Against the right image, at each cell's own disparity. Also finds the block's mean disparity. */
static float match_misfit(const job_t *job, const int16_t *gradients, int column, int band)
{
    const int width = job->frame->width;
    float ll = 1, rr = 1, lr = 0;
    int sum_q4 = 0, count = 0;
    for (ptrdiff_t line = 0; line < LINES; line++) {
        const uint16_t *cells_q4 =
            SMRF_ROW(job->frame->matches.disparity_q4, line_row(job, band, (int)line) / SMRF_CELL);
        const int16_t *left = gradients + line * width, *right = left + (ptrdiff_t)LINES * width;
        for (int x = column * BLOCK_WIDTH; x < (column + 1) * BLOCK_WIDTH; x++) {
            const int at_q4 = (x + job->shift) * SMRF_Q4 - cells_q4[x / SMRF_CELL];
            if (!cells_q4[x / SMRF_CELL] || at_q4 < 0 || at_q4 >= (width - 1) * SMRF_Q4)
                continue;
            const int16_t *near = right + at_q4 / SMRF_Q4;
            const float r =
                (float)near[0] + (float)((near[1] - near[0]) * (at_q4 % SMRF_Q4)) / SMRF_Q4;
            ll += (float)(left[x] * left[x]);
            rr += r * r;
            lr += (float)left[x] * r;
            sum_q4 += cells_q4[x / SMRF_CELL];
            count++;
        }
    }
    const bool matched = 4 * count >= LINES * BLOCK_WIDTH;
    SMRF_ROW(job->disparity_q4, band)[column] = (uint16_t)(matched ? sum_q4 / count : 0);
    return matched ? 1 - lr / sqrtf(ll * rr) : 1;
}

static void judge_band(void *argument, int band, int thread)
{
    const job_t *job = argument;
    const ptrdiff_t width = job->frame->width;
    int16_t *gradients = job->gradients + (ptrdiff_t)thread * 2 * LINES * width;
    for (int i = 0; i < 2 * LINES; i++)
        find_gradients(gradients + i * width, &job->frame->grey[i / LINES],
                       line_row(job, band, i % LINES));
    for (int column = 0; column < job->disparity_q4.width; column++) {
        const int x = column * BLOCK_WIDTH;
        const float fit = match_misfit(job, gradients, column, band);
        const float energy = dot(gradients + x, gradients + x, width);
        if (energy < LEAST_ENERGY)
            continue;
        rivals_t rivals = {1, 0, LONGEST_PERIOD};
        find_rivals(&rivals, job, gradients + x, energy, -1, x);
        find_rivals(&rivals, job, gradients + x, energy, 1, (int)width - BLOCK_WIDTH - x);
        job->blocks[band * job->disparity_q4.width + column] = (block_t){
            .period =
                rivals.count >= LEAST_RIVALS && rivals.least <= AS_GOOD(smrf_minf(fit, FAIR_FIT))
                    ? rivals.nearest
                    : 0,
            .anchors = fit < POOR_FIT && rivals.least >= CLEARLY_WORSE(fit),
        };
    }
}

/* The last column of blocks also takes the cells that are left over. */
static void doubt_block(const job_t *job, int column, int band)
{
    const smrf_map_u8_t *confidence = &job->frame->matches.confidence;
    const int across = BLOCK_WIDTH / SMRF_CELL, down = BLOCK_HEIGHT / SMRF_CELL;
    const int end =
        column + 1 < job->disparity_q4.width ? (column + 1) * across : confidence->width;
    for (int y = band * down; y < smrf_min((band + 1) * down, confidence->height); y++) {
        uint8_t *row = SMRF_ROW(*confidence, y);
        for (int x = column * across; x < end; x++)
            row[x] = (uint8_t)smrf_min(row[x], DOUBTED_CONFIDENCE);
        memset(SMRF_ROW(job->frame->repeating, y) + (ptrdiff_t)column * across, 1,
               (size_t)(end - column * across));
    }
}

typedef struct {
    int blocks, repeats, anchors;
} tally_t;

static bool in_doubt(tally_t surface)
{
    return surface.repeats > REPEATS_AN_ANCHOR * surface.anchors &&
           BLOCKS_A_REPEAT * surface.repeats >= surface.blocks;
}

static bool doubt_surfaces(smrf_repeats_t *found, const job_t *job, smrf_arena_t *scratch)
{
    const int columns = job->disparity_q4.width, bands = job->disparity_q4.height;
    smrf_regions_t regions;
    if (!smrf_regions_find(&regions, scratch, &job->disparity_q4, SAME_SURFACE_Q4))
        return false;
    tally_t *surfaces = SMRF_ZERO(scratch, tally_t, regions.runs.count);
    int *surface_of = SMRF_NEW(scratch, int, columns *bands);
    if (scratch->failed)
        return false;
    for (int band = 0, block = 0; band < bands; band++) {
        for (int i = regions.runs.row_start[band]; i < regions.runs.row_start[band + 1]; i++) {
            for (; block < band * columns + regions.runs.items[i].end; block++) {
                surface_of[block] = regions.root[i];
                surfaces[regions.root[i]].blocks++;
                surfaces[regions.root[i]].repeats += job->blocks[block].period > 0;
                surfaces[regions.root[i]].anchors += job->blocks[block].anchors;
            }
        }
    }
    int periods[LONGEST_PERIOD + 1] = {0}, repeating = 0, doubted = 0;
    for (int block = 0; block < columns * bands; block++) {
        const int period = job->blocks[block].period;
        if (period && in_doubt(surfaces[surface_of[block]])) {
            repeating++;
            found->period = ++periods[period] > periods[found->period] ? period : found->period;
        }
    }
    for (int block = 0; repeating >= LEAST_BLOCKS && block < columns * bands; block++) {
        if (in_doubt(surfaces[surface_of[block]])) {
            doubt_block(job, block % columns, block / columns);
            doubted++;
        }
    }
    found->share = (double)doubted / (columns * bands);
    return true;
}

bool smrf_doubt_repeats(smrf_repeats_t *found, smrf_frame_t *frame, int shift, int longest)
{
    smrf_context_t *context = frame->context;
    const int columns = frame->width / BLOCK_WIDTH,
              bands = smrf_div_up(frame->height, BLOCK_HEIGHT);
    *found = (smrf_repeats_t){0};
    if (!frame->repeating.data)
        frame->repeating = smrf_arena_map_u8(&context->kept, frame->luv->width, frame->luv->height);
    if (!frame->repeating.data)
        return false;
    memset(frame->repeating.data, 0, (size_t)(frame->repeating.stride * frame->repeating.height));
    if (columns == 0)
        return true;
    const int lines = 2 * LINES * smrf_pool_threads(context->pool);
    job_t job = {
        .frame = frame,
        .shift = shift,
        .longest = smrf_min(longest, LONGEST_PERIOD),
        .gradients = SMRF_NEW(&context->scratch, int16_t, lines * frame->width),
        .blocks = SMRF_ZERO(&context->scratch, block_t, columns * bands),
        .disparity_q4 = smrf_arena_map_u16(&context->scratch, columns, bands),
    };
    if (context->scratch.failed)
        return false;
    smrf_pool_run(context->pool, bands, judge_band, &job);
    return doubt_surfaces(found, &job, &context->scratch);
}
