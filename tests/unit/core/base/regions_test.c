#include "core/base/random.h"
#include "core/base/regions.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum {
    WIDTH = 23,
    HEIGHT = 17,
    CELLS = WIDTH * HEIGHT,
};

/* Names each cell by the first cell of its region, by passing names on until none changes. */
static void flood(int names[CELLS], const uint16_t values[CELLS], int tolerance)
{
    for (int i = 0; i < CELLS; i++)
        names[i] = i;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < 2 * CELLS; i++) {
            const int a = i / 2, b = a + (i % 2 ? WIDTH : 1);
            if (b >= CELLS || (i % 2 == 0 && b % WIDTH == 0) || names[a] == names[b] ||
                abs(values[a] - values[b]) > tolerance)
                continue;
            names[a] = names[b] = names[a] < names[b] ? names[a] : names[b];
            changed = true;
        }
    }
}

TEST(regions_equal_a_flood_fill)
{
    smrf_arena_t arena = {0};
    smrf_random_t random = {3};
    for (int trial = 0; trial < 12; trial++) {
        const int tolerance = trial % 3;
        uint16_t values[CELLS];
        int names[CELLS], sizes[CELLS] = {0};
        for (int i = 0; i < CELLS; i++)
            values[i] = (uint16_t)smrf_random_below(&random, 2 + 4 * tolerance);
        flood(names, values, tolerance);
        for (int i = 0; i < CELLS; i++)
            sizes[names[i]]++;
        smrf_regions_t regions;
        CHECK(smrf_regions_find(&regions, &arena, &(smrf_map_u16_t){values, WIDTH, HEIGHT, WIDTH},
                                tolerance));
        for (int y = 0; y < HEIGHT; y++)
            for (int i = regions.runs.row_start[y]; i < regions.runs.row_start[y + 1]; i++) {
                const int name = names[y * WIDTH + regions.runs.items[i].first];
                CHECK_EQUAL(regions.cells[regions.root[i]], sizes[name]);
                CHECK_EQUAL(regions.runs.items[regions.root[i]].first, name % WIDTH);
            }
    }
    smrf_arena_release(&arena);
}
