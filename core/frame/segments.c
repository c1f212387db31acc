/* From a map of segments to their sizes, colours, borders and graph. */
#include "core/frame/segments.h"

#include "core/frame/frame.h"
#include "core/frame/segments_kernel.h"

#include <string.h>

#define EDGES_A_SEGMENT 6 /* room for a first try; 4 is usual */

static smrf_moments_t moments_of(const smrf_point_sums_t *sums)
{
    const double scale = 1 / (double)sums->count;
    const double x = (double)sums->x * scale, y = (double)sums->y * scale;
    return (smrf_moments_t){
        .count = (float)sums->count,
        .x = (float)x + smrf_cell_centre(0),
        .y = (float)y + smrf_cell_centre(0),
        .xx = (float)((double)sums->xx * scale - x * x),
        .xy = (float)((double)sums->xy * scale - x * y),
        .yy = (float)((double)sums->yy * scale - y * y),
    };
}

typedef struct {
    smrf_segments_t *segments;
    const smrf_map_u8_t *luv;
    const smrf_segments_kernels_t *kernels;
    int given;                 /* segments, before the empty ones are dropped */
    smrf_segment_sums_t *sums; /* these two have one for each of those */
    uint16_t *numbers;
    smrf_found_edges_t found;
} job_t;

static void describe_items(const job_t *job)
{
    smrf_segments_t *segments = job->segments;
    job->kernels->find_runs(&segments->runs, &segments->cells);
    memset(job->sums, 0, (size_t)job->given * sizeof *job->sums);
    job->kernels->sum_cells(job->sums, segments, job->luv);
    segments->count = 0;
    for (int i = 0; i < job->given; i++) {
        const smrf_segment_sums_t *sum = &job->sums[i];
        job->numbers[i] = (uint16_t)segments->count;
        if (sum->cells.count == 0)
            continue;
        const float cells = (float)sum->cells.count;
        segments->items[segments->count++] = (smrf_segment_t){
            moments_of(&sum->cells),
            {(float)(uint32_t)sum->lu / cells, (float)(uint32_t)(sum->lu >> 32) / cells,
             (float)(uint32_t)sum->v / cells},
        };
    }
}

static void survey(void *opaque, int task, int thread)
{
    (void)thread;
    job_t *job = opaque;
    if (task == 0)
        job->kernels->find_edges(&job->found, &job->segments->cells);
    else
        describe_items(job);
}

/* Sorts the edges by their first segment. start has given + 1 zeros. */
static void describe_edges(const job_t *job, int *start)
{
    const smrf_found_edges_t *found = &job->found;
    for (int e = 0; e < found->count; e++)
        start[(found->keys[e] >> 16) + 1]++;
    for (int i = 0; i < job->given; i++)
        start[i + 1] += start[i];
    for (int e = 0; e < found->count; e++) {
        const uint32_t first = found->keys[e] >> 16, second = found->keys[e] & UINT16_MAX;
        const int place = start[first]++;
        job->segments->edges[place] = (smrf_edge_t){job->numbers[first], job->numbers[second]};
        job->segments->borders[place] = moments_of(&found->borders[e]);
    }
}

static bool list_incident(smrf_segments_t *segments, smrf_arena_t *arena)
{
    int *start = segments->incident_start = SMRF_ZERO(arena, int, segments->count + 2);
    segments->incident = SMRF_NEW(arena, int, 2 * (size_t)segments->edge_count);
    if (arena->failed)
        return false;
    for (int e = 0; e < segments->edge_count; e++) {
        start[segments->edges[e].first + 2]++;
        start[segments->edges[e].second + 2]++;
    }
    /* The counts at start[i + 2] become starts at start[i + 1], which filling moves to start[i]. */
    for (int i = 0; i < segments->count; i++)
        start[i + 2] += start[i + 1];
    for (int e = 0; e < segments->edge_count; e++) {
        segments->incident[start[segments->edges[e].first + 1]++] = e;
        segments->incident[start[segments->edges[e].second + 1]++] = e;
    }
    return true;
}

bool smrf_segments_describe(smrf_segments_t *segments, smrf_context_t *context,
                            const smrf_map_u8_t luv[3])
{
    smrf_arena_t *scratch = &context->scratch, *kept = &context->kept;
    const smrf_map_u16_t *cells = &segments->cells;
    job_t job = {segments, luv, smrf_segments_kernels(context->isa), .given = segments->count};
    segments->runs.items = SMRF_NEW(kept, smrf_run_t, (size_t)cells->width * (size_t)cells->height);
    segments->runs.row_start = SMRF_NEW(kept, int, cells->height + 1);
    job.sums = SMRF_NEW(scratch, smrf_segment_sums_t, job.given);
    job.numbers = SMRF_NEW(scratch, uint16_t, job.given);
    segments->items = SMRF_NEW(kept, smrf_segment_t, job.given);
    int *start = SMRF_ZERO(scratch, int, job.given + 1);
    for (int room = EDGES_A_SEGMENT * job.given; job.found.count == job.found.room; room *= 2) {
        const int slot_bits = 33 - __builtin_clz((unsigned)room); /* at most half full */
        job.found = (smrf_found_edges_t){
            .slots = SMRF_ZERO(scratch, smrf_edge_slot_t, (size_t)1 << slot_bits),
            .keys = SMRF_NEW(scratch, uint32_t, room),
            .borders = SMRF_NEW(scratch, smrf_point_sums_t, room),
            .slot_bits = slot_bits,
            .room = room,
        };
        if (smrf_context_failed(context))
            return false;
        smrf_pool_run(context->pool, 2, survey, &job);
    }

    segments->edge_count = job.found.count;
    segments->edges = SMRF_NEW(kept, smrf_edge_t, segments->edge_count);
    segments->borders = SMRF_NEW(kept, smrf_moments_t, segments->edge_count);
    if (kept->failed)
        return false;
    describe_edges(&job, start);
    if (segments->count < job.given)
        smrf_segments_renumber(segments, context, job.numbers);
    return list_incident(segments, kept);
}

void smrf_segments_renumber(const smrf_segments_t *segments, const smrf_context_t *context,
                            const uint16_t *numbers)
{
    smrf_segments_kernels(context->isa)->renumber(segments, numbers);
}
