/* Depth from end to end, against rendered and constructed truth. */
#include "core/base/context.h"
#include "core/base/random.h"
#include "core/render/street.h"
#include "tests/support/check.h"

#include <string.h>

static const unsigned DEPTH_OUTPUTS =
    SMRF_WANT_DISPARITY | SMRF_WANT_CONFIDENCE | SMRF_WANT_SEGMENTS | SMRF_WANT_PLANES;

static smrf_result_t infer(smrf_context_t *context, const smrf_input_t *input, smrf_params_t params)
{
    smrf_result_t result;
    smrf_error_t error;
    params.want = params.want ? params.want : DEPTH_OUTPUTS;
    CHECK_THAT(smrf_infer(&result, &error, context, input, &params) == SMRF_OK, "%s", error.detail);
    return result;
}

static const smrf_street_t *street(void)
{
    static smrf_arena_t arena;
    static smrf_street_t rendered;
    smrf_error_t error;
    if (!rendered.left.data)
        CHECK(smrf_render_street(&rendered, &error, &arena, NULL, 483, 161, 1) == SMRF_OK);
    return &rendered;
}

static smrf_input_t street_input(int width, int height)
{
    smrf_input_t input = {.left = street()->left, .right = street()->right};
    input.left.width = input.right.width = width;
    input.left.height = input.right.height = height;
    return input;
}

/* Of the visible pixels with at least this confidence, the share off by over 1 px. */
static double share_wrong(const smrf_result_t *result, int least_confidence)
{
    int wrong = 0, count = 0;
    for (int y = 0; y < result->height; y++)
        for (int x = 0; x < result->width; x++) {
            const float truth = SMRF_ROW(street()->disparity, y)[x];
            if (truth == 0 || SMRF_ROW(street()->occluded, y)[x] ||
                SMRF_ROW(result->confidence, y)[x] < least_confidence)
                continue;
            wrong += fabsf(SMRF_ROW(result->disparity, y)[x] - truth) > 1;
            count++;
        }
    CHECK(count > result->width * result->height / 4);
    return (double)wrong / count;
}

TEST(a_rendered_street_comes_out_dense_and_right)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_input_t input = street_input(483, 161);
    smrf_result_t result = infer(context, &input, (smrf_params_t){0});
    CHECK_NEAR(share_wrong(&result, 0), 0, 0.08);
    CHECK(share_wrong(&result, 250) < 0.6 * share_wrong(&result, 0));
    CHECK(result.max_disparity < input.left.width / 4 && result.warning_count == 0);
    for (int y = 0; y < result.height; y++)
        for (int x = 0; x < result.width; x++) {
            CHECK(SMRF_ROW(result.disparity, y)[x] >= SMRF_MIN_DISPARITY);
            CHECK(SMRF_ROW(result.segments, y)[x] < result.segment_count);
        }
    result = infer(context, &input, (smrf_params_t){.stereo = SMRF_STEREO_SGM});
    CHECK_NEAR(share_wrong(&result, 1), 0, 0.06);
    smrf_context_destroy(context);
}

static void check_same_disparity(const smrf_result_t *a, const smrf_result_t *b)
{
    for (int y = 0; y < a->height; y++)
        for (int x = 0; x < a->width; x++)
            CHECK_EQUAL(SMRF_ROW(a->disparity, y)[x], SMRF_ROW(b->disparity, y)[x]);
}

static void check_same(const smrf_result_t *a, const smrf_result_t *b)
{
    check_same_disparity(a, b);
    CHECK(a->segment_count == b->segment_count && a->edge_count == b->edge_count);
    CHECK(!memcmp(a->boundaries, b->boundaries, (size_t)a->edge_count));
    for (int i = 0; i < a->segment_count; i++)
        CHECK(a->planes[i].a == b->planes[i].a && a->planes[i].c == b->planes[i].c);
    for (int y = 0; y < a->height; y++) {
        CHECK(!memcmp(SMRF_ROW(a->segments, y), SMRF_ROW(b->segments, y), 2 * (size_t)a->width));
        CHECK(!memcmp(SMRF_ROW(a->confidence, y), SMRF_ROW(b->confidence, y), (size_t)a->width));
    }
}

static void soil(smrf_arena_t *arena, uint64_t seed)
{
    smrf_random_t random = {seed};
    smrf_arena_reset(arena);
    uint64_t *words = SMRF_NEW(arena, uint64_t, 400000);
    for (int i = 0; i < 400000; i++)
        words[i] = smrf_random_next(&random);
}

