#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/frame/stages.h"
#include "core/render/street.h"
#include "tests/support/check.h"

#include <string.h>

enum {
    WIDTH = 448,
    HEIGHT = 144
};

static smrf_arena_t arena;

static const smrf_street_t *street(void)
{
    static smrf_street_t rendered;
    smrf_error_t error;
    if (!rendered.left.data)
        CHECK(smrf_render_street(&rendered, &error, &arena, NULL, WIDTH, HEIGHT, 0) == SMRF_OK);
    return &rendered;
}

/* The green channel, moved right and down and rolled about the middle. */
static smrf_image_t moved(const smrf_image_t *image, double right, double down, double roll)
{
    const smrf_map_u8_t map = smrf_arena_map_u8(&arena, WIDTH, HEIGHT);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const double u = fmin(fmax(x - right + roll * (y - HEIGHT / 2.0), 0), WIDTH - 1.001);
            const double v = fmin(fmax(y - down - roll * (x - WIDTH / 2.0), 0), HEIGHT - 1.001);
            const uint8_t *p = SMRF_ROW(*image, (int)v) + 3 * (ptrdiff_t)u + 1;
            const uint8_t *q = p + image->stride;
            const double a = u - floor(u), b = v - floor(v);
            SMRF_ROW(map, y)
            [x] = (uint8_t)lround((1 - b) * (p[0] + a * (p[3] - p[0])) +
                                  b * (q[0] + a * (q[3] - q[0])));
        }
    }
    return (smrf_image_t){map.data, WIDTH, HEIGHT, 1, map.stride};
}

typedef struct {
    const char *code;
    float offset;
    smrf_map_u8_t right; /* as the matcher would get it */
} outcome_t;

static outcome_t check_on(smrf_isa_t isa, smrf_image_t left, smrf_image_t right)
{
    smrf_context_t *context = smrf_context_create(1, isa);
    smrf_params_t params = smrf_params_default();
    params.want = 0;
    smrf_result_t result;
    smrf_error_t error = {.code = "ok"};
    outcome_t outcome = {.right = smrf_arena_map_u8(&arena, right.width, right.height)};
    if (smrf_infer(&result, &error, context, &(smrf_input_t){.left = left, .right = right},
                   &params) == SMRF_OK)
        for (int y = 0; y < right.height; y++)
            memcpy(SMRF_ROW(outcome.right, y), SMRF_ROW(result.frame->grey[1], y),
                   (size_t)right.width);
    outcome.code = error.code;
    outcome.offset = result.row_offset_px;
    smrf_context_destroy(context);
    return outcome;
}

static void expect(const char *code, smrf_image_t left, smrf_image_t right)
{
    const char *found = check_on(SMRF_ISA_BEST, left, right).code;
    CHECK_THAT(strcmp(found, code) == 0, "%dx%d is %s, not %s", left.width, left.height, found,
               code);
}

static double mean_difference(smrf_map_u8_t map, smrf_image_t image, int margin)
{
    double sum = 0;
    for (int y = margin; y < HEIGHT - margin; y++)
        for (int x = margin; x < WIDTH - margin; x++)
            sum += fabs((double)SMRF_ROW(map, y)[x] - SMRF_ROW(image, y)[x]);
    return sum / (HEIGHT - 2 * margin) / (WIDTH - 2 * margin);
}

TEST(each_bad_pair_gets_its_own_code)
{
    const smrf_street_t *s = street();
    expect("ok", s->left, s->right);
    expect("pair_swapped", s->right, s->left);
    expect("pair_identical", s->left, s->left);
    smrf_image_t upside_down = s->right;
    upside_down.data = SMRF_ROW(s->right, HEIGHT - 1);
    upside_down.stride = -s->right.stride;
    expect("pair_unrelated", s->left, upside_down);
    expect("pair_misaligned", s->left, moved(&s->right, 0, 5, 0));
    expect("pair_misaligned", s->left, moved(&s->right, 0, -17, 0));
    expect("pair_misaligned", s->left, moved(&s->right, 0, 0, 0.05));
}

TEST(disparities_may_be_tiny_or_a_third_of_the_width)
{
    const smrf_image_t *image = &street()->left, left = moved(image, 0, 0, 0);
    expect("ok", left, moved(image, -0.3, 0, 0));
    expect("ok", left, moved(image, -WIDTH / 3.0, 0, 0));
    expect("pair_swapped", left, moved(image, WIDTH / 3.0, 0, 0));
}

TEST(drift_is_measured_and_undone)
{
    static const double knocks[][2] = {{0.5, 0}, {-1.3, 0}, {2.75, 0}, {1, 0.006}, {-1, -0.008}};
    const smrf_street_t *s = street();
    const smrf_image_t level = moved(&s->right, 0, 0, 0);
    for (int i = 0; i < SMRF_COUNT(knocks); i++) {
        const smrf_image_t right = moved(&s->right, 0, knocks[i][0], knocks[i][1]);
        const outcome_t outcome = check_on(SMRF_ISA_BEST, s->left, right);
        CHECK_NEAR(outcome.offset, knocks[i][0], 0.12);
        const smrf_map_u8_t sent = {right.data, WIDTH, HEIGHT, right.stride};
        CHECK(mean_difference(outcome.right, level, 6) < 0.8 * mean_difference(sent, level, 6));
    }
}

TEST(a_sound_pair_is_left_alone)
{
    const smrf_image_t right = moved(&street()->right, 0, 0, 0);
    CHECK_EQUAL(mean_difference(check_on(SMRF_ISA_BEST, street()->left, right).right, right, 0), 0);
}

TEST(every_instruction_set_agrees)
{
    const smrf_image_t right = moved(&street()->right, 0, 1.4, 0.004);
    const outcome_t best = check_on(SMRF_ISA_BEST, street()->left, right);
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int tier = 0; tier < check_tiers(tiers); tier++) {
        const outcome_t outcome = check_on(tiers[tier], street()->left, right);
        CHECK_EQUAL(outcome.offset, best.offset);
        const smrf_image_t expected = {best.right.data, WIDTH, HEIGHT, 1, best.right.stride};
        CHECK_EQUAL(mean_difference(outcome.right, expected, 0), 0);
    }
}

TEST(flat_frames_and_noise_pass_at_any_size)
{
    static const int sizes[][2] = {{16, 16}, {17, 300}, {2000, 16}, {63, 65}, {320, 200}};
    smrf_random_t random = {1};
    for (int i = 0; i < 2 * SMRF_COUNT(sizes); i++) {
        const int width = sizes[i / 2][0], height = sizes[i / 2][1], area = width * height;
        uint8_t *pixels = SMRF_NEW(&arena, uint8_t, 2 * area);
        for (int p = 0; p < 2 * area; p++)
            pixels[p] = (uint8_t)(i % 2 ? smrf_random_below(&random, 40) : 255);
        expect("ok", (smrf_image_t){pixels, width, height, 1, width},
               (smrf_image_t){pixels + area, width, height, 1, width});
    }
}
