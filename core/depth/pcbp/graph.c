#include "core/depth/pcbp/graph.h"

#include "core/base/numbers.h"

/* Greedy colouring, one variable after another. */
typedef struct {
    int *colours; /* of the variables before the present one */
    int *barred;  /* by colour: 1 + the last variable that may not take it */
    int present;
} colouring_t;

typedef void bar_fn(colouring_t *colouring, const smrf_pcbp_graph_t *graph);

static void bar(colouring_t *colouring, int neighbour)
{
    if (neighbour < colouring->present)
        colouring->barred[colouring->colours[neighbour]] = colouring->present + 1;
}

static void bar_touching_segments(colouring_t *colouring, const smrf_pcbp_graph_t *graph)
{
    const smrf_segments_t *segments = &graph->segments;
    const int segment = colouring->present;
    for (int i = segments->incident_start[segment]; i < segments->incident_start[segment + 1]; i++)
        bar(colouring, smrf_edge_other(segments->edges[segments->incident[i]], segment));
}

static void bar_meeting_edges(colouring_t *colouring, const smrf_pcbp_graph_t *graph)
{
    const int edge = colouring->present;
    for (int i = graph->arms.start[edge]; i < graph->arms.start[edge + 1]; i++) {
        const smrf_junction_t *junction = &graph->junctions[graph->arms.items[i] / SMRF_MAX_ARMS];
        for (int arm = 0; arm < junction->arms; arm++)
            bar(colouring, junction->edges[arm]);
    }
}

static bool colour(smrf_buckets_t *by_colour, smrf_arena_t *arena, const smrf_pcbp_graph_t *graph,
                   int count, bar_fn *bar_neighbours)
{
    colouring_t colouring = {SMRF_NEW(arena, int, count), SMRF_ZERO(arena, int, count), 0};
    if (arena->failed)
        return false;
    int used = 0;
    for (; colouring.present < count; colouring.present++) {
        bar_neighbours(&colouring, graph);
        int first_free = 0;
        while (colouring.barred[first_free] > colouring.present)
            first_free++;
        colouring.colours[colouring.present] = first_free;
        used = smrf_max(used, first_free + 1);
    }
    return smrf_buckets_fill(by_colour, arena, used, colouring.colours, count);
}

bool smrf_plane_graph_init(smrf_pcbp_graph_t *graph, smrf_arena_t *arena,
                           const smrf_segments_t *segments)
{
    *graph = (smrf_pcbp_graph_t){.segments = *segments};
    return colour(&graph->plane_colours, arena, graph, segments->count, bar_touching_segments);
}

bool smrf_pcbp_graph_init(smrf_pcbp_graph_t *graph, smrf_arena_t *arena,
                          const smrf_segments_t *segments)
{
    if (!smrf_plane_graph_init(graph, arena, segments))
        return false;
    const int count = smrf_junctions_find(NULL, segments);
    graph->junction_count = count;
    graph->junctions = SMRF_NEW(arena, smrf_junction_t, count);
    int *edge_of_arm = SMRF_NEW(arena, int, (size_t)count *SMRF_MAX_ARMS);
    if (arena->failed)
        return false;
    smrf_junctions_find(graph->junctions, segments);
    for (int i = 0; i < count * SMRF_MAX_ARMS; i++) {
        const smrf_junction_t *junction = &graph->junctions[i / SMRF_MAX_ARMS];
        const int arm = i % SMRF_MAX_ARMS;
        edge_of_arm[i] = arm < junction->arms ? junction->edges[arm] : -1;
    }
    return smrf_buckets_fill(&graph->arms, arena, segments->edge_count, edge_of_arm,
                             count * SMRF_MAX_ARMS) &&
           colour(&graph->boundary_colours, arena, graph, segments->edge_count, bar_meeting_edges);
}
