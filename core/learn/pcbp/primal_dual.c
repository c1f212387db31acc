/* Primal-dual learning (Hazan and Urtasun, NIPS 2010), with the planes discretised as particles.
 *
 * Let B(E) be convex_bp.c's bound on the soft minimum of an energy E, which its messages maximise.
 * The weights w minimise the sum over the pairs of
 *
 *     B(E_w + PULL loss) - B(E_w - PULL loss),
 *
 * plus TETHER / 2 times the squared distance of log w from where it started.
 *
 * The second term is the paper's loss-augmented soft maximum of the score. The first takes the
 * place of the true labelling's energy, since a laser leaves whole segments without truth: what the
 * truth does not settle is inferred, as in the method's extension to latent variables (Schwing et
 * al., ICML 2012). The gradient is the difference of the terms' means under the two sets of
 * beliefs. As in the paper, inference never runs to convergence: one sweep of messages alternates
 * with one step of the weights.
 *
 * Departures: a step follows the gradient's sign in log w (Rprop), which keeps weights positive and
 * needs no line search. Only their ratios matter to inference, so the data terms' weights keep
 * their sum.
 */
#include "core/learn/pcbp/primal_dual.h"

#include "core/base/exp_log.h"
#include "core/depth/pcbp/energy_kernel.h"

#include <math.h>
#include <string.h>

#define TEMPERATURE 0.015f /* any warmer, and the bound's entropy distorts the weights */
#define PULL 2.0f
#define TETHER 10.0f
#define FIRST_SWEEPS 3
#define FIRST_STRIDE 0.3f
#define LONGEST_STRIDE 0.4f
#define NEVER 1e9f /* as a junction's penalty */

enum {
    EDGES_A_TASK = 256,
    DATA_TERMS = SMRF_TERM_BOUNDARY_MATCH /* those before it are on one plane */
};

static void table_with_loss(smrf_edge_table_t *table, const void *source, int edge, int side)
{
    const smrf_side_t *own = source;
    const smrf_pcbp_t *pcbp = &own->problem->pcbp;
    smrf_energy_kernels(pcbp->energy.isa)->edge_table(table, &pcbp->energy, edge, side);
    for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++) {
        const float loss = own->pull * own->problem->losses.boundaries[edge][label];
        for (int b = 0; b < SMRF_PARTICLES && loss != 0; b++)
            for (int a = 0; a < SMRF_PARTICLES; a++)
                table->of[label][b][a] += loss;
    }
}

bool smrf_problem_init(smrf_problem_t *problem, smrf_arena_t *arena, smrf_pcbp_example_t *example,
                       const float weights[SMRF_TERMS])
{
    smrf_context_t *context = example->frame.context;
    const smrf_segments_t *segments = &example->frame.segments;
    smrf_pcbp_t *pcbp = &problem->pcbp;
    problem->partial_sums =
        smrf_arena_alloc(arena, (size_t)smrf_div_up(segments->edge_count, EDGES_A_TASK),
                         sizeof *problem->partial_sums);
    if (!smrf_pcbp_init(pcbp, arena, &example->frame, weights))
        return false;
    smrf_pcbp_draw(pcbp, 0);
    smrf_evidence_score(&pcbp->energy, context->pool, &pcbp->evidence);
    if (!smrf_losses_measure(&problem->losses, arena, pcbp, &example->truth))
        return false;
    smrf_arena_reset(&context->scratch);
    for (int s = 0; s < 2; s++) {
        smrf_side_t *side = &problem->sides[s];
        *side = (smrf_side_t){.problem = problem,
                              .pull = s ? -PULL : PULL,
                              .plane_costs = SMRF_NEW(arena, smrf_by_particle_t, segments->count),
                              .mrf.graph = &pcbp->graph};
        if (!smrf_convex_bp_init(&side->bp, arena, context, &side->mrf))
            return false;
        side->bp.temperature = TEMPERATURE;
    }
    return true;
}

void smrf_problem_sweep(smrf_problem_t *problem, int sweeps)
{
    for (smrf_side_t *side = problem->sides; side < problem->sides + 2; side++) {
        side->mrf = smrf_pcbp_discretise(side->plane_costs, &problem->pcbp.energy);
        side->mrf.edge_table = table_with_loss;
        side->mrf.source = side;
        for (int i = 0; i < problem->pcbp.graph.segments.count; i++)
            for (int k = 0; k < SMRF_PARTICLES; k++)
                side->plane_costs[i][k] += side->pull * problem->losses.planes[i][k];
        for (int sweep = 0; sweep < sweeps; sweep++)
            smrf_convex_bp_sweep(&side->bp);
    }
}

