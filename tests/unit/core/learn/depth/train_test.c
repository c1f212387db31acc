/* Augmented pairs keep their truth, and training repeats and helps. */
#include "core/learn/depth/augment.h"
#include "core/learn/depth/pairs.h"
#include "tests/support/check.h"
#include "tests/unit/core/depth/pcbp/scenes.h"

#include <string.h>

static smrf_error_t error;

static smrf_status_t load(smrf_depth_frame_t *frame, smrf_error_t *failure, void *user, int index)
{
    (void)failure;
    *frame = (smrf_depth_frame_t){.input = scene_input(index, SCENE_WIDTH, SCENE_HEIGHT)};
    if (user) {
        frame->truth = scene_street(index)->disparity;
        frame->labels = scene_street(index)->labels;
        frame->sky_class = SMRF_STREET_SKY;
    }
    return SMRF_OK;
}

static void destroy(smrf_nn_t *nets[SMRF_REFINER_NETS])
{
    for (int i = 0; i < SMRF_REFINER_NETS; i++)
        smrf_nn_destroy(nets[i]);
}

static bool same_net(const smrf_nn_t *a, const smrf_nn_t *b)
{
    bool same = true;
    for (int i = 0; i < a->count; i++) {
        const smrf_nn_node_t *x = &a->nodes[i], *y = &b->nodes[i];
        const size_t channels = x->fan_in ? (size_t)x->channels : 0;
        same &= !channels || (!memcmp(x->weights, y->weights, channels * (size_t)x->fan_in) &&
                              !memcmp((char *)x->biases, (char *)y->biases, 4 * channels));
    }
    return same;
}

/* The change in green across a cell, which exposure hardly affects. */
static double gradient_at(const smrf_image_t *view, double x, int y)
{
    const uint8_t *at = SMRF_ROW(*view, y) + (ptrdiff_t)x * view->channels + view->channels / 2;
    const ptrdiff_t step = view->channels;
    const double share = x - floor(x);
    return (1 - share) * (at[step] - at[-step]) + share * (at[2 * step] - at[0]);
}

/* How unlike the views are, where the right one is moved by the truth and this much more. */
static double mismatch(const smrf_augmented_pair_t *pair, double more)
{
    const smrf_image_t *left = &pair->input.left, *right = &pair->input.right;
    const int columns = smrf_div_up(left->width, 2);
    double sum = 0;
    for (int y = 0; y < left->height; y++) {
        for (int x = 0; x < left->width - 4; x++) {
            const smrf_cell_target_t *target = &pair->targets[y / 2 * columns + x / 2];
            const double place = (double)x - target->disparity;
            if (target->weight && place > 3)
                sum += fabs(gradient_at(left, x, y) - gradient_at(right, place - more, y));
        }
    }
    return sum;
}

/* Over collages, rooms and streets, mirrored, scaled, shifted and rippled. Collages are made to
 * fool the matcher, so it cannot be the judge. */
TEST(an_augmented_pair_s_views_agree_best_at_its_truth)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    smrf_depth_pairs_t pairs = {0};
    CHECK(smrf_depth_pairs_load(&pairs, &error, context,
                                &(smrf_depth_training_t){2, load, .user = &error,
                                                         .rendered_share = 0.6f}) == SMRF_OK);
    smrf_random_t random = {1};
    smrf_arena_t arena = {0};
    for (int trial = 0; trial < 24; trial++) {
        smrf_augmented_pair_t pair;
        CHECK(smrf_augment_pair(&pair, &arena, &random,
                                smrf_depth_pairs_draw(&pairs, context->pool, &random, false)));
        const double at_truth = mismatch(&pair, 0), nearer = mismatch(&pair, 1),
                     farther = mismatch(&pair, -1);
        CHECK_THAT(at_truth < nearer && at_truth < farther, "trial %d: %g, beside %g and %g", trial,
                   at_truth, nearer, farther);
    }
    smrf_arena_release(&arena);
    smrf_depth_pairs_release(&pairs);
    smrf_context_destroy(context);
}

static smrf_status_t learn(smrf_nn_t *nets[], smrf_depth_training_t training, int threads,
                           smrf_isa_t isa)
{
    training.frame_count = 2;
    training.load = load;
    smrf_context_t *context = smrf_context_create(threads, isa);
    const smrf_status_t status = smrf_depth_learn(nets, &error, context, &training);
    smrf_context_destroy(context);
    return status;
}

TEST(the_seed_alone_decides_what_is_learned)
{
    smrf_depth_training_t training = {.user = &error,
                                      .fast_steps = 2,
                                      .best_steps = 2,
                                      .edge_steps = 1,
                                      .rendered_share = 0.4f,
                                      .learning_rate = 0.02f};
    smrf_nn_t *expected[SMRF_REFINER_NETS], *got[SMRF_REFINER_NETS];
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    const int tier_count = check_tiers(tiers);
    CHECK(learn(expected, training, 1, SMRF_ISA_BEST) == SMRF_OK);
    for (int other_seed = 0; other_seed < 2; other_seed++) {
        training.seed = (uint64_t)other_seed;
        CHECK(learn(got, training, 3, other_seed ? SMRF_ISA_BEST : tiers[(tier_count - 1) / 2]) ==
              SMRF_OK);
        for (int i = 0; i < SMRF_REFINER_NETS; i++)
            CHECK(same_net(got[i], expected[i]) != other_seed && smrf_refiner_net_fits(got[i], i));
        destroy(got);
    }
    destroy(expected);
}

TEST(pairs_without_truth_need_a_teacher_and_tune_only_the_fast_nets)
{
    smrf_depth_training_t training = {.fast_steps = 2, .best_steps = 2, .learning_rate = 0.004f};
    smrf_nn_t *nets[SMRF_REFINER_NETS];
    CHECK(learn(nets, training, 1, SMRF_ISA_BEST) && !strcmp(error.code, "no_disparity"));
    training.start = smrf_refiner_nets(NULL);
    CHECK(learn(nets, training, 1, SMRF_ISA_BEST) == SMRF_OK);
    for (int i = 0; i < SMRF_REFINER_NETS; i++)
        CHECK(same_net(nets[i], training.start[i]) == (i >= SMRF_LARGE_CHOICE_NET));
    destroy(nets);
}
