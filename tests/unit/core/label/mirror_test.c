#include "core/label/net/scene.h"
#include "tests/support/check.h"

TEST(a_map_of_any_width_is_mirrored_in_place_or_not)
{
    smrf_arena_t arena = {0};
    for (int width = 1; width <= 50; width++) {
        const smrf_map_u8_t map = smrf_arena_map_u8(&arena, width, 2);
        const smrf_map_u8_t copy = smrf_arena_map_u8(&arena, width, 2);
        CHECK(!arena.failed);
        for (int i = 0; i < 2 * width; i++)
            SMRF_ROW(map, i / width)[i % width] = (uint8_t)i;
        smrf_map_mirror(copy, map);
        smrf_map_mirror(map, map);
        for (int y = 0; y < 2; y++)
            for (int x = 0; x < width; x++) {
                CHECK_EQUAL(SMRF_ROW(copy, y)[x], (y + 1) * width - 1 - x);
                CHECK_EQUAL(SMRF_ROW(map, y)[x], SMRF_ROW(copy, y)[x]);
            }
    }
    smrf_arena_release(&arena);
}