static void add_edge(double sums[SMRF_TERMS], const smrf_problem_t *problem, int edge)
{
    smrf_pcbp_energy_t energy = problem->pcbp.energy;
    const smrf_table_kernels_t *kernels = smrf_table_kernels(energy.isa);
    smrf_edge_table_t beliefs[2], table;
    for (int side = 0; side < 2; side++) {
        const smrf_convex_bp_t *bp = &problem->sides[side].bp;
        table_with_loss(&beliefs[side], &problem->sides[side], edge, 0);
        kernels->to_beliefs(&beliefs[side], smrf_convex_bp_edge_inputs(bp, edge, 0),
                            smrf_convex_bp_edge_bound(bp, &beliefs[side], edge), TEMPERATURE);
    }
    for (int term = DATA_TERMS; term < SMRF_TERM_JUNCTION_3; term++) {
        float alone[SMRF_TERMS] = {0};
        alone[term] = 1;
        energy.weights = alone;
        smrf_energy_kernels(energy.isa)->edge_table(&table, &energy, edge, 0);
        sums[term] += kernels->expect(&table, beliefs);
    }
}

static void add_edges(void *job, int task, int thread)
{
    (void)thread;
    const smrf_problem_t *problem = job;
    double *sums = problem->partial_sums[task];
    for (int term = 0; term < SMRF_TERMS; term++)
        sums[term] = 0;
    const int end = smrf_min((task + 1) * EDGES_A_TASK, problem->pcbp.graph.segments.edge_count);
    for (int edge = task * EDGES_A_TASK; edge < end; edge++)
        add_edge(sums, problem, edge);
}

static void add_planes_and_junctions(double gradient[SMRF_TERMS], const smrf_problem_t *problem,
                                     int side)
{
    const smrf_pcbp_graph_t *graph = &problem->pcbp.graph;
    const smrf_convex_bp_t *bp = &problem->sides[side].bp;
    const float sign = side ? -1 : 1;
    for (int i = 0; i < graph->segments.count; i++) {
        smrf_by_particle_t energies;
        const float bound = smrf_convex_bp_plane_bound(energies, bp, i);
        for (int k = 0; k < SMRF_PARTICLES; k++) {
            const float belief = smrf_exp((bound - energies[k]) / TEMPERATURE);
            for (int term = 0; term < DATA_TERMS; term++)
                gradient[term] += sign * belief * problem->pcbp.energy.plane_terms[i][term][k];
        }
    }
    for (int i = 0; i < graph->junction_count; i++) {
        const int kind = graph->junctions[i].arms - 3;
        const float all = smrf_convex_bp_junction_bound(bp, i, bp->mrf->impossible[kind]);
        const float possible = smrf_convex_bp_junction_bound(bp, i, NEVER);
        gradient[SMRF_TERM_JUNCTION_3 + kind] +=
            sign * (1 - smrf_exp((all - possible) / TEMPERATURE));
    }
}

void smrf_problem_gradient(double gradient[SMRF_TERMS], const smrf_problem_t *problem)
{
    const int tasks = smrf_div_up(problem->pcbp.graph.segments.edge_count, EDGES_A_TASK);
    smrf_pool_run(problem->pcbp.frame->context->pool, tasks, add_edges, (void *)problem);
    for (int task = 0; task < tasks; task++)
        for (int term = 0; term < SMRF_TERMS; term++)
            gradient[term] += problem->partial_sums[task][term];
    for (int side = 0; side < 2; side++)
        add_planes_and_junctions(gradient, problem, side);
}

/* A stride grows while its gradient keeps its sign, and halves when that turns. */
static void take_step(float weights[SMRF_TERMS], float strides[SMRF_TERMS],
                      double gradient[SMRF_TERMS])
{
    const float data = weights[SMRF_TERM_SEGMENT_MATCH] + weights[SMRF_TERM_PHOTO];
    gradient[SMRF_TERM_SEGMENT_MATCH] -= gradient[SMRF_TERM_PHOTO];
    gradient[SMRF_TERM_PHOTO] = -gradient[SMRF_TERM_SEGMENT_MATCH];
    for (int term = 0; term < SMRF_TERMS; term++) {
        const float downhill = (float)((gradient[term] < 0) - (gradient[term] > 0));
        const float growth = downhill * strides[term] < 0 ? 0.5f : 1.2f;
        const float length = strides[term] == 0 ? FIRST_STRIDE : growth * fabsf(strides[term]);
        strides[term] = downhill * smrf_minf(length, LONGEST_STRIDE);
        weights[term] *= smrf_exp(strides[term]);
    }
    const float sum = weights[SMRF_TERM_SEGMENT_MATCH] + weights[SMRF_TERM_PHOTO];
    for (int term = 0; term < DATA_TERMS && sum > 0; term++)
        weights[term] *= data / sum;
}

void smrf_primal_dual(float weights[SMRF_TERMS], smrf_problem_t *problems, int count,
                      smrf_ticker_t *ticker)
{
    float strides[SMRF_TERMS] = {0}, start[SMRF_TERMS];
    memcpy(start, weights, sizeof start);
    for (int step = 0; step < SMRF_PRIMAL_DUAL_STEPS; step++) {
        double gradient[SMRF_TERMS] = {0};
        for (int i = 0; i < count; i++) {
            smrf_problem_sweep(&problems[i], step == 0 ? FIRST_SWEEPS : 1);
            smrf_problem_gradient(gradient, &problems[i]);
        }
        for (int term = 0; term < SMRF_TERMS; term++)
            if (weights[term] > 0)
                gradient[term] += TETHER * smrf_log(weights[term] / start[term]) / weights[term];
        take_step(weights, strides, gradient);
        smrf_tick(ticker);
    }
}
