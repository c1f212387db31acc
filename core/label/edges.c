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

smrf_edge_cues_t *smrf_edge_cues_make(smrf_arena_t *arena, const smrf_frame_t *frame,
                                      const smrf_surface_t *surfaces)
{
    const smrf_segments_t *segments = &frame->segments;
    smrf_edge_cues_t *cues = SMRF_NEW(arena, smrf_edge_cues_t, segments->edge_count);
    if (!cues)
        return NULL;

    /* Colours are alike or not by this frame's own standard, whatever its contrast. */
    float sum = 0;
    for (int e = 0; e < segments->edge_count; e++)
        sum += colour_gap_squared(segments, segments->edges[e]);
    const float alike_squared = 1 + 0.25f * sum / (float)smrf_max(segments->edge_count, 1);

    for (int e = 0; e < segments->edge_count; e++) {
        const smrf_edge_t edge = segments->edges[e];
        const float border =
            smrf_minf(segments->borders[e].count * (SMRF_CELL / segments->step_px), LONGEST_BORDER);
        const float alike = alike_squared / (alike_squared + colour_gap_squared(segments, edge));
        const float close = surfaces ? closeness(&surfaces[edge.first], &surfaces[edge.second]) : 0;
        cues[e] = (smrf_edge_cues_t){{
            [SMRF_CUE_BORDER] = border,
            [SMRF_CUE_COLOUR] = border * alike,
            [SMRF_CUE_CLOSENESS] = border * close,
            [SMRF_CUE_BOTH] = border * alike * close,
        }};
    }
    return cues;
}
