#include "core/label/edges.h"

#include "core/base/numbers.h"

#define LONGEST_BORDER 3.0f

static float colour_gap_squared(const smrf_segments_t *segments, smrf_edge_t edge)
{
    const float *a = segments->items[edge.first].luv, *b = segments->items[edge.second].luv;
    const float l = 0.5f * (a[0] - b[0]), u = a[1] - b[1], v = a[2] - b[2];
    return l * l + u * u + v * v;
}

/* Depth is less sure far away, so the distance that counts as close grows with it. */
static float closeness(const smrf_surface_t *a, const smrf_surface_t *b)
{
    const float close_m = 0.05f + 0.02f * smrf_minf(a->centre.of[2], b->centre.of[2]);
    const float distance_m = smrf_surface_distance(a, b);
    return close_m * close_m / (close_m * close_m + distance_m * distance_m);
}

typedef struct {
    smrf_edge_cues_t *cues;
    const smrf_segments_t *segments;
    const smrf_surface_t *surfaces;
    float alike_squared;
} job_t;

static void describe_edges(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t job = *(const job_t *)opaque;
    const float sides = SMRF_CELL / job.segments->step_px;
    /* A segment's evidence grows with its area, and its neighbours' pull only with its border. */
    const float pull = job.segments->unit_px / job.segments->step_px;
    for (int e = first; e < end; e++) {
        const smrf_edge_t edge = job.segments->edges[e];
        const float border =
            pull * smrf_minf(job.segments->borders[e].count * sides, LONGEST_BORDER);
        const float alike =
            job.alike_squared / (job.alike_squared + colour_gap_squared(job.segments, edge));
        const float close =
            job.surfaces ? closeness(&job.surfaces[edge.first], &job.surfaces[edge.second]) : 0;
        job.cues[e] = (smrf_edge_cues_t){{
            [SMRF_CUE_BORDER] = border,
            [SMRF_CUE_COLOUR] = border * alike,
            [SMRF_CUE_CLOSENESS] = border * close,
            [SMRF_CUE_BOTH] = border * alike * close,
        }};
    }
}

smrf_edge_cues_t *smrf_edge_cues_make(smrf_arena_t *arena, const smrf_frame_t *frame,
                                      const smrf_surface_t *surfaces)
{
    const smrf_segments_t *segments = &frame->segments;
    /* Colours are alike or not by this frame's own standard, whatever its contrast. */
    float sum = 0;
    for (int e = 0; e < segments->edge_count; e++)
        sum += colour_gap_squared(segments, segments->edges[e]);
    job_t job = {
        .cues = SMRF_NEW(arena, smrf_edge_cues_t, segments->edge_count),
        .segments = segments,
        .surfaces = surfaces,
        .alike_squared = 1 + 0.25f * sum / (float)smrf_max(segments->edge_count, 1),
    };
    if (job.cues)
        smrf_pool_spans(frame->context->pool, segments->edge_count, 1024, describe_edges, &job);
    return job.cues;
}
