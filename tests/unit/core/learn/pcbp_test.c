/* Learning stereo=pcbp, and the choice net that it gives. */
#include "core/depth/pcbp/choice/choice.h"
#include "core/learn/pcbp/collage.h"
#include "core/learn/pcbp/primal_dual.h"
#include "core/model/model.h"
#include "tests/support/check.h"
#include "tests/unit/core/depth/pcbp/scenes.h"

#include <string.h>

typedef struct {
    int width, height;
    smrf_map_f32_t truth; /* optional, in place of the street's */
    int done, total;
} source_t;

static smrf_error_t error;
static smrf_arena_t arena;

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

static smrf_params_t with_trained_model(void)
{
    static smrf_model_t model;
    if (!model.pcbp.chooses)
        CHECK(learn(&model.pcbp, (source_t){.width = SCENE_WIDTH, .height = SCENE_HEIGHT},
                    (smrf_pcbp_training_t){.pair_count = 1, .steps = 160}, 1,
                    SMRF_ISA_BEST) == SMRF_OK);
    return (smrf_params_t){.stereo = SMRF_STEREO_PCBP, .model = &model};
}

static void start_problem(smrf_problem_t *problem, smrf_lesson_t *lesson, smrf_context_t *context,
                          const float *weights)
{
    smrf_pcbp_pair_t pair;
    load(&pair, &error, &(source_t){.width = 120, .height = SCENE_HEIGHT}, 0);
    CHECK(smrf_lesson_make(lesson, &error, context, &pair) == SMRF_OK);
    CHECK(smrf_problem_init(problem, &lesson->memory, lesson, weights));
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
    smrf_lesson_t lesson = {0};
    smrf_problem_t problem;
    start_problem(&problem, &lesson, context, weights);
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
    smrf_arena_release(&lesson.memory);
    smrf_context_destroy(context);
}

TEST(learning_mends_bad_weights)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    float weights[SMRF_TERMS];
    memcpy(weights, smrf_pcbp_weights_or_default(NULL), sizeof weights);
    weights[SMRF_TERM_HINGE_GAP] = weights[SMRF_TERM_COPLANAR_GAP] = 0.002f;
    weights[SMRF_TERM_COLOUR] = 0;
    smrf_lesson_t lesson = {0};
    smrf_problem_t problem;
    start_problem(&problem, &lesson, context, weights);
    const double before = objective(&problem, 8);
    smrf_primal_dual(weights, &problem, 1,
                     &(smrf_ticker_t){.training = &(smrf_pcbp_training_t){0}});
    const double after = objective(&problem, 2);
    CHECK_THAT(after < 0.98 * before, "%g from %g", after, before);
    CHECK(weights[SMRF_TERM_COPLANAR_GAP] > 0.002f && weights[SMRF_TERM_COLOUR] == 0);
    smrf_arena_release(&lesson.memory);
    smrf_context_destroy(context);
}

TEST(the_seed_alone_decides_what_is_learned)
{
    static smrf_pcbp_weights_t expected, got;
    const source_t small = {.width = 32, .height = 16};
    smrf_pcbp_training_t training = {.pair_count = 2, .steps = 3};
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

TEST(a_collage_s_views_agree_at_its_true_disparity)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    smrf_random_t random = {3};
    double costs[3] = {0};
    for (int i = 0; i < 3; i++) {
        smrf_pcbp_pair_t pair;
        CHECK(smrf_collage_make(&pair, &arena, context->pool, &random, &scene_street(0)->left, 1));
        for (int y = 0; y < SCENE_HEIGHT; y++)
            for (ptrdiff_t x = 0; x < SCENE_WIDTH - 1; x++) {
                const ptrdiff_t there = x - lrintf(SMRF_ROW(pair.truth, y)[x]);
                for (int k = 0; k < 3 && there > 0 && there <= x; k++)
                    costs[k] += fmin(fabs((double)SMRF_ROW(pair.input.left, y)[3 * x] -
                                          SMRF_ROW(pair.input.right, y)[3 * (there + k - 1)]),
                                     20);
            }
    }
    CHECK_THAT(costs[1] < 0.93 * fmin(costs[0], costs[2]), "%g %g %g", costs[0], costs[1],
               costs[2]);
    smrf_context_destroy(context);
}

