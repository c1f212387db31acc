#include "core/base/random.h"
#include "core/depth/pcbp/convex_bp.h"
#include "tests/support/check.h"

#include <string.h>

#define CHOICES 3 /* particles that a segment can afford, which keeps brute force short */
#define MAX_VARIABLES 1024

/* An MRF with random tables on a drawn map of segments. */
typedef struct {
    smrf_context_t *context;
    smrf_pcbp_graph_t graph;
    smrf_particle_mrf_t mrf;
    smrf_convex_bp_t bp;
    uint8_t particles[MAX_VARIABLES], boundaries[MAX_VARIABLES];
    smrf_labelling_t labelling;
} problem_t;

typedef int drawing_fn(int x, int y);

static int chain(int x, int y)
{
    (void)y;
    return x / 12;
}

static int tee(int x, int y)
{
    return y < 8 ? 1 : 2 * (x < 8);
}

static int cross(int x, int y)
{
    return 2 * (x < 8) + (y < 8);
}

/* Both kinds of junction, and enough segments for several tasks. */
static int bricks(int x, int y)
{
    return y / 2 * 32 + (x + y / 4 % 2) / 2;
}

static void look_up_table(smrf_edge_table_t *table, const void *source, int edge, int side)
{
    const smrf_edge_table_t *stored = (const smrf_edge_table_t *)source + edge;
    for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
        for (int b = 0; b < SMRF_PARTICLES; b++)
            for (int a = 0; a < SMRF_PARTICLES; a++)
                table->of[label][b][a] = side ? stored->of[label][a][b] : stored->of[label][b][a];
}

static void draw_graph(problem_t *problem, drawing_fn *draw)
{
    smrf_arena_t *arena = &problem->context->kept;
    smrf_segments_t segments = {.count = 512, .cells = smrf_arena_map_u16(arena, 36, 24)};
    const smrf_map_u8_t grey = smrf_arena_map_u8(arena, 36, 24);
    memset(grey.data, 128, (size_t)grey.stride * 24);
    for (int y = 0; y < 24; y++)
        for (int x = 0; x < 36; x++)
            SMRF_ROW(segments.cells, y)[x] = (uint16_t)draw(x, y);
    CHECK(smrf_segments_describe(&segments, problem->context, (smrf_map_u8_t[]){grey, grey, grey}));
    CHECK(smrf_pcbp_graph_init(&problem->graph, arena, &segments));
}

static void problem_init(problem_t *problem, drawing_fn *draw, int seed, smrf_context_t *context)
{
    *problem = (problem_t){.context = context};
    problem->labelling = (smrf_labelling_t){problem->particles, problem->boundaries};
    draw_graph(problem, draw);
    const smrf_segments_t *segments = &problem->graph.segments;
    smrf_random_t random = {(uint64_t)seed};
    smrf_by_particle_t *costs = SMRF_NEW(&context->kept, smrf_by_particle_t, segments->count);
    for (int i = 0; i < segments->count; i++)
        for (int a = 0; a < SMRF_PARTICLES; a++)
            costs[i][a] = 4 * smrf_random_unit(&random) + (a % 7 == 1 ? 0.0f : 200.0f);
    smrf_edge_table_t *tables = SMRF_NEW(&context->kept, smrf_edge_table_t, segments->edge_count);
    for (int i = 0; i < segments->edge_count; i++)
        for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
            for (int k = 0; k < SMRF_PARTICLES * SMRF_PARTICLES; k++)
                tables[i].of[label][k / SMRF_PARTICLES][k % SMRF_PARTICLES] =
                    4 * smrf_random_unit(&random);
    problem->mrf = (smrf_particle_mrf_t){&problem->graph, costs, look_up_table, tables, {3, 2}};
    CHECK(smrf_convex_bp_init(&problem->bp, &context->kept, context, &problem->mrf));
}

static double brute_force(const problem_t *problem)
{
    const smrf_pcbp_graph_t *graph = &problem->graph;
    const smrf_edge_table_t *tables = problem->mrf.source;
    const int count = graph->segments.count, edge_count = graph->segments.edge_count;
    double least = INFINITY;
    for (int code = 0; code < (int)pow(CHOICES, count) << 2 * edge_count; code++) {
        uint8_t particles[4] = {0}, labels[4] = {0};
        double energy = 0;
        for (int i = 0, rest = code >> 2 * edge_count; i < count; i++, rest /= CHOICES) {
            particles[i] = (uint8_t)(1 + 7 * (rest % CHOICES));
            energy += problem->mrf.plane_costs[i][particles[i]];
        }
        for (int i = 0; i < edge_count; i++) {
            const smrf_edge_t edge = graph->segments.edges[i];
            labels[i] = (uint8_t)(code >> 2 * i & 3);
            energy += tables[i].of[labels[i]][particles[edge.second]][particles[edge.first]];
        }
        for (int i = 0; i < graph->junction_count; i++)
            if (!smrf_junction_possible(&graph->junctions[i], labels))
                energy += graph->junctions[i].arms == 3 ? 3 : 2;
        least = fmin(least, energy);
    }
    return least;
}

