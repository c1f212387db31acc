/* A wall with two boxes side by side before it, all believed to be wall. The near box has the
 * wall's colour, so only depth sets it apart; the flat one has its depth, so only colour does. */
#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/frame/frame.h"
#include "core/label/mrf/bp.h"
#include "core/refine/shapes.h"
#include "tests/support/check.h"

#include <string.h>

enum {
    WIDTH = 240,
    HEIGHT = 120,
    MASKED_ROWS = 10,
    CLASSES = 5
};
enum {
    WALL,
    CAR,
    SIGN,
    SKY,
    TREE /* which the model has ruled out */
};

static const smrf_box_t NEAR = {40, 30, 99, 89}, FLAT = {140, 30, 199, 89};

static smrf_context_t *context;
static smrf_snapshot_t *snapshot;
static smrf_result_t result;
static smrf_error_t error;
static int first_segment_count;

static bool inside(smrf_box_t box, int x, int y)
{
    return x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
}

static void believe_in_the_wall(smrf_frame_t *frame)
{
    smrf_arena_t *arena = &context->kept;
    const int count = result.segment_count;
    float *beliefs = SMRF_NEW(arena, float, count *CLASSES);
    frame->node_energy = SMRF_NEW(arena, float, count *CLASSES);
    frame->edge_energy = SMRF_NEW(arena, float, result.edge_count);
    for (int i = 0; i < count * CLASSES; i++)
        frame->node_energy[i] = i % CLASSES == WALL ? 0 : 1 + 0.25f * (float)(i % CLASSES);
    for (int i = 0; i < count; i++)
        frame->node_energy[i * CLASSES + TREE] = 20;
    for (int i = 0; i < result.edge_count; i++)
        frame->edge_energy[i] = 0.1f;
    const smrf_mrf_t mrf = {
        count, CLASSES, result.edge_count, result.edges, frame->node_energy, frame->edge_energy};
    CHECK(smrf_bp_beliefs(beliefs, arena, &mrf, SMRF_BP_SWEEPS));
    result.class_count = CLASSES;
    result.beliefs = beliefs;
    result.segment_labels = SMRF_ZERO(arena, uint8_t, count);
}

static void take_snapshot(void)
{
    static uint8_t colours[HEIGHT][WIDTH][3], mask[HEIGHT][WIDTH];
    static float disparity[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            memcpy(colours[y][x], inside(FLAT, x, y) ? "\xe0\x30\x20" : "\x70\x78\x80", 3);
            disparity[y][x] = inside(NEAR, x, y) ? 30 : 6;
            mask[y][x] = y >= HEIGHT - MASKED_ROWS;
        }
    const smrf_image_t image = {colours[0][0], WIDTH, HEIGHT, 3, (ptrdiff_t)3 * WIDTH};
    const smrf_input_t input = {.left = image,
                                .right = image,
                                .camera = {500, 500, 120, 60, 0.5, 0},
                                .mask = {mask[0], WIDTH, HEIGHT, WIDTH},
                                .disparity = {disparity[0], WIDTH, HEIGHT, WIDTH}};
    const smrf_params_t params = {.want = SMRF_WANT_SEGMENTS | SMRF_WANT_PLANES};
    context = smrf_context_create(2, SMRF_ISA_BEST);
    CHECK_THAT(smrf_infer(&result, &error, context, &input, &params) == SMRF_OK, "%s",
               error.detail);
    smrf_frame_t frame = *result.frame;
    believe_in_the_wall(&frame);
    result.frame = &frame;
    first_segment_count = result.segment_count;
    snapshot = smrf_snapshot_create(&result, &image);
    CHECK(snapshot);
}

__attribute__((destructor)) static void clean_up(void)
{
    smrf_snapshot_destroy(snapshot);
    smrf_context_destroy(context);
}

static smrf_status_t try_refine(const smrf_hint_t *hints, int count)
{
    if (!snapshot)
        take_snapshot();
    return smrf_refine(&result, &error, context, snapshot, hints, count);
}

static void refine(const smrf_hint_t *hints, int count)
{
    CHECK_THAT(try_refine(hints, count) == SMRF_OK, "%s", error.detail);
}

static int label_at(int x, int y)
{
    return SMRF_ROW(result.labels, y)[x];
}

/* The pixels with this label, in the box or out of it. */
static int count_of(int label, smrf_box_t box, bool in)
{
    int count = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            count += label_at(x, y) == label && inside(box, x, y) == in;
    return count;
}