static void apply(double *to, const double *from, const float **parameters, int inputs, int units,
                  bool clip)
{
    for (int unit = 0; unit < units; unit++) {
        double sum = (*parameters)[inputs * units + unit];
        for (int i = 0; i < inputs; i++)
            sum += from[i] * (*parameters)[i * units + unit];
        to[unit] = clip ? fmin(fmax(sum, 0), (double)SMRF_NN_TOP / SMRF_NN_ONE) : sum;
    }
    *parameters += (ptrdiff_t)(inputs + 1) * units;
}

TEST(the_net_in_bytes_follows_the_net_in_doubles)
{
    const float *parameters = with_trained_model().model->pcbp.choice;
    smrf_choice_net_t *net = SMRF_NEW(&arena, smrf_choice_net_t, 1);
    smrf_choice_net_init(net, parameters);
    smrf_random_t random = {4};
    double error_sum = 0, size_sum = 0;
    for (int trial = 0; trial < 50; trial++) {
        smrf_features_t bytes;
        double values[SMRF_CHOICE_FEATURES], first[SMRF_CHOICE_FIRST], second[SMRF_CHOICE_SECOND],
            last[2];
        for (int i = 0; i < SMRF_CHOICE_FEATURES; i++) {
            bytes[i] = (uint8_t)(1 + smrf_random_below(&random, SMRF_NN_TOP));
            values[i] = (bytes[i] - SMRF_NN_ZERO) / (double)SMRF_CHOICE_FEATURE_ONE;
        }
        const float *rest = parameters;
        apply(first, values, &rest, SMRF_CHOICE_FEATURES, SMRF_CHOICE_FIRST, true);
        apply(second, first, &rest, SMRF_CHOICE_FIRST, SMRF_CHOICE_SECOND, true);
        apply(last, second, &rest, SMRF_CHOICE_SECOND, SMRF_CHOICE_OUTPUTS, false);
        smrf_verdict_t verdict;
        smrf_choice_net_judge(&verdict, net, &bytes, 1, smrf_isa_choose(SMRF_ISA_BEST));
        error_sum += fabs(verdict.log_odds - last[0]) + fabs(verdict.correction - last[1]);
        size_sum += fabs(last[0]) + fabs(last[1]);
    }
    CHECK_THAT(error_sum < 0.05 * size_sum, "%g of %g", error_sum, size_sum);
}

TEST(a_trained_net_knows_its_errors_on_another_street)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_input_t input = scene_input(2, SCENE_WIDTH, SCENE_HEIGHT);
    const smrf_result_t result = scene_infer(context, &input, with_trained_model());
    CHECK_NEAR(scene_share_wrong(&result, 2), 0, 0.08);
    double sureness[2] = {0}, counts[2] = {0};
    for (int y = 0; y < SCENE_HEIGHT; y++)
        for (int x = 0; x < SCENE_WIDTH; x++) {
            const float truth = SMRF_ROW(scene_street(2)->disparity, y)[x];
            const bool wrong = fabsf(SMRF_ROW(result.disparity, y)[x] - truth) > 2;
            const int sure = SMRF_ROW(result.frame->chosen.confidence, y / 2)[x / 2];
            sureness[wrong] += truth > 0 ? sure : 0;
            counts[wrong] += truth > 0;
        }
    CHECK_THAT(sureness[1] / counts[1] < sureness[0] / counts[0] - 10,
               "%g when wrong, %g when right", sureness[1] / counts[1], sureness[0] / counts[0]);
    smrf_context_destroy(context);
}

TEST(choosing_is_alike_for_sizes_tiers_and_threads)
{
    scene_check_sizes_and_tiers(with_trained_model());
}

static void cancel_at_once(void *user, const smrf_choice_batch_t *batch, int y)
{
    (void)batch;
    CHECK_EQUAL(y, 0);
    *(atomic_bool *)user = true;
}

TEST(choosing_stops_within_a_row_of_being_cancelled)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_input_t input = scene_input(0, 64, 32);
    atomic_bool cancel = false;
    const smrf_params_t params = {.stereo = SMRF_STEREO_PCBP, .cancel = &cancel};
    smrf_result_t result = scene_infer(context, &input, params);
    smrf_frame_t frame = *result.frame;
    frame.params = &params;
    frame.result = &result;
    smrf_choice_net_t *net = SMRF_NEW(&arena, smrf_choice_net_t, 1);
    smrf_choice_net_init(net, with_trained_model().model->pcbp.choice);
    CHECK(!smrf_choose_disparities(&frame, &(smrf_choice_t){net, 2, cancel_at_once, &cancel}));
    smrf_context_destroy(context);
}