static double solve(double *bound, problem_t *problem, int sweeps)
{
    for (int sweep = 0; sweep < sweeps; sweep++)
        smrf_convex_bp_sweep(&problem->bp);
    *bound = smrf_convex_bp_bound(&problem->bp);
    smrf_convex_bp_decode(problem->labelling, &problem->bp);
    return smrf_particle_mrf_energy(&problem->mrf, problem->labelling);
}

TEST(finds_the_junctions)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    problem_t problem;
    problem_init(&problem, chain, 0, context);
    CHECK_EQUAL(problem.graph.junction_count, 0);
    problem_init(&problem, cross, 0, context);
    CHECK(problem.graph.junction_count == 1 && problem.graph.junctions[0].arms == 4);
    problem_init(&problem, tee, 0, context);
    CHECK(problem.graph.junction_count == 1 && problem.graph.junctions[0].arms == 3);

    /* Any order of depth is a possible junction; with 0 before 1 before 2, 2 before 0 is not. */
    for (int i = 0; i < 3; i++)
        problem.boundaries[i] = SMRF_FIRST_IN_FRONT;
    CHECK(smrf_junction_possible(problem.graph.junctions, problem.boundaries));
    for (int i = 0; i < 3; i++) {
        const smrf_edge_t edge = problem.graph.segments.edges[i];
        problem.boundaries[i] += edge.second - edge.first == 2;
    }
    CHECK(!smrf_junction_possible(problem.graph.junctions, problem.boundaries));
    smrf_context_destroy(context);
}

TEST(is_exact_on_a_tree)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    for (int seed = 0; seed < 20; seed++) {
        problem_t problem;
        problem_init(&problem, chain, seed, context);
        double bound;
        const double energy = solve(&bound, &problem, 60), least = brute_force(&problem);
        CHECK_NEAR(energy, least, 1e-4);
        CHECK_NEAR(bound, least, 1e-2);
    }
    smrf_context_destroy(context);
}

/* With loops the relaxation need not be tight, but on these it mostly is. */
TEST(brackets_brute_force_round_a_junction)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    int exact = 0;
    for (int seed = 0; seed < 40; seed++) {
        problem_t problem;
        problem_init(&problem, seed % 2 ? tee : cross, seed, context);
        double bound;
        const double energy = solve(&bound, &problem, 60), least = brute_force(&problem);
        CHECK(bound <= least + 1e-3 && least <= energy + 1e-4);
        if (bound > least - 1e-3)
            CHECK_NEAR(energy, least, 1e-2);
        exact += energy < least + 1e-4;
    }
    CHECK_THAT(exact > 25, "%d of 40 are exact", exact);
    smrf_context_destroy(context);
}

TEST(the_bound_never_falls)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    for (int soft = 0; soft < 2; soft++) {
        problem_t problem;
        problem_init(&problem, bricks, 7, context);
        problem.bp.temperature = 0.5f * (float)soft;
        const double first = smrf_convex_bp_bound(&problem.bp);
        double last = first;
        for (int sweep = 0; sweep < 8; sweep++) {
            smrf_convex_bp_sweep(&problem.bp);
            const double bound = smrf_convex_bp_bound(&problem.bp);
            CHECK_THAT(bound >= last - 1e-3, "sweep %d: %f after %f", sweep, bound, last);
            last = bound;
        }
        CHECK(last > first + 100);
    }
    smrf_context_destroy(context);
}

TEST(decoding_from_a_labelling_never_raises_its_energy)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    problem_t problem;
    problem_init(&problem, bricks, 8, context);
    smrf_convex_bp_fix(&problem.bp, problem.labelling);
    const double first = smrf_particle_mrf_energy(&problem.mrf, problem.labelling);
    double last = first;
    for (int sweep = 0; sweep < 5; sweep++) {
        smrf_convex_bp_decode(problem.labelling, &problem.bp);
        const double energy = smrf_particle_mrf_energy(&problem.mrf, problem.labelling);
        CHECK(energy <= last + 1e-3);
        last = energy;
    }
    CHECK(last < first / 2);
    smrf_context_destroy(context);
}

TEST(every_tier_and_thread_count_agrees)
{
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    const int tier_count = check_tiers(tiers);
    double bounds[2][CHECK_MAX_TIERS + 1] = {0}, energies[2][CHECK_MAX_TIERS + 1] = {0};
    for (int run = 0; run <= tier_count; run++)
        for (int soft = 0; soft < 2; soft++) {
            smrf_context_t *context = smrf_context_create(1 + run, tiers[run % tier_count]);
            problem_t problem;
            problem_init(&problem, bricks, 9, context);
            problem.bp.temperature = (float)soft;
            energies[soft][run] = solve(&bounds[soft][run], &problem, 2);
            smrf_context_destroy(context);
            CHECK_EQUAL(bounds[soft][run], bounds[soft][0]);
            CHECK_EQUAL(energies[soft][run], energies[soft][0]);
        }
}
