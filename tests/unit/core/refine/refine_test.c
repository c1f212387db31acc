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

#define FILLED_PX (60 * 60 * 8 / 10)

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
    result.labels = smrf_arena_map_u8(arena, WIDTH, HEIGHT);
    for (int y = 0; y < HEIGHT; y++)
        memset(SMRF_ROW(result.labels, y), y < HEIGHT - MASKED_ROWS ? WALL : SMRF_NO_LABEL, WIDTH);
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
    const smrf_params_t params = {.want =
                                      SMRF_WANT_SEGMENTS | SMRF_WANT_PLANES | SMRF_WANT_DISPARITY};
    context = smrf_context_create(2, SMRF_ISA_BEST);
    CHECK_THAT(smrf_infer(&result, &error, context, &input, &params) == SMRF_OK, "%s",
               error.detail);
    smrf_frame_t frame = *result.frame;
    believe_in_the_wall(&frame);
    result.frame = &frame;
    first_segment_count = result.segment_count;
    snapshot = smrf_snapshot_create(&result, &image, NULL);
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
    return smrf_refine(&result, &error, context, snapshot, NULL, hints, count);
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

typedef struct {
    uint8_t of[HEIGHT][WIDTH];
} labels_t;

static smrf_map_u8_t map_of(labels_t *labels)
{
    return (smrf_map_u8_t){labels->of[0], WIDTH, HEIGHT, WIDTH};
}

static labels_t labels_now(void)
{
    labels_t labels;
    smrf_copy_labels(map_of(&labels), result.labels);
    return labels;
}

static int changes_since(const labels_t *before)
{
    int count = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            count += label_at(x, y) != before->of[y][x];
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
    CHECK(count_of(CAR, NEAR, true) > FILLED_PX);
    CHECK(count_of(CAR, NEAR, false) < 0.1 * 60 * 60);
}

TEST(a_click_fills_its_object_and_stops_at_another_colour)
{
    refine((smrf_hint_t[]){CLICK(170, 60, SIGN)}, 1);
    CHECK(count_of(SIGN, FLAT, true) > FILLED_PX);
    CHECK(count_of(SIGN, FLAT, false) < 0.05 * 60 * 60);
}

TEST(a_click_overrules_a_model_that_is_sure)
{
    refine((smrf_hint_t[]){CLICK(70, 60, TREE)}, 1);
    CHECK(count_of(TREE, NEAR, true) > FILLED_PX);
    CHECK(count_of(TREE, NEAR, false) < 0.1 * 60 * 60);
}

TEST(not_this_class_gives_the_next_likeliest)
{
    refine(&(smrf_hint_t){AT({170, 60}), .point_count = 1, .label = WALL, .negative = true}, 1);
    CHECK(count_of(CAR, FLAT, true) > FILLED_PX);
    CHECK(count_of(CAR, FLAT, false) < 0.1 * 60 * 60);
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
    CHECK(count_of(CAR, NEAR, true) > FILLED_PX);
    /* Patches follow colour, so here they straddle the outline by a pixel or two. */
    CHECK(count_of(CAR, NEAR, false) < 3 * 4 * 60);

    /* The wall goes on past the box, but the hint does not. */
    refine(&(smrf_hint_t){SMRF_HINT_OBJECT, AT({100, 0}, {139, 100}), 2, .label = SKY}, 1);
    CHECK(count_of(SKY, (smrf_box_t){100, 0, 139, 100}, true) > 0.3 * 40 * 100);
    CHECK_EQUAL(count_of(WALL, (smrf_box_t){100, 0, 139, 100}, false),
                WIDTH * (HEIGHT - MASKED_ROWS) - 40 * 101);
}

TEST(an_exact_stroke_through_a_click_or_a_box_changes_its_own_pixels_alone)
{
    const smrf_hint_t firsts[] = {CLICK(70, 60, CAR),
                                  {SMRF_HINT_OBJECT, AT({40, 30}, {99, 89}), 2, .label = CAR}};
    for (int i = 0; i < SMRF_COUNT(firsts); i++) {
        const smrf_hint_t hints[] = {
            firsts[i], {AT({70, 20}, {70, 100}), 2, .radius = 1, .label = SKY, .exact = true}};
        refine(hints, 1);
        const labels_t before = labels_now();
        refine(hints, 2);
        CHECK_EQUAL(changes_since(&before), 3 * 81 + 2);
    }
}

