#include "core/base/numbers.h"
#include "core/privacy/blur.h"
#include "tests/support/check.h"

#include <string.h>

enum {
    WIDTH = 1001,
    HEIGHT = 403
};

typedef struct {
    int x, y, width, height;
} box_t;

static bool holds(box_t box, int margin, int x, int y)
{
    return x >= box.x - margin && x < box.x + box.width + margin && y >= box.y - margin &&
           y < box.y + box.height + margin;
}

static uint8_t stripe(int x, int period)
{
    return x % period < period / 2 ? 0 : 255;
}

/* Blurs a box of a picture of black and white stripes, and gives the contrast left in a part of it.
 * Nothing far from the box may change. */
static int contrast_left(int mark, box_t marked, box_t part, int period)
{
    smrf_arena_t arena = {0};
    const smrf_image_t image = {SMRF_NEW(&arena, uint8_t, WIDTH * HEIGHT), WIDTH, HEIGHT, 1, WIDTH};
    smrf_marks_t marks;
    CHECK(smrf_marks_init(&marks, &arena, WIDTH, HEIGHT));
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            SMRF_ROW(image, y)[x] = stripe(x, period);
            if (holds(marked, 0, x, y))
                SMRF_ROW(marks.views[1], y / marks.cell)[x / marks.cell] = (uint8_t)mark;
        }
    }
    CHECK(smrf_blur_marked(image, &arena, &marks, 1));
    int least = 255, most = 0, changed_outside = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const int value = SMRF_ROW(image, y)[x];
            changed_outside += !holds(marked, 3 * marks.cell, x, y) && value != stripe(x, period);
            least = holds(part, 0, x, y) ? smrf_min(least, value) : least;
            most = holds(part, 0, x, y) ? smrf_max(most, value) : most;
        }
    }
    smrf_arena_release(&arena);
    CHECK_EQUAL(changed_outside, 0);
    return most - least;
}

/* A car 1.8 m wide and 1.4 m tall, with characters 6 cm apart, 40 cm above the ground. */
TEST(a_plate_has_no_characters_left_at_any_distance)
{
    for (int metre = 50; metre <= 250; metre += 50) {
        const box_t car = {300, 20, 18 * metre / 10, 14 * metre / 10};
        const box_t plate = {car.x + 65 * metre / 100, car.y + metre, metre / 2, metre / 9};
        const int contrast = contrast_left(SMRF_MARK_VEHICLE, car, plate, 6 * metre / 100);
        CHECK_THAT(contrast <= 4, "%d levels are left at %d pixels a metre", contrast, metre);
    }
}

/* A figure 45 cm wide, with eyes 6 cm apart, whole or cut by the image's edges. */
TEST(a_face_has_no_features_left_at_any_distance)
{
    for (int metre = 100; metre <= 700; metre += 200) {
        for (int x = 0; x <= 400; x += 400) {
            const box_t person = {x, 30, (x ? 45 : 16) * metre / 100, 17 * metre / 10};
            const box_t face = {x + person.width / 3, 30 + metre / 10, metre / 12, metre / 10};
            const int contrast = contrast_left(SMRF_MARK_PERSON, person, face, 6 * metre / 100);
            CHECK_THAT(contrast <= 20, "%d levels are left at %d pixels a metre", contrast, metre);
        }
    }
}

TEST(a_cars_shape_outlasts_its_plate)
{
    const box_t car = {300, 20, 360, 280}, middle = {400, 120, 160, 80};
    CHECK(contrast_left(SMRF_MARK_VEHICLE, car, middle, 100) > 128);
}

TEST(marks_cross_to_the_other_view_once)
{
    smrf_arena_t arena = {0};
    smrf_marks_t marks;
    CHECK(smrf_marks_init(&marks, &arena, 16, 2) && marks.views[0].width == 8);
    const int opposite[8] = {-1, 0, 1, 1, 2, 3, 6, 7}; /* cells 2 and 3 meet at an occlusion */
    memcpy(marks.opposite, opposite, sizeof opposite);
    marks.views[0].data[0] = marks.views[0].data[2] = SMRF_MARK_PERSON;
    marks.views[1].data[3] = marks.views[1].data[4] = SMRF_MARK_VEHICLE;
    smrf_marks_share(&marks);
    const bool left = memcmp(marks.views[0].data, (uint8_t[]){1, 0, 1, 0, 0, 2, 0, 0}, 8) == 0;
    const bool right = memcmp(marks.views[1].data, (uint8_t[]){0, 1, 0, 2, 2, 0, 0, 0}, 8) == 0;
    smrf_arena_release(&arena);
    CHECK(left && right);
}

TEST(opposite_cells_follow_the_layout)
{
    static const smrf_model_t model = {0};
    static uint16_t segments[32];
    float disparities[32];
    for (int x = 0; x < 32; x++)
        disparities[x] = 6;
    const int middle = 8 * 16 + 8, expected[] = {middle - 3, middle - 3 * 16, middle + 3 * 16};
    for (smrf_layout_t layout = SMRF_LAYOUT_BESIDE; layout <= SMRF_LAYOUT_ABOVE; layout++) {
        const smrf_result_t result = {32, 32, .disparity = {disparities, 32, 32, 0},
                                      .segments = {segments, 32, 32, 0}, .layout = layout};
        smrf_arena_t arena = {0};
        smrf_marks_t marks;
        CHECK(smrf_marks_init(&marks, &arena, 32, 32) && marks.cell == 2);
        smrf_marks_add_pair(&marks, &result, &model, NULL);
        CHECK_EQUAL(marks.opposite[middle], expected[layout]);
        CHECK_EQUAL(marks.opposite[layout == SMRF_LAYOUT_ABOVE ? 255 : 0], -1);
        smrf_arena_release(&arena);
    }
}