TEST(tier_threads_and_earlier_frames_change_nothing)
{
    static const int sizes[][2] = {{483, 161}, {16, 16}, {128, 33}, {17, 130}, {257, 18}};
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    const int count = check_tiers(tiers);
    smrf_context_t *first = smrf_context_create(1, SMRF_ISA_BEST);
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        const smrf_input_t input = street_input(sizes[i][0], sizes[i][1]);
        const smrf_result_t expected = infer(first, &input, (smrf_params_t){0});
        for (int tier = 0; tier < count; tier++) {
            smrf_context_t *context = smrf_context_create(2 + tier, tiers[tier]);
            soil(&context->kept, i);
            soil(&context->scratch, (uint64_t)tier);
            const smrf_result_t got = infer(context, &input, (smrf_params_t){0});
            check_same(&got, &expected);
            smrf_context_destroy(context);
        }
    }
    smrf_context_destroy(first);
}

TEST(disparity_does_not_depend_on_the_other_outputs)
{
    smrf_context_t *one = smrf_context_create(1, SMRF_ISA_BEST);
    smrf_context_t *other = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_input_t input = street_input(200, 100);
    for (smrf_stereo_t stereo = SMRF_STEREO_FAST; stereo <= SMRF_STEREO_SGM; stereo++) {
        const smrf_result_t all = infer(one, &input, (smrf_params_t){.stereo = stereo});
        const smrf_result_t alone =
            infer(other, &input, (smrf_params_t){.stereo = stereo, .want = SMRF_WANT_DISPARITY});
        check_same_disparity(&all, &alone);
        CHECK(!alone.segments.data && (stereo == SMRF_STEREO_FAST) == (alone.planes != NULL));
    }
    smrf_context_destroy(one);
    smrf_context_destroy(other);
}

TEST(flat_frames_are_finite_and_unsure)
{
    static uint8_t row[450];
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    for (int value = 0; value < 256; value += 85) {
        memset(row, value, sizeof row);
        const smrf_image_t image = {row, sizeof row, 40, 1, 0};
        const smrf_result_t result =
            infer(context, &(smrf_input_t){.left = image, .right = image}, (smrf_params_t){0});
        for (int y = 0; y < result.height; y++)
            for (int x = 0; x < result.width; x++) {
                CHECK_NEAR(SMRF_ROW(result.disparity, y)[x], 0, 1);
                CHECK_EQUAL(SMRF_ROW(result.confidence, y)[x], 0);
            }
    }
    smrf_context_destroy(context);
}

TEST(a_blank_gap_between_textures_is_bridged)
{
    enum {
        WIDTH = 200,
        HEIGHT = 40,
        SHIFT = 9,
        STRIDE = WIDTH + SHIFT,
    };
    static uint8_t scene[STRIDE * HEIGHT];
    smrf_random_t random = {3};
    for (int i = 0; i < STRIDE * HEIGHT; i++)
        scene[i] = i % STRIDE / 40 == 2 ? 255 : (uint8_t)smrf_random_next(&random);
    const smrf_input_t input = {.left = {scene, WIDTH, HEIGHT, 1, STRIDE},
                                .right = {scene + SHIFT, WIDTH, HEIGHT, 1, STRIDE}};
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_result_t result = infer(context, &input, (smrf_params_t){0});
    for (int y = 0; y < HEIGHT; y++) {
        CHECK_NEAR(SMRF_ROW(result.disparity, y)[100], SHIFT, 0.5);
        CHECK(SMRF_ROW(result.confidence, y)[100] < SMRF_ROW(result.confidence, y)[50]);
        CHECK(SMRF_ROW(result.confidence, y)[50] > 200);
    }
    smrf_context_destroy(context);
}

TEST(a_steep_floor_is_followed)
{
    enum {
        WIDTH = 240,
        HEIGHT = 64,
    };
    static uint8_t left[HEIGHT][WIDTH], right[HEIGHT][WIDTH];
    smrf_random_t random = {5};
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0, value = 128; x < WIDTH; x++)
            left[y][x] = (uint8_t)(value = (value + (int)smrf_random_below(&random, 256)) / 2);
        for (int x = 0; x < WIDTH; x++)
            right[y][x] = left[y][(x + 2 + 3 * y / 4) % WIDTH];
    }
    const smrf_input_t input = {.left = {left[0], WIDTH, HEIGHT, 1, WIDTH},
                                .right = {right[0], WIDTH, HEIGHT, 1, WIDTH}};
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_result_t result = infer(context, &input, (smrf_params_t){0});
    int wrong = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 100; x < 200; x++)
            wrong += fabsf(SMRF_ROW(result.disparity, y)[x] - (1.625f + 0.75f * (float)y)) > 1;
    CHECK_NEAR(wrong / (100.0 * HEIGHT), 0, 0.03);
    smrf_context_destroy(context);
}

