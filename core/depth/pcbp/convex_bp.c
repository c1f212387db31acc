/* Convex belief propagation (Schwing, Hazan, Pollefeys and Urtasun, CVPR 2011).
 *
 * The energy is a sum of terms theta_i on variables and theta_a on factors. Messages lambda_ia move
 * energy from variables to factors without changing any labelling's total, so
 *
 *     bound = sum_i smin(theta_i - sum_a lambda_ia) + sum_a smin(theta_a + sum_i lambda_ia)
 *
 * is at most the least energy, where smin is the soft minimum. The bound is concave in lambda, and
 * with every counting number 1 its maximum over the messages of one variable is
 *
 *     mu_ai     = smin over a's other variables j of (theta_a + sum_j lambda_ja)
 *     lambda_ia = (theta_i + sum_a mu_ai) / (1 + degree of i) - mu_ai.
 *
 * A sweep makes that step for every plane and then every boundary, a colour at a time, so the
 * thread count cannot change the result.
 *
 * A variable is fixed by messages that forbid its other values. Decoding is then the same sweep.
 */
#include "core/depth/pcbp/convex_bp.h"

#include "core/depth/pcbp/soft_min.h"

#include <string.h>

#define FORBIDDEN 1e30f
#define VARIABLES_A_TASK 64

typedef struct {
    smrf_convex_bp_t *bp;
    const int *variables;
    uint8_t *values; /* where to put each variable's value; NULL to pass messages */
} step_t;

bool smrf_convex_bp_init(smrf_convex_bp_t *bp, smrf_arena_t *arena, smrf_context_t *context,
                         const smrf_particle_mrf_t *mrf)
{
    const size_t edge_count = (size_t)mrf->graph->segments.edge_count;
    *bp = (smrf_convex_bp_t){
        .context = context,
        .mrf = mrf,
        .from_planes = smrf_arena_zero(arena, edge_count, sizeof *bp->from_planes),
        .from_boundaries = SMRF_ZERO(arena, smrf_by_label_t, edge_count),
        .to_junctions = SMRF_ZERO(arena, smrf_arm_costs_t, mrf->graph->junction_count),
    };
    return !arena->failed;
}

void smrf_convex_bp_reset(smrf_convex_bp_t *bp)
{
    const size_t edge_count = (size_t)bp->mrf->graph->segments.edge_count;
    memset(bp->from_planes, 0, edge_count * sizeof *bp->from_planes);
    memset(bp->from_boundaries, 0, edge_count * sizeof *bp->from_boundaries);
    memset(bp->to_junctions, 0, (size_t)bp->mrf->graph->junction_count * sizeof *bp->to_junctions);
}

smrf_edge_inputs_t smrf_convex_bp_edge_inputs(const smrf_convex_bp_t *bp, int edge, int side)
{
    return (smrf_edge_inputs_t){bp->from_planes[edge][side], bp->from_planes[edge][!side],
                                bp->from_boundaries[edge]};
}

/* The message that a segment sends along the edge in one of its incident slots. */
static float *plane_message(const smrf_convex_bp_t *bp, int segment, int slot)
{
    const smrf_segments_t *segments = &bp->mrf->graph->segments;
    const int edge = segments->incident[slot];
    return bp->from_planes[edge][segments->edges[edge].second == segment];
}

static float *arm_message(const smrf_convex_bp_t *bp, int slot)
{
    const int arm = bp->mrf->graph->arms.items[slot];
    return bp->to_junctions[arm / SMRF_MAX_ARMS].of[arm % SMRF_MAX_ARMS];
}

static inline void add(float *restrict sum, const float *restrict values, int count)
{
    for (int i = 0; i < count; i++)
        sum[i] += values[i];
}

static inline void forbid_others(float *message, int count, int value)
{
    for (int i = 0; i < count; i++)
        message[i] = i == value ? 0 : FORBIDDEN;
}

/* Turns mu into lambda, shifted to be 0 at the best value so that nothing drifts. */
static inline void reply(float *restrict message, const float *restrict total, int count,
                         int degree, int best)
{
    const float share = 1.0f / (float)(1 + degree), shift = message[best], least = total[best];
    for (int i = 0; i < count; i++)
        message[i] = share * (total[i] - least) - (message[i] - shift);
}

static void fix_plane(smrf_convex_bp_t *bp, int segment, int particle)
{
    const int *start = bp->mrf->graph->segments.incident_start;
    for (int slot = start[segment]; slot < start[segment + 1]; slot++)
        forbid_others(plane_message(bp, segment, slot), SMRF_PARTICLES, particle);
}

static void fix_boundary(smrf_convex_bp_t *bp, int edge, int label)
{
    const int *start = bp->mrf->graph->arms.start;
    forbid_others(bp->from_boundaries[edge], SMRF_BOUNDARY_LABELS, label);
    for (int slot = start[edge]; slot < start[edge + 1]; slot++)
        forbid_others(arm_message(bp, slot), SMRF_BOUNDARY_LABELS, label);
}

