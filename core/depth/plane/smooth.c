/* A slanted plane for each segment, smoothed across boundaries: the model of Yamaguchi et al.
 * (ECCV 2012), solved by coordinate descent as in their SPS-Stereo (ECCV 2014). The energy is
 *
 *     sum over segments i and their matches p:  w_p min(|d_p - plane_i(p)|, K)
 *   + sum over borders ij:                      w_ij min(gap + min(bend, HINGE), OCCLUSION),
 *
 * where gap is the planes' difference at the border and bend their difference in slope; the three
 * branches of the second term are the coplanar, hinge and occlusion labels, minimised out. w_p is
 * the weight that the matcher gave p, and w_ij grows with the border's length and the colours'
 * likeness.
 *
 * Each round a segment takes the cheapest of its own and its neighbours' planes, which is how a
 * surface bridges glass and glare, and then refits it by least squares to its inliers and to the
 * borders that are not occlusions.
 *
 * A segment is summed up by a fixed number of samples and neighbours, so that the lanes of a vector
 * can be segments. Even and odd segments take turns, so the order of tasks cannot matter.
 */
#include "core/base/numbers.h"
#include "core/depth/plane/samples.h"
#include "core/depth/plane/smooth_kernel.h"
#include "core/frame/stages.h"

#include <math.h>

#define BORDER_WEIGHT 6.0f
#define COLOUR_SCALE 13.0f /* the distance in Luv at which likeness halves */
#define LEAST_LIKENESS 0.056f
#define BLIND_WEIGHT 0.3f /* a segment whose samples weigh less has no say of its own */
#define BLIND_SHARE 0.05f

enum {
    TURNS = 2,
    BATCHES_A_TASK = 8,
};

/* Larger segments take fewer rounds to carry a plane as far. */
typedef struct {
    int rounds, adopting_rounds;
} effort_t;

static const effort_t fine_effort = {7, 5}, usual_effort = {4, 3};

typedef struct {
    smrf_frame_t *frame;
    const smrf_smooth_kernels_t *kernels;
    smrf_cell_lists_t cells; /* a segment each */
    bool *blind;
    int batch_count; /* a turn */
    smrf_batch_t *batches;
    smrf_batch_planes_t *solved;
    int turn;
    bool adopt;
} job_t;

/* Returns their total weight. */
static float take_samples(smrf_batch_t *batch, int lane, const job_t *job, int segment)
{
    const smrf_frame_t *frame = job->frame;
    const smrf_moments_t *whole = &frame->segments.items[segment].cells;
    const int count = (int)whole->count;
    const smrf_cell_t *cells = smrf_cell_list(&job->cells, segment).items;
    const float step = frame->segments.step_px / SMRF_CELL;
    const float share = whole->count / (step * step);
    float total = 0;
    for (int k = 0; k < SMRF_SAMPLES; k++) {
        const smrf_cell_t cell =
            cells[(size_t)(2 * k + 1) * (size_t)count / (2 * (size_t)SMRF_SAMPLES)];
        const int x = cell.x, y = cell.y;
        const int disparity_q4 = SMRF_ROW(frame->matches.guess_q4, y)[x];
        const float weight = (float)SMRF_ROW(frame->matches.weight, y)[x] * (1.0f / 128);
        total += weight;
        batch->samples[k].x[lane] = smrf_cell_centre(x) - whole->x;
        batch->samples[k].y[lane] = smrf_cell_centre(y) - whole->y;
        batch->samples[k].disparity[lane] = (float)disparity_q4 * (1.0f / SMRF_Q4);
        batch->samples[k].weight[lane] = weight * share;
    }
    return total;
}

static float border_weight(const smrf_segments_t *segments, int e)
{
    const float *p = segments->items[segments->edges[e].first].luv;
    const float *q = segments->items[segments->edges[e].second].luv;
    const float apart =
        (fabsf(p[0] - q[0]) + fabsf(p[1] - q[1]) + fabsf(p[2] - q[2])) / COLOUR_SCALE;
    const float sides = segments->borders[e].count * SMRF_CELL / segments->step_px;
    return BORDER_WEIGHT * sides * (LEAST_LIKENESS + 1 / (1 + apart * apart));
}

/* The edges of the heaviest borders, in no order. Returns their number. */
static int choose_edges(int edges[SMRF_NEIGHBOURS], float weights[SMRF_NEIGHBOURS],
                        const smrf_segments_t *segments, int segment)
{
    int count = 0;
    for (int i = segments->incident_start[segment]; i < segments->incident_start[segment + 1];
         i++) {
        const float weight = border_weight(segments, segments->incident[i]);
        int slot = count;
        if (count < SMRF_NEIGHBOURS) {
            count++;
        } else {
            slot = 0;
            for (int n = 1; n < SMRF_NEIGHBOURS; n++)
                slot = weights[n] < weights[slot] ? n : slot;
            if (weight <= weights[slot])
                continue;
        }
        edges[slot] = segments->incident[i];
        weights[slot] = weight;
    }
    return count;
}

/* A blind segment takes its plane from others, and does not hand it back. Blind segments run down
 * the left edge, which the right camera misses, so among them planes pass from right to left. */