TEST(a_short_range_is_kept_to_and_warned_of)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_input_t input = street_input(483, 161);
    const smrf_result_t result = infer(context, &input, (smrf_params_t){.max_disparity = 12});
    CHECK(result.warning_count == 1 && strstr(result.warnings[0], "max_disparity"));
    for (int y = 0; y < result.height; y++)
        for (int x = 0; x < result.width; x++)
            CHECK(SMRF_ROW(result.disparity, y)[x] <= 13);
    smrf_context_destroy(context);
}

TEST(a_surface_at_a_third_of_the_width_is_found)
{
    enum {
        WIDTH = 900,
        HEIGHT = 48,
        SHIFT = 292,
        STRIDE = WIDTH + SHIFT,
    };
    static uint8_t scene[STRIDE * HEIGHT];
    smrf_random_t random = {7};
    for (int i = 0; i < STRIDE * HEIGHT; i++)
        scene[i] = (uint8_t)smrf_random_next(&random);
    const smrf_input_t input = {.left = {scene, WIDTH, HEIGHT, 1, STRIDE},
                                .right = {scene + SHIFT, WIDTH, HEIGHT, 1, STRIDE}};
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_result_t result = infer(context, &input, (smrf_params_t){0});
    for (int x = SHIFT + 8; x < WIDTH; x++)
        CHECK_NEAR(SMRF_ROW(result.disparity, HEIGHT / 2)[x], SHIFT, 0.25);
    smrf_context_destroy(context);
}

/* A wall that folds at x = 60, with a box in front of it from x = 100 and a hole in the map. */
static float folded_wall(int x)
{
    return x >= 100 ? 60 : 10 + 0.6f * fmaxf((float)x - 60, 0);
}

TEST(a_given_map_gets_planes_boundaries_and_no_holes)
{
    enum {
        WIDTH = 140,
        HEIGHT = 60,
    };
    static uint8_t greys[WIDTH];
    static float given[HEIGHT][WIDTH];
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int x = i % WIDTH, y = i / WIDTH;
        greys[x] = (uint8_t)(40 + 70 * (x >= 60) + 70 * (x >= 100));
        given[y][x] = x >= 72 && x < 88 && y >= 20 && y < 40 ? NAN : folded_wall(x);
    }
    const smrf_image_t image = {greys, WIDTH, HEIGHT, 1, 0};
    const smrf_input_t input = {.left = image,
                                .right = image,
                                .camera = {.fx = 720},
                                .disparity = {given[0], WIDTH, HEIGHT, WIDTH}};
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_result_t result = infer(context, &input, (smrf_params_t){0});
    for (int x = 0; x < WIDTH; x++)
        CHECK_NEAR(SMRF_ROW(result.disparity, 30)[x], folded_wall(x), 1.5);
    int hinges = 0;
    for (int e = 0; e < result.edge_count; e++) {
        const float a = result.planes[result.edges[e].first].x0;
        const float b = result.planes[result.edges[e].second].x0;
        if ((a > 100) != (b > 100))
            CHECK_EQUAL(result.boundaries[e], a > b ? SMRF_FIRST_IN_FRONT : SMRF_SECOND_IN_FRONT);
        else if ((a > 60) != (b > 60))
            hinges += result.boundaries[e] == SMRF_HINGE;
        else if (a < 50 || a > 100)
            CHECK_EQUAL(result.boundaries[e], SMRF_COPLANAR);
    }
    CHECK(hinges >= 3);
    smrf_context_destroy(context);
}

TEST(a_cancelled_call_says_so)
{
    smrf_context_t *context = smrf_context_create(2, SMRF_ISA_BEST);
    const smrf_input_t input = street_input(200, 100);
    const atomic_bool cancel = true;
    const smrf_params_t params = {.want = DEPTH_OUTPUTS, .cancel = &cancel};
    smrf_result_t result;
    smrf_error_t error;
    CHECK_EQUAL(smrf_infer(&result, &error, context, &input, &params), SMRF_CANCELLED);
    smrf_context_destroy(context);
}
