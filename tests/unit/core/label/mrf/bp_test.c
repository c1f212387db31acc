#include "core/base/random.h"
#include "core/label/mrf/bp.h"
#include "tests/support/check.h"

#define MAX_NODES 2500

typedef struct {
    smrf_mrf_t mrf;
    smrf_edge_t edges[MAX_NODES];
    float nodes[MAX_NODES * 3], costs[MAX_NODES], beliefs[MAX_NODES * 3];
} field_t;

static smrf_arena_t scratch;

static void start(field_t *field, smrf_random_t *random, int nodes, int classes)
{
    field->mrf = (smrf_mrf_t){nodes, classes, 0, field->edges, field->nodes, field->costs};
    for (int i = 0; i < nodes * classes; i++)
        field->nodes[i] = 100 + 3 * smrf_random_unit(random);
}

static void join(field_t *field, int first, int second, float cost)
{
    field->edges[field->mrf.edge_count] = (smrf_edge_t){(uint16_t)first, (uint16_t)second};
    field->costs[field->mrf.edge_count++] = cost;
}

static void solve(field_t *field, int sweeps)
{
    smrf_arena_reset(&scratch);
    CHECK(smrf_bp_beliefs(field->beliefs, &scratch, &field->mrf, sweeps));
}

/* The largest gap between a belief and the marginal found by trying every labelling. */
static double worst_error(const field_t *field)
{
    const smrf_mrf_t *mrf = &field->mrf;
    double marginals[MAX_NODES * 3] = {0}, total = 0, worst = 0;
    int labels[MAX_NODES] = {0};
    for (int carry = 0; carry < mrf->node_count;) {
        double energy = 0;
        for (int i = 0; i < mrf->node_count; i++)
            energy += field->nodes[i * mrf->class_count + labels[i]] - 100;
        for (int e = 0; e < mrf->edge_count; e++)
            if (labels[field->edges[e].first] != labels[field->edges[e].second])
                energy += field->costs[e];
        const double weight = exp(-energy);
        total += weight;
        for (int i = 0; i < mrf->node_count; i++)
            marginals[i * mrf->class_count + labels[i]] += weight;
        for (carry = 0; carry < mrf->node_count && ++labels[carry] == mrf->class_count; carry++)
            labels[carry] = 0;
    }
    for (int i = 0; i < mrf->node_count * mrf->class_count; i++)
        worst = fmax(worst, fabs(marginals[i] / total - field->beliefs[i]));
    return worst;
}

TEST(is_exact_on_trees)
{
    static const int sizes[][2] = {{10, 2}, {7, 3}, {4, 7}, {4, 9}, {2, 64}, {1, 5}};
    smrf_random_t random = {1};
    for (int trial = 0; trial < 24; trial++) {
        field_t field;
        start(&field, &random, sizes[trial % 6][0], sizes[trial % 6][1]);
        for (int i = 1; i < field.mrf.node_count; i++)
            join(&field, smrf_random_below(&random, i), i, 4 * smrf_random_unit(&random));
        solve(&field, SMRF_BP_SWEEPS);
        CHECK_NEAR(worst_error(&field), 0, 1e-5);
    }
}

TEST(is_close_on_a_grid_with_loops)
{
    smrf_random_t random = {2};
    for (int trial = 0; trial < 5; trial++) {
        field_t field;
        start(&field, &random, 9, 3);
        for (int i = 0; i < 9; i++) {
            if (i % 3 < 2)
                join(&field, i, i + 1, smrf_random_unit(&random));
            if (i < 6)
                join(&field, i, i + 3, smrf_random_unit(&random));
        }
        solve(&field, 0);
        const double alone = worst_error(&field);
        solve(&field, SMRF_BP_SWEEPS);
        CHECK(alone > 0.05);
        CHECK_NEAR(worst_error(&field), 0, 0.01);
    }
}

/* A chain too long to enumerate has exact marginals by the forward-backward recursion. */
TEST(is_exact_on_a_chain_of_several_blocks_with_and_without_threads)
{
    smrf_random_t random = {4};
    static field_t field;
    start(&field, &random, MAX_NODES, 2);
    for (int i = 1; i < MAX_NODES; i++)
        join(&field, i - 1, i, 4 * smrf_random_unit(&random));
    static double odds[2][MAX_NODES]; /* of class 0, from the nodes before and from those after */
    for (int side = 0; side < 2; side++) {
        double carried = 1;
        for (int step = 0; step < MAX_NODES; step++) {
            const ptrdiff_t i = side ? MAX_NODES - 1 - step : step;
            odds[side][i] = carried;
            carried *= exp((double)field.nodes[2 * i + 1] - field.nodes[2 * i]);
            const double w = step < MAX_NODES - 1 ? exp(-(double)field.costs[i - side]) : 1;
            carried = (carried + w) / (carried * w + 1);
        }
    }
    solve(&field, SMRF_BP_SWEEPS);
    static float threaded[2 * MAX_NODES];
    smrf_pool_t *pool = smrf_pool_create(3);
    CHECK(smrf_bp_beliefs_on(threaded, pool, &scratch, &field.mrf, SMRF_BP_SWEEPS));
    smrf_pool_destroy(pool);
    for (ptrdiff_t i = 0; i < MAX_NODES; i++) {
        const double all =
            odds[0][i] * odds[1][i] * exp((double)field.nodes[2 * i + 1] - field.nodes[2 * i]);
        CHECK_NEAR(field.beliefs[2 * i], all / (1 + all), 1e-5);
        CHECK_EQUAL(threaded[2 * i], field.beliefs[2 * i]);
    }
}

TEST(a_hub_torn_between_thousands_of_strong_edges_stays_finite_and_obeys_a_ban)
{
    smrf_random_t random = {3};
    field_t field;
    start(&field, &random, MAX_NODES, 3);
    field.nodes[0] += 2 * SMRF_BP_FORBIDDEN;
    for (int i = 1; i < MAX_NODES; i++) {
        field.nodes[3 * i + (i % 4 ? 0 : 1)] = -1e4f;
        join(&field, 0, i, 1000);
    }
    solve(&field, SMRF_BP_SWEEPS);
    CHECK_EQUAL(field.beliefs[0], 0);
    CHECK_EQUAL(smrf_likeliest(field.beliefs, 3), 1);
    for (ptrdiff_t i = 0; i < MAX_NODES; i++)
        CHECK_NEAR(field.beliefs[3 * i] + field.beliefs[3 * i + 1] + field.beliefs[3 * i + 2], 1,
                   1e-5);
}