TEST(a_later_click_on_the_same_pixel_replaces_the_earlier)
{
    refine((smrf_hint_t[]){CLICK(70, 60, SKY), CLICK(70, 60, CAR)}, 2);
    CHECK_EQUAL(count_of(SKY, NEAR, true), 0);
    CHECK(count_of(CAR, NEAR, true) > FILLED_PX);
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
        CHECK_EQUAL(smrf_refine(&again, &error, other, snapshot, NULL, hints, 20), SMRF_OK);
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

enum {
    RANDOM_HINTS = 24
};

static void draw_hints(smrf_hint_t *hints, smrf_pixel_t (*points)[2], int trial)
{
    smrf_random_t random = {(uint64_t)trial};
    for (int i = 0; i < RANDOM_HINTS; i++) {
        const int reach = 1 << smrf_random_below(&random, 6);
        const smrf_pixel_t at = {90 + smrf_random_below(&random, 10 + 5 * trial),
                                 HEIGHT - 1 - smrf_random_below(&random, 40)};
        points[i][0] = at;
        points[i][1] = (smrf_pixel_t){at.x - smrf_random_below(&random, reach),
                                      at.y + smrf_random_below(&random, reach)};
        hints[i] = (smrf_hint_t){SMRF_HINT_BOX, points[i], 2,
                                 .label = smrf_random_below(&random, CLASSES)};
        hints[i].negative = smrf_random_below(&random, 2);
        hints[i].exact = smrf_random_below(&random, 4) == 0;
    }
}

TEST(any_hints_hold_at_their_own_pixels)
{
    for (int trial = 0; trial < 12; trial++) {
        smrf_pixel_t points[RANDOM_HINTS][2];
        smrf_hint_t hints[RANDOM_HINTS];
        draw_hints(hints, points, trial);
        refine(hints, RANDOM_HINTS);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                check_pixel(x, y, allowed_at(hints, RANDOM_HINTS, x, y));
    }
}

static void resume(labels_t *saved, const smrf_hint_t *saved_hints, int saved_count,
                   const smrf_hint_t *hints, int count)
{
    refine(NULL, 0);
    labels_t base = labels_now();
    const smrf_saved_labels_t from = {map_of(saved), map_of(&base), saved_hints, saved_count};
    CHECK_EQUAL(smrf_refine(&result, &error, context, snapshot, &from, hints, count), SMRF_OK);
}

TEST(saving_part_way_changes_neither_later_hints_nor_undoing)
{
    for (int trial = 1; trial < 12; trial++) {
        smrf_pixel_t points[RANDOM_HINTS][2];
        smrf_hint_t hints[RANDOM_HINTS], fewer[RANDOM_HINTS];
        draw_hints(hints, points, trial);
        refine(hints, 2 * trial);
        labels_t saved = labels_now();
        memcpy(fewer, hints, sizeof hints);
        memmove(fewer + trial, hints + trial + 1,
                (size_t)(RANDOM_HINTS - trial - 1) * sizeof *hints);
        const smrf_hint_t *lists[] = {hints, hints, fewer};
        const int counts[] = {RANDOM_HINTS, trial, RANDOM_HINTS - 1};
        for (int i = 0; i < SMRF_COUNT(lists); i++) {
            refine(lists[i], counts[i]);
            const labels_t expected = labels_now();
            resume(&saved, hints, 2 * trial, lists[i], counts[i]);
            CHECK_EQUAL(changes_since(&expected), 0);
        }
    }
}

static void fill(labels_t *labels, smrf_box_t box, int label)
{
    for (int y = box.top; y <= box.bottom; y++)
        memset(&labels->of[y][box.left], label, (size_t)(box.right - box.left) + 1);
}

/* As a method might save them that spreads each click to a shape of its own. The first click's is
 * long, and ends nearer to the second click. The stroke crosses it. */
TEST(labels_from_another_method_stay_but_for_the_hint_that_is_dropped)
{
    const smrf_hint_t hints[] = {
        CLICK(50, 40, CAR),
        CLICK(205, 5, CAR),
        {SMRF_HINT_BOX, AT({180, 0}, {181, 25}), 2, .label = SKY, .exact = true}};
    const smrf_box_t shapes[][2] = {{{5, 15, 230, 20}, {5, 15, 105, 95}},
                                    {{200, 0, 235, 10}, {200, 0, 235, 10}},
                                    {{180, 0, 181, 25}, {180, 0, 181, 25}}};
    refine(NULL, 0);
    labels_t saved = labels_now(), expected[4] = {saved, saved, saved, saved};
    for (int dropped = 0; dropped < 4; dropped++)
        for (int k = 0; k < 6; k++)
            if (k / 2 != dropped)
                fill(&expected[dropped], shapes[k / 2][k % 2], hints[k / 2].label);
    saved = expected[3];
    for (int dropped = 0; dropped < 4; dropped++) {
        smrf_hint_t kept[3];
        int count = 0;
        for (int i = 0; i < 3; i++)
            if (i != dropped)
                kept[count++] = hints[i];
        refine(kept, count); /* what a dropped hint frees, a kept one may reach today */
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                if (expected[dropped].of[y][x] == WALL && saved.of[y][x] != WALL)
                    expected[dropped].of[y][x] = (uint8_t)label_at(x, y);
        resume(&saved, hints, 3, kept, count);
        CHECK_THAT(changes_since(&expected[dropped]) == 0, "without hint %d, %d pixels are wrong",
                   dropped, changes_since(&expected[dropped]));
    }

    /* A hint that is put back before a saved stroke lies under it. */
    const smrf_hint_t wall = {SMRF_HINT_BOX, AT({170, 0}, {190, 9}), 2, .label = SIGN,
                              .exact = true};
    resume(&saved, hints, 3, (smrf_hint_t[]){hints[0], hints[1], wall, hints[2]}, 4);
    CHECK_EQUAL(changes_since(&saved), (21 - 2) * 10);
}