#define AT(...)                                                                                    \
    .points = (const smrf_pixel_t[])                                                               \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define CLICK(x, y, class)                                                                         \
    {                                                                                              \
        AT({x, y}), .point_count = 1, .label = (class)                                             \
    }

TEST(no_hints_change_nothing)
{
    refine(NULL, 0);
    CHECK_EQUAL(result.segment_count, first_segment_count);
    CHECK_EQUAL(count_of(WALL, (smrf_box_t){0, 0, WIDTH, HEIGHT}, true),
                WIDTH * (HEIGHT - MASKED_ROWS));
}

TEST(a_click_fills_its_object_and_stops_at_an_occlusion)
{
    refine((smrf_hint_t[]){CLICK(70, 60, CAR)}, 1);
    CHECK(count_of(CAR, NEAR, true) > 0.9 * 60 * 60);
    CHECK(count_of(CAR, NEAR, false) < 0.1 * 60 * 60);
}

TEST(a_click_fills_its_object_and_stops_at_another_colour)
{
    refine((smrf_hint_t[]){CLICK(170, 60, SIGN)}, 1);
    CHECK(count_of(SIGN, FLAT, true) > 0.9 * 60 * 60);
    CHECK(count_of(SIGN, FLAT, false) < 0.05 * 60 * 60);
}

TEST(a_click_overrules_a_model_that_is_sure)
{
    refine((smrf_hint_t[]){CLICK(70, 60, TREE)}, 1);
    CHECK(count_of(TREE, NEAR, true) > 0.8 * 60 * 60);
    CHECK(count_of(TREE, NEAR, false) < 0.1 * 60 * 60);
}

TEST(not_this_class_gives_the_next_likeliest)
{
    refine(&(smrf_hint_t){AT({170, 60}), .point_count = 1, .label = WALL, .negative = true}, 1);
    CHECK(count_of(CAR, FLAT, true) > 0.9 * 60 * 60);
    CHECK(count_of(CAR, FLAT, false) < 0.05 * 60 * 60);
}

TEST(an_exact_hint_changes_only_its_own_pixels)
{
    refine(&(smrf_hint_t){SMRF_HINT_BOX, AT({63, 47}, {51, 41}), 2, .label = SKY, .exact = true},
           1);
    CHECK_EQUAL(count_of(SKY, (smrf_box_t){51, 41, 63, 47}, true), 13 * 7);
    CHECK_EQUAL(count_of(SKY, (smrf_box_t){51, 41, 63, 47}, false), 0);
}

TEST(a_box_around_an_object_takes_it_and_nothing_outside)
{
    refine(&(smrf_hint_t){SMRF_HINT_OBJECT, AT({30, 20}, {110, 100}), 2, .label = CAR}, 1);
    CHECK(count_of(CAR, NEAR, true) > 0.9 * 60 * 60);
    CHECK(count_of(CAR, NEAR, false) < 0.1 * 60 * 60);

    /* The wall goes on past the box, but the hint does not. */
    refine(&(smrf_hint_t){SMRF_HINT_OBJECT, AT({100, 0}, {139, 100}), 2, .label = SKY}, 1);
    CHECK(count_of(SKY, (smrf_box_t){100, 0, 139, 100}, true) > 0.6 * 40 * 100);
    CHECK_EQUAL(count_of(SKY, (smrf_box_t){85, 0, 155, HEIGHT}, false), 0);
}

TEST(two_clicks_in_one_segment_share_it)
{
    refine(NULL, 0);
    const uint16_t *row = SMRF_ROW(result.segments, 60);
    int x = 60;
    while (row[x] != row[x + 5])
        x++;
    refine((smrf_hint_t[]){CLICK(x, 60, CAR), CLICK(x + 5, 60, SKY)}, 2);
    CHECK_EQUAL(result.segment_count, first_segment_count + 1);
    CHECK(label_at(x + 1, 60) == CAR && label_at(x + 4, 60) == SKY);
    CHECK(count_of(CAR, NEAR, true) > 0.8 * 60 * 60);
}

TEST(a_later_click_on_the_same_pixel_replaces_the_earlier)
{
    refine((smrf_hint_t[]){CLICK(70, 60, SKY), CLICK(70, 60, CAR)}, 2);
    CHECK_EQUAL(count_of(SKY, NEAR, true), 0);
    CHECK(count_of(CAR, NEAR, true) > 0.9 * 60 * 60);
}

