#include "core/base/numbers.h"
#include "core/label/split.h"
#include "tests/support/check.h"

#include <string.h>

/* Square segments of SIDE cells, each with a level plane at its own number. */
enum {
    SIDE = 8,
    ACROSS = 4,
    WIDTH = SIDE * ACROSS,
    HEIGHT = 2 * SIDE
};

static smrf_frame_t frame;
static smrf_map_u8_t classes;

static void make_squares(void)
{
    static const smrf_params_t params = {.want = SMRF_WANT_PLANES};
    smrf_context_destroy(frame.context);
    frame = (smrf_frame_t){.context = smrf_context_create(1, SMRF_ISA_BEST), .params = &params};
    smrf_arena_t *arena = &frame.context->kept;
    classes = smrf_arena_map_u8(arena, WIDTH, HEIGHT);
    memset(classes.data, 0, (size_t)classes.stride * HEIGHT);
    frame.luv[0] = frame.luv[1] = frame.luv[2] = classes;
    frame.segments = (smrf_segments_t){.count = 2 * ACROSS,
                                       .step_px = SMRF_CELL * SIDE,
                                       .cells = smrf_arena_map_u16(arena, WIDTH, HEIGHT)};
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        SMRF_ROW(frame.segments.cells, i / WIDTH)
    [i % WIDTH] = (uint16_t)(i / WIDTH / SIDE * ACROSS + i % WIDTH / SIDE);
    CHECK(smrf_segments_describe(&frame.segments, frame.context, frame.luv));
    frame.planes = SMRF_ZERO(arena, smrf_plane_t, frame.segments.count);
    for (int i = 0; i < frame.segments.count; i++)
        frame.planes[i].c = (float)i;
    frame.boundaries = SMRF_NEW(arena, uint8_t, frame.segments.edge_count);
    memset(frame.boundaries, SMRF_FIRST_IN_FRONT, (size_t)frame.segments.edge_count);
}

static void paint(int left, int top, int right, int bottom, int label)
{
    for (int y = top; y < bottom; y++)
        memset(SMRF_ROW(classes, y) + left, label, (size_t)(right - left));
}

static int segment_at(int x, int y)
{
    return SMRF_ROW(frame.segments.cells, y)[x];
}

TEST(a_border_moves_to_where_the_class_changes)
{
    make_squares();
    paint(2 * SIDE - 2, 0, WIDTH, HEIGHT, 1);
    CHECK(smrf_split_by_class(&frame, classes));
    CHECK_EQUAL(frame.segments.count, 2 * ACROSS);
    for (int y = 0; y < HEIGHT; y++) {
        const int second = y / SIDE * ACROSS + 1;
        CHECK(segment_at(2 * SIDE - 3, y) == second && segment_at(2 * SIDE - 2, y) == second + 1);
    }
    for (int e = 0; e < frame.segments.edge_count; e++)
        CHECK_EQUAL(frame.boundaries[e], SMRF_FIRST_IN_FRONT);
}

TEST(a_pole_gets_segments_of_its_own_and_a_speck_does_not)
{
    make_squares();
    paint(11, 0, 12, HEIGHT, 3);
    paint(28, 3, 30, 4, 2);
    CHECK(smrf_split_by_class(&frame, classes));
    CHECK_EQUAL(frame.segments.count, 2 * ACROSS + 2);
    CHECK_EQUAL(segment_at(28, 3), segment_at(27, 3));
    for (int y = 0; y < HEIGHT; y++) {
        const int pole = segment_at(11, y), old = y / SIDE * ACROSS + 1;
        CHECK_EQUAL(frame.segments.items[pole].cells.count, SIDE);
        CHECK(frame.planes[pole].c == (float)old &&
              frame.planes[segment_at(10, y)].c == (float)old);
    }
}

TEST(a_class_at_every_cell_makes_a_bounded_number_of_segments)
{
    make_squares();
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        SMRF_ROW(classes, i / WIDTH)[i % WIDTH] = (uint8_t)(i * 7 % SMRF_MAX_CLASSES);
    CHECK(smrf_split_by_class(&frame, classes));
    float cells = 0;
    for (int i = 0; i < frame.segments.count; i++)
        cells += frame.segments.items[i].cells.count;
    CHECK_EQUAL(cells, WIDTH * HEIGHT);
    CHECK(frame.segments.count <= WIDTH * HEIGHT / 3);
}