static float influence(const job_t *job, int from, int to)
{
    const smrf_segments_t *segments = &job->frame->segments;
    const bool from_the_left =
        segments->items[from].cells.x < segments->items[to].cells.x - segments->step_px / 4;
    return job->blind[from] && (!job->blind[to] || from_the_left) ? BLIND_SHARE : 1;
}

static void take_neighbours(smrf_batch_t *batch, int lane, const job_t *job)
{
    const smrf_segments_t *segments = &job->frame->segments;
    const int segment = batch->segment[lane];
    int edges[SMRF_NEIGHBOURS];
    float weights[SMRF_NEIGHBOURS];
    const int count = choose_edges(edges, weights, segments, segment);
    const smrf_moments_t *own = &segments->items[segment].cells;
    for (int n = 0; n < SMRF_NEIGHBOURS; n++) {
        const int other = n < count ? smrf_edge_other(segments->edges[edges[n]], segment) : segment;
        const smrf_moments_t *border = n < count ? &segments->borders[edges[n]] : own;
        batch->neighbours[n].segment[lane] = other;
        batch->neighbours[n].centre_x[lane] = segments->items[other].cells.x - own->x;
        batch->neighbours[n].centre_y[lane] = segments->items[other].cells.y - own->y;
        batch->neighbours[n].x[lane] = border->x - own->x;
        batch->neighbours[n].y[lane] = border->y - own->y;
        batch->neighbours[n].xx[lane] = border->xx;
        batch->neighbours[n].xy[lane] = border->xy;
        batch->neighbours[n].yy[lane] = border->yy;
        batch->neighbours[n].weight[lane] =
            n < count ? weights[n] * influence(job, other, segment) : 0;
    }
}

static void link_batches(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    for (int i = first; i < end; i++)
        for (int lane = 0; lane < SMRF_BATCH; lane++)
            take_neighbours(&job->batches[i], lane, job);
}

static void start_batches(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_segments_t *segments = &job->frame->segments;
    for (int i = first; i < end; i++) {
        smrf_batch_t *batch = &job->batches[i];
        for (int lane = 0; lane < SMRF_BATCH; lane++) { /* spare lanes repeat the last segment */
            const int place = i % job->batch_count * SMRF_BATCH + lane;
            const int segment = place * TURNS + i / job->batch_count;
            batch->segment[lane] = smrf_min(segment, segments->count - 1);
            const float weight = take_samples(batch, lane, job, batch->segment[lane]);
            if (segment < segments->count)
                job->blind[segment] = weight < BLIND_WEIGHT;
        }
        job->kernels->start(&job->solved[i], batch);
    }
}

static void improve_batches(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const int offset = job->turn * job->batch_count;
    for (int i = offset + first; i < offset + end; i++)
        job->kernels->improve(&job->solved[i], &job->batches[i], job->frame->planes,
                              job->frame->segments.step_px, job->adopt);
}

static void keep_solved(const job_t *job, int first, int end)
{
    for (int i = first; i < end; i++)
        for (int lane = 0; lane < SMRF_BATCH; lane++) {
            smrf_plane_t *plane = &job->frame->planes[job->batches[i].segment[lane]];
            plane->a = job->solved[i].a[lane];
            plane->b = job->solved[i].b[lane];
            plane->c = job->solved[i].c[lane];
        }
}

smrf_status_t smrf_fit_planes(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_arena_t *scratch = &context->scratch;
    const smrf_segments_t *segments = &frame->segments;
    const int batch_count = smrf_div_up(segments->count, TURNS * SMRF_BATCH);
    job_t job = {
        .frame = frame,
        .kernels = smrf_smooth_kernels(context->isa),
        .blind = SMRF_NEW(scratch, bool, segments->count),
        .batch_count = batch_count,
        .batches = SMRF_NEW(scratch, smrf_batch_t, TURNS * batch_count),
        .solved = SMRF_NEW(scratch, smrf_batch_planes_t, TURNS * batch_count),
    };
    frame->planes = SMRF_NEW(&context->kept, smrf_plane_t, segments->count);
    if (smrf_context_failed(context) || !smrf_list_segment_cells(&job.cells, scratch, segments))
        return smrf_fail_memory(frame->error);
    for (int i = 0; i < segments->count; i++)
        frame->planes[i] =
            (smrf_plane_t){.x0 = segments->items[i].cells.x, .y0 = segments->items[i].cells.y};

    smrf_pool_spans(context->pool, TURNS * batch_count, BATCHES_A_TASK, start_batches, &job);
    smrf_pool_spans(context->pool, TURNS * batch_count, BATCHES_A_TASK, link_batches, &job);
    keep_solved(&job, 0, TURNS * batch_count);
    const effort_t effort =
        frame->params->segmenter == SMRF_SEGMENTER_SLIC ? usual_effort : fine_effort;
    for (int round = 0; round < effort.rounds; round++)
        for (job.turn = 0; job.turn < TURNS; job.turn++) {
            job.adopt = round < effort.adopting_rounds;
            smrf_pool_spans(context->pool, batch_count, BATCHES_A_TASK, improve_batches, &job);
            keep_solved(&job, job.turn * batch_count, (job.turn + 1) * batch_count);
        }
    return SMRF_OK;
}
