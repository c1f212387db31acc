#include "core/base/random.h"
#include "proto/masks/polygons.h"
#include "tests/support/check.h"

#include <string.h>

static smrf_arena_t arena;
static smrf_error_t error;

static smrf_status_t trace(smrf_polygons_t *polygons, smrf_map_u8_t labels, double tolerance_px,
                           int least_area_px)
{
    return smrf_polygons_trace(polygons, &error, &arena, labels,
                               &(smrf_polygon_params_t){tolerance_px, least_area_px, NULL});
}

/* How many times the ring winds round a pixel's centre. */
static int winding(const smrf_polygon_t *polygon, int x, int y)
{
    int turns = 0;
    for (int i = 0; i < polygon->count; i++) {
        const smrf_corner_t a = polygon->corners[i], b = polygon->corners[(i + 1) % polygon->count];
        if ((a.y <= y) == (b.y <= y))
            continue;
        const smrf_corner_t top = a.y < b.y ? a : b, bottom = a.y < b.y ? b : a;
        if ((2 * (x - top.x) + 1) * (bottom.y - top.y) < (2 * (y - top.y) + 1) * (bottom.x - top.x))
            turns += b.y > a.y ? 1 : -1;
    }
    return turns;
}

static void check_exact(const smrf_polygons_t *polygons, smrf_map_u8_t labels)
{
    int area = 0;
    for (int i = 0; i < polygons->count; i++)
        area += polygons->items[i].extent.area;
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) {
            int covered = 0;
            for (int i = 0; i < polygons->count; i++) {
                const int turns = winding(&polygons->items[i], x, y);
                CHECK(turns == 0 ||
                      (turns == 1 && polygons->items[i].label == SMRF_ROW(labels, y)[x]));
                covered += turns;
            }
            CHECK_EQUAL(covered, SMRF_ROW(labels, y)[x] != SMRF_NO_LABEL);
            area -= covered;
        }
    CHECK_EQUAL(area, 0);
}

TEST(with_no_tolerance_the_rings_fill_to_the_map_holes_and_all)
{
    smrf_random_t random = {1};
    for (int trial = 0; trial < 300; trial++) {
        smrf_arena_reset(&arena);
        const smrf_map_u8_t labels = smrf_arena_map_u8(&arena, 1 + smrf_random_below(&random, 18),
                                                       1 + smrf_random_below(&random, 18));
        for (int y = 0; y < labels.height; y++)
            for (int x = 0; x < labels.width; x++) {
                const int draw = smrf_random_below(&random, 2 + trial % 12);
                SMRF_ROW(labels, y)[x] = draw == 0 ? 1 : draw == 2 ? SMRF_NO_LABEL : 0;
            }
        smrf_polygons_t polygons;
        CHECK_EQUAL(trace(&polygons, labels, 0, 1), SMRF_OK);
        check_exact(&polygons, labels);
    }
}

TEST(a_staircase_becomes_one_side)
{
    const smrf_map_u8_t labels = smrf_arena_map_u8(&arena, 60, 40);
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++)
            SMRF_ROW(labels, y)[x] = x < y + 10;
    smrf_polygons_t polygons;
    CHECK_EQUAL(trace(&polygons, labels, 0.75, 1), SMRF_OK);
    CHECK_EQUAL(polygons.count, 2);
    CHECK(polygons.items[0].count <= 5 && polygons.items[1].count <= 5);
}

TEST(a_loop_that_is_thinned_in_several_pieces_is_exact)
{
    for (int width = 1020; width < 1032; width++) { /* some end just where a piece does */
        const smrf_map_u8_t labels = smrf_arena_map_u8(&arena, width, 3);
        for (int y = 0; y < labels.height; y++)
            for (int x = 0; x < width; x++)
                SMRF_ROW(labels, y)[x] = y + x % 2 > 1;
        smrf_polygons_t polygons;
        CHECK_EQUAL(trace(&polygons, labels, 0, 1), SMRF_OK);
        check_exact(&polygons, labels);
    }
}

TEST(a_speck_gets_no_polygon_and_leaves_no_hole)
{
    const smrf_map_u8_t labels = smrf_arena_map_u8(&arena, 30, 10);
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) /* of 3x3 and 5x2 pixels */
            SMRF_ROW(labels, y)[x] = (x / 3 == 1 && y / 3 == 1) || (x / 5 == 3 && y / 2 == 2);
    smrf_polygons_t polygons;
    CHECK_EQUAL(trace(&polygons, labels, 0, SMRF_LEAST_POLYGON_PX), SMRF_OK);
    CHECK_EQUAL(polygons.count, 2);
    for (int y = 3; y < 6; y++)
        memset(SMRF_ROW(labels, y) + 3, 0, 3);
    polygons.items[0].extent.area += 9;
    check_exact(&polygons, labels);
}

TEST(stripes_and_noise_take_bounded_memory_or_are_refused)
{
    enum {
        WIDTH = 1920,
        HEIGHT = 1080
    };
    static uint8_t pixels[HEIGHT][WIDTH];
    const smrf_map_u8_t labels = {pixels[0], WIDTH, HEIGHT, WIDTH};
    smrf_random_t random = {2};
    for (int stripe = 0; stripe < 3; stripe++) { /* its width; 0 is noise */
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                pixels[y][x] =
                    (uint8_t)((stripe ? (x + y) / stripe : smrf_random_below(&random, 2)) % 2);
        smrf_arena_release(&arena);
        smrf_polygons_t polygons;
        const smrf_status_t status = trace(&polygons, labels, 0.75, SMRF_LEAST_POLYGON_PX);
        CHECK_EQUAL(status, stripe ? SMRF_OK : SMRF_TOO_LARGE);
        CHECK(smrf_arena_bytes(&arena) <= (size_t)24 * WIDTH * HEIGHT);
    }
}

TEST(tracing_can_be_cancelled)
{
    const atomic_bool cancel = true;
    smrf_polygons_t polygons;
    CHECK_EQUAL(smrf_polygons_trace(&polygons, &error, &arena,
                                    (smrf_map_u8_t){(uint8_t[4]){0}, 2, 2, 2},
                                    &(smrf_polygon_params_t){.cancel = &cancel}),
                SMRF_CANCELLED);
}
