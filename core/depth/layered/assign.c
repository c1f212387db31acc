/* The MRF over the pooled warping parameters (Bleyer and Gelautz 2007). Each segment s takes a
 * layer f_s from the pool, to minimise
 *
 *     sum_s cost(s, f_s) + SMOOTHNESS sum_st border(s, t) likeness(s, t) [f_s != f_t].
 *
 * Here two layers that meet at the border pay only part of that, so that a curved surface can bend.
 * They use graph cuts; here each round offers a segment sixteen of the pool's planes, chooses among
 * them by PCBP's convex belief propagation, and then refits each layer in use to all its segments.
 */
#include "core/base/numbers.h"
#include "core/depth/layered/border_kernel.h"
#include "core/depth/layered/layered.h"
#include "core/segment/neighbours.h"

#include <math.h>

#define LAYER_ROUNDS 6
#define LAYER_SWEEPS 3
#define SMOOTHNESS 0.5f /* for each pair of cells that touch; a cell's cost is from 0 to 1 */
#define HALF_LIKENESS_LUV 30.0f
#define LEAST_LIKENESS 0.2f
#define LAYER_NEIGHBOURS 7
#define LAYER_WANDERERS 4

typedef struct {
    smrf_layered_t *layered;
    int round;
    smrf_layer_borders_t borders;
    smrf_particle_mrf_t mrf;
    smrf_buckets_t members; /* by layer */
} job_t;

static float penalty_of(const smrf_segments_t *segments, int edge)
{
    const float *one = segments->items[segments->edges[edge].first].luv;
    const float *other = segments->items[segments->edges[edge].second].luv;
    const float distance =
        fabsf(one[0] - other[0]) + fabsf(one[1] - other[1]) + fabsf(one[2] - other[2]);
    return SMOOTHNESS * segments->borders[edge].count *
           (LEAST_LIKENESS + HALF_LIKENESS_LUV / (HALF_LIKENESS_LUV + distance));
}

static void draw_offer(int32_t offer[SMRF_PARTICLES], const job_t *job, int segment)
{
    const smrf_segments_t *segments = &job->layered->frame->segments;
    const int *layers = job->layered->layers;
    smrf_random_t random = {(uint64_t)job->round << 32 | (uint64_t)segment};
    int k = 0;
    offer[k++] = layers[segment];
    offer[k++] = segment;
    for (int n = 0; n < smrf_min(LAYER_NEIGHBOURS, smrf_degree(segments, segment)); n++)
        offer[k++] = layers[smrf_neighbour(segments, segment, job->round * LAYER_NEIGHBOURS + n)];
    for (int n = 0; n < LAYER_WANDERERS; n++)
        offer[k++] = layers[smrf_wander(&random, segments, segment)];
    while (k < SMRF_PARTICLES)
        offer[k++] = layers[smrf_random_below(&random, segments->count)];
}

static void make_offers(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_layered_t *layered = job->layered;
    for (int segment = first; segment < end; segment++) {
        smrf_offer_t *offer = &job->borders.offers[segment];
        draw_offer(offer->layers, job, segment);
        offer->planes.x0 = layered->frame->segments.items[segment].cells.x;
        offer->planes.y0 = layered->frame->segments.items[segment].cells.y;
        for (int k = 0; k < SMRF_PARTICLES; k++)
            smrf_particle_set(&offer->planes, k, layered->pool[offer->layers[k]]);
        smrf_layered_costs(job->mrf.plane_costs[segment], layered, &offer->planes,
                           (smrf_layer_members_t){&segment, 1});
    }
}

static void refit_layers(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const int *start = job->members.start;
    for (int layer = first; layer < end; layer++) {
        const smrf_layer_members_t members = {job->members.items + start[layer],
                                              start[layer + 1] - start[layer]};
        if (members.count > 1)
            job->layered->pool[layer] =
                smrf_layered_flow(job->layered, job->layered->pool[layer], members);
    }
}

bool smrf_layered_assign(smrf_layered_t *layered)
{
    const smrf_segments_t *segments = &layered->frame->segments;
    smrf_context_t *context = layered->frame->context;
    smrf_arena_t *arena = &context->scratch;
    smrf_pcbp_graph_t graph;
    job_t job = {
        .layered = layered,
        .borders = {segments, SMRF_NEW(arena, smrf_offer_t, segments->count),
                    SMRF_NEW(arena, float, segments->edge_count)},
        .mrf = {.graph = &graph,
                .plane_costs = SMRF_NEW(arena, smrf_by_particle_t, segments->count),
                .edge_table = smrf_border_kernels(context->isa)->edge_table,
                .source = &job.borders},
    };
    const smrf_labelling_t found = {.particles = SMRF_NEW(arena, uint8_t, segments->count)};
    smrf_convex_bp_t bp;
    if (arena->failed || !smrf_plane_graph_init(&graph, arena, segments) ||
        !smrf_convex_bp_init(&bp, arena, context, &job.mrf))
        return false;
    for (int edge = 0; edge < segments->edge_count; edge++)
        job.borders.penalties[edge] = penalty_of(segments, edge);

    for (; job.round < LAYER_ROUNDS && !smrf_frame_cancelled(layered->frame); job.round++) {
        smrf_pool_spans(context->pool, segments->count, 32, make_offers, &job);
        smrf_convex_bp_reset(&bp);
        for (int sweep = 0; sweep < LAYER_SWEEPS; sweep++)
            smrf_convex_bp_sweep(&bp);
        smrf_convex_bp_decode(found, &bp);
        for (int i = 0; i < segments->count; i++)
            layered->layers[i] = job.borders.offers[i].layers[found.particles[i]];
        if (!smrf_buckets_fill(&job.members, arena, segments->count, layered->layers,
                               segments->count))
            return false;
        smrf_pool_spans(context->pool, segments->count, 32, refit_layers, &job);
    }
    return true;
}
