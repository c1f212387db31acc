/* Learning the weights of stereo=pcbp. */
#include "core/base/numbers.h"
#include "core/learn/pcbp/primal_dual.h"
#include "tests/support/check.h"
#include "tests/unit/core/depth/pcbp/scenes.h"

#include <string.h>

typedef struct {
    int width, height;
    smrf_map_f32_t truth; /* optional, in place of the street's */
    int done, total;
} source_t;

static smrf_error_t error;

static smrf_status_t load(smrf_pcbp_pair_t *pair, smrf_error_t *failure, void *user, int index)
{
    (void)failure;
    const source_t *source = user;
    *pair = (smrf_pcbp_pair_t){scene_input(index, source->width, source->height),
                               scene_street(index)->disparity};
    pair->truth.width = source->width;
    pair->truth.height = source->height;
    pair->truth = source->truth.data ? source->truth : pair->truth;
    return SMRF_OK;
}

static void note_progress(void *user, int done, int total)
{
    source_t *source = user;
    CHECK(done == source->done + 1 && done <= total);
    source->done = done;
    source->total = total;
}

static smrf_status_t learn(smrf_pcbp_weights_t *weights, source_t source,
                           smrf_pcbp_training_t training, int threads, smrf_isa_t isa)
{
    training.load = load;
    training.progress = note_progress;
    training.user = &source;
    smrf_context_t *context = smrf_context_create(threads, isa);
    const smrf_status_t status = smrf_pcbp_learn(weights, &error, context, &training);
    smrf_context_destroy(context);
    CHECK(source.done == source.total);
    return status;
}

static void start_problem(smrf_problem_t *problem, smrf_pcbp_example_t *example,
                          smrf_context_t *context, const float *weights)
{
    smrf_pcbp_pair_t pair;
    load(&pair, &error, &(source_t){.width = 120, .height = SCENE_HEIGHT}, 0);
    CHECK(smrf_pcbp_example_make(example, &error, context, &pair) == SMRF_OK);
    CHECK(smrf_problem_init(problem, &example->memory, example, weights));
}

static double objective(smrf_problem_t *problem, int sweeps)
{
    smrf_problem_sweep(problem, sweeps);
    return smrf_convex_bp_bound(&problem->sides[0].bp) -
           smrf_convex_bp_bound(&problem->sides[1].bp);
}

TEST(the_gradient_is_the_slope_of_the_objective)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    float weights[SMRF_TERMS];
    memcpy(weights, smrf_pcbp_weights_or_default(NULL), sizeof weights);
    weights[SMRF_TERM_ORDER] = weights[SMRF_TERM_JUNCTION_3] = weights[SMRF_TERM_JUNCTION_4] =
        0.05f;
    smrf_pcbp_example_t example = {0};
    smrf_problem_t problem;
    start_problem(&problem, &example, context, weights);
    objective(&problem, 2);
    double gradient[SMRF_TERMS] = {0};
    smrf_problem_gradient(gradient, &problem);
    for (int term = 0; term < SMRF_TERMS; term++) {
        const float middle = weights[term], step = 0.001f;
        weights[term] = middle + step;
        const double above = objective(&problem, 0);
        weights[term] = middle - step;
        const double slope = (above - objective(&problem, 0)) / (2 * step);
        weights[term] = middle;
        CHECK_THAT(fabs(gradient[term] - slope) < 0.03 * fabs(slope) + 0.03, "term %d: %g, not %g",
                   term, gradient[term], slope);
    }
    smrf_arena_release(&example.memory);
    smrf_context_destroy(context);
}

TEST(learning_mends_bad_weights)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    float weights[SMRF_TERMS];
    memcpy(weights, smrf_pcbp_weights_or_default(NULL), sizeof weights);
    weights[SMRF_TERM_HINGE_GAP] = weights[SMRF_TERM_COPLANAR_GAP] = 0.002f;
    weights[SMRF_TERM_COLOUR] = 0;
    smrf_pcbp_example_t example = {0};
    smrf_problem_t problem;
    start_problem(&problem, &example, context, weights);
    const double before = objective(&problem, 8);
    smrf_primal_dual(weights, &problem, 1,
                     &(smrf_ticker_t){.training = &(smrf_pcbp_training_t){0}});
    const double after = objective(&problem, 2);
    CHECK_THAT(after < 0.98 * before, "%g from %g", after, before);
    CHECK(weights[SMRF_TERM_COPLANAR_GAP] > 0.002f && weights[SMRF_TERM_COLOUR] == 0);
    smrf_arena_release(&example.memory);
    smrf_context_destroy(context);
}

TEST(the_seed_alone_decides_what_is_learned)
{
    static smrf_pcbp_weights_t expected, got;
    const source_t small = {.width = 32, .height = 16};
    smrf_pcbp_training_t training = {.pair_count = 2};
    CHECK(learn(&expected, small, training, 1, SMRF_ISA_BEST) == SMRF_OK);
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int tier = check_tiers(tiers); tier >= 0; tier--) {
        training.seed = tier == 0;
        CHECK(learn(&got, small, training, 1 + tier, tiers[smrf_max(tier - 1, 0)]) == SMRF_OK);
        CHECK((memcmp((const char *)&got, (const char *)&expected, sizeof got) != 0) ==
              (tier == 0));
    }
}

TEST(useless_truth_is_refused)
{
    static smrf_pcbp_weights_t weights;
    static float row[32] = {NAN, INFINITY, -1};
    source_t source = {.width = 32, .height = 16, .truth = {row, 32, 16, 0}};
    const smrf_pcbp_training_t training = {.pair_count = 1};
    CHECK(learn(&weights, source, training, 1, SMRF_ISA_BEST) &&
          !strcmp(error.code, "no_disparity"));
    source.truth.width = 30;
    CHECK(learn(&weights, source, training, 1, SMRF_ISA_BEST) &&
          !strcmp(error.code, "size_mismatch"));
}