TEST(every_instruction_set_gives_the_same_beliefs)
{
    smrf_pixel_t points[20];
    smrf_hint_t hints[20];
    for (int i = 0; i < 20; i++) {
        points[i] = (smrf_pixel_t){12 * i, 37 * i % 100};
        hints[i] = (smrf_hint_t){.points = &points[i], .point_count = 1, .label = 1 + i % 3};
    }
    refine(hints, 20);
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int i = check_tiers(tiers) - 1; i >= 0; i--) {
        smrf_context_t *other = smrf_context_create(1, tiers[i]);
        smrf_result_t again;
        CHECK_EQUAL(smrf_refine(&again, &error, other, snapshot, hints, 20), SMRF_OK);
        CHECK_EQUAL(again.segment_count, result.segment_count);
        for (int k = 0; k < result.segment_count * CLASSES; k++)
            CHECK(again.beliefs[k] == result.beliefs[k]);
        smrf_context_destroy(other);
    }
}

TEST(hints_past_a_limit_or_outside_are_refused)
{
    CHECK_EQUAL(try_refine((smrf_hint_t[]){CLICK(WIDTH, 0, CAR)}, 1), SMRF_UNUSABLE);
    CHECK_EQUAL(try_refine((smrf_hint_t[]){CLICK(INT32_MIN, 0, CAR)}, 1), SMRF_UNUSABLE);
    CHECK_EQUAL(try_refine((smrf_hint_t[]){CLICK(0, 0, CLASSES)}, 1), SMRF_MALFORMED);
    static smrf_hint_t many[SMRF_MAX_HINTS + 1];
    CHECK_EQUAL(try_refine(many, SMRF_COUNT(many)), SMRF_TOO_LARGE);
}

/* The classes that a list of boxes leaves a pixel, by the rule that the docs give. */
static unsigned allowed_at(const smrf_hint_t *hints, int count, int x, int y)
{
    unsigned allowed = (1 << CLASSES) - 1;
    for (const smrf_hint_t *hint = hints; hint < hints + count; hint++) {
        const unsigned own = 1u << hint->label;
        const unsigned wanted = hint->negative ? (1 << CLASSES) - 1 - own : own;
        if (inside(smrf_hint_box(hint, WIDTH, HEIGHT), x, y))
            allowed = allowed & wanted ? allowed & wanted : wanted;
    }
    return allowed;
}

static void check_pixel(int x, int y, unsigned allowed)
{
    const ptrdiff_t segment = SMRF_ROW(result.segments, y)[x];
    if (y >= HEIGHT - MASKED_ROWS) {
        CHECK(label_at(x, y) == SMRF_NO_LABEL && segment == SMRF_NO_SEGMENT);
        return;
    }
    const float *row = result.beliefs + segment * CLASSES;
    CHECK_THAT(allowed >> label_at(x, y) & 1, "a hint is broken at %d, %d", x, y);
    CHECK(segment < result.segment_count && label_at(x, y) == smrf_likeliest(row, CLASSES));
    CHECK_NEAR(row[0] + row[1] + row[2] + row[3] + row[4], 1, 1e-5);
}

TEST(any_hints_hold_at_their_own_pixels)
{
    enum {
        COUNT = 24
    };
    smrf_random_t random = {7};
    for (int trial = 0; trial < 12; trial++) {
        smrf_pixel_t points[COUNT][2];
        smrf_hint_t hints[COUNT];
        for (int i = 0; i < COUNT; i++) {
            const int reach = 1 << smrf_random_below(&random, 6);
            const smrf_pixel_t at = {90 + smrf_random_below(&random, 10 + 5 * trial),
                                     HEIGHT - 1 - smrf_random_below(&random, 40)};
            points[i][0] = at;
            points[i][1] = (smrf_pixel_t){at.x - smrf_random_below(&random, reach),
                                          at.y + smrf_random_below(&random, reach)};
            hints[i] = (smrf_hint_t){SMRF_HINT_BOX,
                                     points[i],
                                     2,
                                     .label = smrf_random_below(&random, CLASSES),
                                     .negative = smrf_random_below(&random, 2),
                                     .exact = smrf_random_below(&random, 4) == 0};
        }
        refine(hints, COUNT);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                check_pixel(x, y, allowed_at(hints, COUNT, x, y));
    }
}
