#include "core/base/random.h"
#include "proto/masks/polygons.h"
#include "tests/support/check.h"

static smrf_arena_t arena;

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
        CHECK(smrf_polygons_trace(&polygons, &arena, labels, 0));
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
    CHECK(smrf_polygons_trace(&polygons, &arena, labels, 0.75));
    CHECK_EQUAL(polygons.count, 2);
    CHECK(polygons.items[0].count <= 5 && polygons.items[1].count <= 5);
}
