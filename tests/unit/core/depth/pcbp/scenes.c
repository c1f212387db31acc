#include "tests/unit/core/depth/pcbp/scenes.h"

#include "core/base/numbers.h"
#include "tests/support/check.h"

#include <string.h>

const smrf_street_t *scene_street(int index)
{
    static smrf_arena_t arena;
    static smrf_street_t streets[SCENES];
    smrf_error_t error;
    if (!streets[index].left.data)
        CHECK(smrf_render_street(&streets[index], &error, &arena, NULL, SCENE_WIDTH, SCENE_HEIGHT,
                                 (uint64_t)index) == SMRF_OK);
    return &streets[index];
}

smrf_input_t scene_input(int index, int width, int height)
{
    smrf_input_t input = {.left = scene_street(index)->left, .right = scene_street(index)->right};
    input.left.width = input.right.width = width;
    input.left.height = input.right.height = height;
    return input;
}

smrf_result_t scene_infer(smrf_context_t *context, const smrf_input_t *input, smrf_params_t params)
{
    smrf_result_t result;
    smrf_error_t error;
    params.want =
        SMRF_WANT_DISPARITY | SMRF_WANT_CONFIDENCE | SMRF_WANT_SEGMENTS | SMRF_WANT_PLANES;
    CHECK_THAT(smrf_infer(&result, &error, context, input, &params) == SMRF_OK, "%s", error.detail);
    return result;
}

double scene_share_wrong(const smrf_result_t *result, int index)
{
    double wrong = 0, known = 0;
    for (int i = 0; i < result->width * result->height; i++) {
        const int x = i % result->width, y = i / result->width;
        const float truth = SMRF_ROW(scene_street(index)->disparity, y)[x];
        known += truth > 0;
        wrong += truth > 0 && fabsf(SMRF_ROW(result->disparity, y)[x] - truth) > 1;
    }
    return wrong / known;
}

static bool same_bytes(const void *a, const void *b, int count, size_t size)
{
    return memcmp(a, b, (size_t)count * size) == 0;
}

static void check_same_and_in_range(const smrf_result_t *a, const smrf_result_t *b)
{
    CHECK(a->segment_count == b->segment_count && a->edge_count == b->edge_count);
    CHECK(same_bytes(a->planes, b->planes, a->segment_count, sizeof *a->planes));
    CHECK(same_bytes(a->boundaries, b->boundaries, a->edge_count, 1));
    for (int i = 0; i < a->segment_count; i++)
        CHECK(isfinite(a->planes[i].a + a->planes[i].b + a->planes[i].c));
    for (int y = 0; y < a->height; y++) {
        const float *disparity = SMRF_ROW(a->disparity, y);
        CHECK(same_bytes(disparity, SMRF_ROW(b->disparity, y), a->width, sizeof(float)));
        CHECK(same_bytes(SMRF_ROW(a->confidence, y), SMRF_ROW(b->confidence, y), a->width, 1));
        CHECK(same_bytes(SMRF_ROW(a->segments, y), SMRF_ROW(b->segments, y), a->width, 2));
        for (int x = 0; x < a->width; x++)
            CHECK(disparity[x] >= SMRF_MIN_DISPARITY &&
                  disparity[x] <= (float)a->max_disparity + 2);
    }
}

void scene_check_sizes_and_tiers(smrf_params_t params)
{
    static const int sizes[][2] = {{151, 67}, {16, 16}, {17, SCENE_HEIGHT}, {SCENE_WIDTH, 17}};
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    const int tier_count = check_tiers(tiers);
    smrf_context_t *used = smrf_context_create(1, SMRF_ISA_BEST);
    for (int i = 0; i < SMRF_COUNT(sizes); i++) {
        const smrf_input_t input = scene_input(0, sizes[i][0], sizes[i][1]);
        const smrf_result_t expected = scene_infer(used, &input, params);
        for (int tier = 0; tier < tier_count; tier++) {
            smrf_context_t *fresh = smrf_context_create(2 + tier, tiers[tier]);
            const smrf_result_t got = scene_infer(fresh, &input, params);
            check_same_and_in_range(&got, &expected);
            smrf_context_destroy(fresh);
        }
    }
    smrf_context_destroy(used);
}
