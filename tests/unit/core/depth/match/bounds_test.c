#include "core/depth/match/bounds.h"

#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/image/colour.h"
#include "tests/support/check.h"

#include <limits.h>

enum {
    WIDTH = 1601,
    HEIGHT = 771,
    POLE_X = 900,
    POLE_WIDTH = 8,
    POLE_DISPARITY = 120,
    LOW = -21, /* of the range */
};

/* A wall below 0 in the upper half, and then a floor. */
static int background_disparity(int y)
{
    return smrf_max(y - HEIGHT / 2, 0) / 3 - 10;
}

static uint8_t grain(int x, int y)
{
    int sum = 0;
    for (int size = 1; size <= 2; size++)
        sum += smrf_random_below(
            &(smrf_random_t){(uint64_t)(y / size * 8192 + x / size) * 3 + (uint64_t)size}, 128);
    return (uint8_t)sum;
}

static smrf_sgm_input_t make_input(smrf_map_u8_t maps[3], smrf_context_t *context)
{
    for (int side = 0; side < 2; side++) {
        maps[side] = smrf_arena_map_u8(&context->kept, WIDTH, HEIGHT);
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                const int on_pole = x + side * POLE_DISPARITY - POLE_X;
                SMRF_ROW(maps[side], y)
                [x] = on_pole >= 0 && on_pole < POLE_WIDTH
                          ? grain(4000 + on_pole, y)
                          : grain(100 + x + side * background_disparity(y), y);
            }
        }
    }
    maps[2] = smrf_halve(&context->kept, context, maps);
    return (smrf_sgm_input_t){
        maps, maps + 2, 1, .disparities = 160, .volume_bytes = SIZE_MAX, .shift = -LOW};
}

static bool holds(smrf_disparities_t searched, int disparity)
{
    return disparity - LOW > searched.first && disparity - LOW < searched.end - 1;
}

TEST(tiles_hold_every_true_disparity_and_little_else)
{
    smrf_context_t *context = smrf_context_create(2, SMRF_ISA_BEST);
    smrf_map_u8_t maps[3];
    smrf_sgm_input_t input = make_input(maps, context);
    CHECK(smrf_find_bounds(&input, context, &(smrf_coarse_t){0}));
    const int side = 2 * SMRF_TILE_CELLS;
    int searched_in_all = 0, tiles = 0;
    for (int y = 0; y < HEIGHT; y += side) {
        for (int x = 0; x < WIDTH; x += side, tiles++) {
            const smrf_disparities_t searched = smrf_tile_disparities(&input, x / 2, y / 2);
            CHECK_THAT(holds(searched, background_disparity(y)) &&
                           holds(searched, background_disparity(smrf_min(y + side, HEIGHT) - 1)) &&
                           (x / side != POLE_X / side || holds(searched, POLE_DISPARITY)),
                       "the tile at (%d, %d) has %d to %d", x, y, searched.first + LOW,
                       searched.end + LOW);
            searched_in_all += searched.end - searched.first;
        }
    }
    CHECK(searched_in_all < 0.4 * tiles * input.disparities);

    /* Each allocation may fail. */
    int countdown = INT_MAX;
    context->kept.countdown = context->scratch.countdown = &countdown;
    CHECK(smrf_find_bounds(&input, context, &(smrf_coarse_t){0}));
    for (int failing = INT_MAX - countdown; failing > 0; failing--) {
        smrf_arena_reset(&context->scratch);
        context->kept.failed = false;
        countdown = failing;
        CHECK(!smrf_find_bounds(&input, context, &(smrf_coarse_t){0}));
    }
    smrf_context_destroy(context);
}
