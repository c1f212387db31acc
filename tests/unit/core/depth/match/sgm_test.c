#include "core/base/random.h"
#include "core/image/colour.h"
#include "tests/support/check.h"
#include "tests/unit/core/depth/match/sgm_oracle.h"

#include <stdlib.h>

typedef struct {
    smrf_map_u8_t grey[2], guide;
    smrf_sgm_input_t input;
} pair_t;

/* Noise of the given contrast; the right view is the left moved by shift, with a tenth replaced. */
static void make_pair(pair_t *pair, smrf_context_t *context, int width, int height, int shift,
                      int contrast)
{
    smrf_random_t random = {(uint64_t)width};
    for (int side = 0; side < 2; side++) {
        pair->grey[side] = smrf_arena_map_u8(&context->kept, width, height);
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++) {
                const bool seen = side && x + shift < width && smrf_random_below(&random, 10);
                SMRF_ROW(pair->grey[side], y)
                [x] = seen ? SMRF_ROW(pair->grey[0], y)[x + shift]
                           : (uint8_t)smrf_random_below(&random, contrast);
            }
    }
    pair->guide = smrf_halve(&context->kept, context, &pair->grey[0]);
    pair->input =
        (smrf_sgm_input_t){pair->grey, &pair->guide, 1, shift + 9, .volume_bytes = SIZE_MAX};
}

static void check_same(const smrf_winners_t *got, const smrf_winners_t *expected)
{
    for (int y = 0; y < got->cost.height; y++)
        for (int x = 0; x < got->cost.width; x++) {
            CHECK_EQUAL(SMRF_ROW(got->disparity_q4, y)[x], SMRF_ROW(expected->disparity_q4, y)[x]);
            CHECK_EQUAL(SMRF_ROW(got->cost, y)[x], SMRF_ROW(expected->cost, y)[x]);
            CHECK_EQUAL(SMRF_ROW(got->margin, y)[x], SMRF_ROW(expected->margin, y)[x]);
        }
}

static void check_tiers_against_oracle(const pair_t *pair, smrf_arena_t *arena)
{
    const smrf_winners_t expected = sgm_oracle(arena, &pair->input);
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int tier = 0; tier < check_tiers(tiers); tier++) {
        smrf_context_t *context = smrf_context_create(1 + tier, tiers[tier]);
        smrf_winners_t got;
        CHECK(smrf_sgm(&got, context, &pair->input));
        check_same(&got, &expected);
        smrf_context_destroy(context);
    }
}

TEST(tiles_with_ranges_of_their_own_equal_the_scalar_definition)
{
    /* The first and last disparity of each tile: nested, overlapping, disjoint and not known. */
    static const uint16_t tiles[2][3][2] = {{{20, 35}, {0, 4}, {25, 38}},
                                            {{14, 31}, {UINT16_MAX, 0}, {38, 38}}};
    smrf_context_t *own = smrf_context_create(1, SMRF_ISA_BEST);
    pair_t pair;
    make_pair(&pair, own, 341, 181, 30, 60);
    smrf_sgm_input_t *input = &pair.input;
    input->first = smrf_arena_map_u16(&own->kept, 22, 12);
    input->last = smrf_arena_map_u16(&own->kept, 22, 12);
    for (int y = 0; y < 12; y++)
        for (int x = 0; x < 22; x++) {
            const bool inner = x % 8 == 3 && y % 8 == 3;
            SMRF_ROW(input->first, y)[x] = inner ? tiles[y / 8][x / 8][0] : UINT16_MAX;
            SMRF_ROW(input->last, y)[x] = inner ? tiles[y / 8][x / 8][1] : 0;
        }
    const smrf_disparities_t first = smrf_tile_disparities(input, 0, 0);
    CHECK(first.first == 20 && first.end == 36);
    check_tiers_against_oracle(&pair, &own->kept);
    smrf_context_destroy(own);
}

TEST(every_tier_equals_the_scalar_definition)
{
    /* Width, height, disparity, contrast and the range's lower end: odd sizes, several bands, a
     * range past one byte, and ranges that leave the right image at either side. */
    static const int cases[][5] = {
        {16, 16, 2, 256},   {37, 19, 5, 1},       {133, 17, 11, 12},      {21, 135, 0, 40},
        {291, 4, 258, 256}, {133, 9, 11, 40, -7}, {290, 4, 3, 256, -200}, {290, 4, 170, 256, 161}};
    smrf_context_t *own = smrf_context_create(1, SMRF_ISA_BEST);
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        pair_t pair;
        make_pair(&pair, own, cases[i][0], cases[i][1], cases[i][2], cases[i][3]);
        pair.input.shift = -cases[i][4];
        pair.input.disparities += pair.input.shift;
        check_tiers_against_oracle(&pair, &own->kept);
    }
    smrf_context_destroy(own);
}

TEST(strips_find_the_same_surface_on_every_tier)
{
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    const int tier_count = check_tiers(tiers);
    smrf_context_t *own = smrf_context_create(1, SMRF_ISA_BEST);
    pair_t pair;
    make_pair(&pair, own, 64, 301, 6, 256);
    pair.input.volume_bytes = 1;
    smrf_winners_t first;
    CHECK(smrf_sgm(&first, own, &pair.input));
    for (int y = 0; y < first.cost.height; y++)
        for (int x = 6; x < first.cost.width - 2; x++)
            CHECK_NEAR(SMRF_ROW(first.disparity_q4, y)[x], 6 * 16, 8);
    for (int tier = 0; tier < tier_count; tier++) {
        smrf_context_t *context = smrf_context_create(2, tiers[tier]);
        smrf_winners_t got;
        CHECK(smrf_sgm(&got, context, &pair.input));
        check_same(&got, &first);
        smrf_context_destroy(context);
    }
    smrf_context_destroy(own);
}