/* Leaves each mu in the place of its lambda, and adds it to total. */
static void gather_plane(smrf_by_particle_t total, smrf_convex_bp_t *bp, int segment)
{
    const smrf_particle_mrf_t *mrf = bp->mrf;
    const smrf_segments_t *segments = &mrf->graph->segments;
    const int *start = segments->incident_start;
    for (int slot = start[segment]; slot < start[segment + 1]; slot++) {
        const int edge = segments->incident[slot], side = segments->edges[edge].second == segment;
        float *message = bp->from_planes[edge][side];
        smrf_edge_table_t table;
        mrf->edge_table(&table, mrf->source, edge, side);
        smrf_table_kernels(bp->context->isa)
            ->to_plane(message, &table, smrf_convex_bp_edge_inputs(bp, edge, side),
                       bp->temperature);
        add(total, message, SMRF_PARTICLES);
    }
}

static void gather_boundary(smrf_by_label_t total, smrf_convex_bp_t *bp, int edge)
{
    const smrf_particle_mrf_t *mrf = bp->mrf;
    const smrf_buckets_t *arms = &mrf->graph->arms;
    smrf_edge_table_t table;
    mrf->edge_table(&table, mrf->source, edge, 0);
    smrf_table_kernels(bp->context->isa)
        ->to_label(bp->from_boundaries[edge], &table, smrf_convex_bp_edge_inputs(bp, edge, 0),
                   bp->temperature);
    add(total, bp->from_boundaries[edge], SMRF_BOUNDARY_LABELS);
    for (int slot = arms->start[edge]; slot < arms->start[edge + 1]; slot++) {
        const int index = arms->items[slot] / SMRF_MAX_ARMS;
        const smrf_junction_t *junction = &mrf->graph->junctions[index];
        smrf_junction_message(arm_message(bp, slot), junction, arms->items[slot] % SMRF_MAX_ARMS,
                              &bp->to_junctions[index], mrf->impossible[junction->arms - 3],
                              bp->temperature);
        add(total, arm_message(bp, slot), SMRF_BOUNDARY_LABELS);
    }
}

static void update_planes(void *job, int first, int end, int thread)
{
    (void)thread;
    const step_t *step = job;
    smrf_convex_bp_t *bp = step->bp;
    for (int i = first; i < end; i++) {
        const int segment = step->variables[i];
        smrf_by_particle_t total;
        memcpy(total, bp->mrf->plane_costs[segment], sizeof total);
        gather_plane(total, bp, segment);
        const int best = smrf_arg_min(total, SMRF_PARTICLES);
        if (step->values) {
            step->values[segment] = (uint8_t)best;
            fix_plane(bp, segment, best);
            continue;
        }
        const int *slots = &bp->mrf->graph->segments.incident_start[segment];
        for (int slot = slots[0]; slot < slots[1]; slot++)
            reply(plane_message(bp, segment, slot), total, SMRF_PARTICLES, slots[1] - slots[0],
                  best);
    }
}

static void update_boundaries(void *job, int first, int end, int thread)
{
    (void)thread;
    const step_t *step = job;
    smrf_convex_bp_t *bp = step->bp;
    for (int i = first; i < end; i++) {
        const int edge = step->variables[i];
        smrf_by_label_t total = {0};
        gather_boundary(total, bp, edge);
        const int best = smrf_arg_min(total, SMRF_BOUNDARY_LABELS);
        if (step->values) {
            step->values[edge] = (uint8_t)best;
            fix_boundary(bp, edge, best);
            continue;
        }
        const int *slots = &bp->mrf->graph->arms.start[edge];
        const int degree = 1 + slots[1] - slots[0];
        reply(bp->from_boundaries[edge], total, SMRF_BOUNDARY_LABELS, degree, best);
        for (int slot = slots[0]; slot < slots[1]; slot++)
            reply(arm_message(bp, slot), total, SMRF_BOUNDARY_LABELS, degree, best);
    }
}

static void update_by_colour(step_t step, const smrf_buckets_t *colours, smrf_span_fn *update)
{
    for (int colour = 0; colour < colours->count; colour++) {
        const int *start = &colours->start[colour];
        step.variables = &colours->items[start[0]];
        smrf_pool_spans(step.bp->context->pool, start[1] - start[0], VARIABLES_A_TASK, update,
                        &step);
    }
}

void smrf_convex_bp_decode(smrf_labelling_t labelling, smrf_convex_bp_t *bp)
{
    const smrf_pcbp_graph_t *graph = bp->mrf->graph;
    update_by_colour((step_t){.bp = bp, .values = labelling.particles}, &graph->plane_colours,
                     update_planes);
    update_by_colour((step_t){.bp = bp, .values = labelling.boundaries}, &graph->boundary_colours,
                     update_boundaries);
}

void smrf_convex_bp_sweep(smrf_convex_bp_t *bp)
{
    smrf_convex_bp_decode((smrf_labelling_t){0}, bp);
}

void smrf_convex_bp_fix(smrf_convex_bp_t *bp, smrf_labelling_t labelling)
{
    const smrf_segments_t *segments = &bp->mrf->graph->segments;
    for (int segment = 0; segment < segments->count; segment++)
        fix_plane(bp, segment, labelling.particles[segment]);
    for (int edge = 0; edge < segments->edge_count; edge++)
        fix_boundary(bp, edge, labelling.boundaries[edge]);
}

static inline void subtract(float *restrict rest, const float *restrict values, int count)
{
    for (int i = 0; i < count; i++)
        rest[i] -= values[i];
}

float smrf_convex_bp_plane_bound(smrf_by_particle_t energies, const smrf_convex_bp_t *bp,
                                 int segment)
{
    const int *start = bp->mrf->graph->segments.incident_start;
    memcpy(energies, bp->mrf->plane_costs[segment], sizeof(smrf_by_particle_t));
    for (int slot = start[segment]; slot < start[segment + 1]; slot++)
        subtract(energies, plane_message(bp, segment, slot), SMRF_PARTICLES);
    return smrf_soft_min(energies, SMRF_PARTICLES, bp->temperature);
}

static float boundary_bound(const smrf_convex_bp_t *bp, int edge)
{
    const int *start = bp->mrf->graph->arms.start;
    smrf_by_label_t energies = {0};
    subtract(energies, bp->from_boundaries[edge], SMRF_BOUNDARY_LABELS);
    for (int slot = start[edge]; slot < start[edge + 1]; slot++)
        subtract(energies, arm_message(bp, slot), SMRF_BOUNDARY_LABELS);
    return smrf_soft_min(energies, SMRF_BOUNDARY_LABELS, bp->temperature);
}

float smrf_convex_bp_edge_bound(const smrf_convex_bp_t *bp, const smrf_edge_table_t *table,
                                int edge)
{
    smrf_by_label_t energies;
    smrf_table_kernels(bp->context->isa)
        ->to_label(energies, table, smrf_convex_bp_edge_inputs(bp, edge, 0), bp->temperature);
    add(energies, bp->from_boundaries[edge], SMRF_BOUNDARY_LABELS);
    return smrf_soft_min(energies, SMRF_BOUNDARY_LABELS, bp->temperature);
}

float smrf_convex_bp_junction_bound(const smrf_convex_bp_t *bp, int junction, float penalty)
{
    const smrf_arm_costs_t *costs = &bp->to_junctions[junction];
    smrf_by_label_t energies;
    smrf_junction_message(energies, &bp->mrf->graph->junctions[junction], 0, costs, penalty,
                          bp->temperature);
    add(energies, costs->of[0], SMRF_BOUNDARY_LABELS);
    return smrf_soft_min(energies, SMRF_BOUNDARY_LABELS, bp->temperature);
}

double smrf_convex_bp_bound(const smrf_convex_bp_t *bp)
{
    const smrf_particle_mrf_t *mrf = bp->mrf;
    const smrf_pcbp_graph_t *graph = mrf->graph;
    double bound = 0;
    for (int segment = 0; segment < graph->segments.count; segment++) {
        smrf_by_particle_t energies;
        bound += smrf_convex_bp_plane_bound(energies, bp, segment);
    }
    for (int edge = 0; edge < graph->segments.edge_count; edge++) {
        smrf_edge_table_t table;
        mrf->edge_table(&table, mrf->source, edge, 0);
        bound += smrf_convex_bp_edge_bound(bp, &table, edge);
        bound += boundary_bound(bp, edge);
    }
    for (int i = 0; i < graph->junction_count; i++)
        bound +=
            smrf_convex_bp_junction_bound(bp, i, mrf->impossible[graph->junctions[i].arms - 3]);
    return bound;
}

double smrf_particle_mrf_energy(const smrf_particle_mrf_t *mrf, smrf_labelling_t labelling)
{
    const smrf_pcbp_graph_t *graph = mrf->graph;
    const uint8_t *particles = labelling.particles;
    double energy = 0;
    for (int segment = 0; segment < graph->segments.count; segment++)
        energy += mrf->plane_costs[segment][particles[segment]];
    for (int edge = 0; edge < graph->segments.edge_count; edge++) {
        const smrf_edge_t ends = graph->segments.edges[edge];
        smrf_edge_table_t table;
        mrf->edge_table(&table, mrf->source, edge, 0);
        energy +=
            table.of[labelling.boundaries[edge]][particles[ends.second]][particles[ends.first]];
    }
    for (int i = 0; i < graph->junction_count; i++)
        if (!smrf_junction_possible(&graph->junctions[i], labelling.boundaries))
            energy += mrf->impossible[graph->junctions[i].arms - 3];
    return energy;
}
