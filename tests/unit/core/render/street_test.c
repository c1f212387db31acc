#include "core/render/street.h"
#include "tests/support/check.h"

#include <string.h>

static smrf_street_t render(smrf_arena_t *arena, smrf_pool_t *pool, int width, int height, int seed)
{
    smrf_street_t street;
    smrf_error_t error;
    CHECK_EQUAL(smrf_render_street(&street, &error, arena, pool, width, height, seed), SMRF_OK);
    return street;
}

/* The mean difference in green between left pixels and the right image at their disparity. */
static double warp_error(const smrf_street_t *street, float bias, uint8_t occluded)
{
    double sum = 0, count = 0;
    for (int y = 0; y < street->left.height; y++)
        for (int x = 0; x < street->left.width; x++) {
            const float at = (float)x - SMRF_ROW(street->disparity, y)[x] - bias;
            if (at < 0 || at >= (float)street->left.width - 1 ||
                SMRF_ROW(street->occluded, y)[x] != occluded)
                continue;
            const uint8_t *right = SMRF_ROW(street->right, y) + (ptrdiff_t)at * 3 + 1;
            const double warped = right[0] + (right[3] - right[0]) * (double)(at - floorf(at));
            sum += fabs(warped - SMRF_ROW(street->left, y)[3 * x + 1]);
            count++;
        }
    return sum / count;
}

TEST(disparity_and_occlusion_explain_the_right_image)
{
    smrf_arena_t arena = {0};
    const smrf_street_t street = render(&arena, NULL, 320, 96, 1);
    const double exact = warp_error(&street, 0, 0);
    CHECK_THAT(exact < 5, "%g", exact);
    CHECK(warp_error(&street, 0.25f, 0) > exact && warp_error(&street, -0.25f, 0) > exact);
    CHECK(warp_error(&street, 0, 255) > 4 * exact);
    smrf_arena_release(&arena);
}

TEST(the_road_lies_where_the_camera_says_and_every_class_shows)
{
    for (int seed = 0; seed < 3; seed++) {
        smrf_arena_t arena = {0};
        const smrf_street_t street = render(&arena, NULL, 160, 50 + 60 * seed, seed);
        const int bottom = street.left.height - 1;
        CHECK_NEAR(SMRF_ROW(street.disparity, bottom)[80],
                   street.camera.baseline_m * (bottom - street.camera.cy) / 1.65, 1e-3);
        unsigned classes = 0;
        for (int y = 0; y <= bottom; y++)
            for (int x = 0; x < 160; x++) {
                const uint8_t label = SMRF_ROW(street.labels, y)[x];
                const float disparity = SMRF_ROW(street.disparity, y)[x];
                classes |= 1u << label;
                CHECK((disparity == 0) == (label == SMRF_STREET_SKY) && disparity < 160 / 6.0);
            }
        CHECK_EQUAL(classes, (1 << SMRF_STREET_CLASSES) - 1);
        smrf_arena_release(&arena);
    }
}

TEST(the_seed_alone_decides_the_picture)
{
    smrf_arena_t arena = {0};
    smrf_pool_t *pool = smrf_pool_create(3);
    const uint8_t *first = render(&arena, NULL, 64, 40, 5).right.data;
    const size_t bytes = (size_t)64 * 40 * 3;
    CHECK(memcmp(first, render(&arena, pool, 64, 40, 5).right.data, bytes) == 0);
    CHECK(memcmp(first, render(&arena, pool, 64, 40, 6).right.data, bytes) != 0);
    smrf_pool_destroy(pool);
    smrf_arena_release(&arena);
}

TEST(a_size_out_of_range_is_refused)
{
    smrf_arena_t arena = {0};
    smrf_street_t street;
    smrf_error_t error;
    CHECK_EQUAL(smrf_render_street(&street, &error, &arena, NULL, 9000, 40, 0), SMRF_MALFORMED);
    CHECK(strstr(error.detail, "9000x40"));
}

static smrf_street_t render_varied(smrf_arena_t *arena, smrf_pool_t *pool, int width, int height,
                                   int seed)
{
    smrf_street_t street;
    smrf_error_t error;
    CHECK_EQUAL(smrf_render_varied(&street, &error, arena, pool, width, height, seed), SMRF_OK);
    return street;
}

TEST(a_varied_streets_disparity_explains_its_right_image)
{
    double exact = 0, beside[2] = {0};
    for (int seed = 0; seed < 3; seed++) {
        smrf_arena_t arena = {0};
        const smrf_street_t street = render_varied(&arena, NULL, 240, 72, seed);
        exact += warp_error(&street, 0, 0);
        for (int side = 0; side < 2; side++)
            beside[side] += warp_error(&street, side ? 0.4f : -0.4f, 0);
        smrf_arena_release(&arena);
    }
    CHECK_THAT(exact < 0.9 * fmin(beside[0], beside[1]), "%g, %g, %g", exact, beside[0], beside[1]);
}

TEST(varied_streets_show_all_19_classes_and_count_people_and_vehicles)
{
    static const int ids[] = {7,  8,  11, 12, 13, 17, 19, 20, 21, 22,
                              23, 24, 25, 26, 27, 28, 31, 32, 33};
    bool seen[256] = {0};
    for (int seed = 0; seed < 48; seed++) {
        smrf_arena_t arena = {0};
        const smrf_street_t street = render_varied(&arena, NULL, 96, 32, seed);
        for (int y = 0; y < 32; y++)
            for (int x = 0; x < 96; x++) {
                const int id = SMRF_ROW(street.instances, y)[x] >> 8;
                seen[id] = true;
                CHECK((id >= 24) == ((SMRF_ROW(street.instances, y)[x] & 255) > 0));
                CHECK(id != 23 || SMRF_ROW(street.disparity, y)[x] == 0);
            }
        smrf_arena_release(&arena);
    }
    for (size_t i = 0; i < sizeof ids / sizeof ids[0]; i++)
        CHECK_THAT(seen[ids[i]], "no pixel has id %d", ids[i]);
}

TEST(the_seed_alone_decides_a_varied_street)
{
    smrf_arena_t arena = {0};
    smrf_pool_t *pool = smrf_pool_create(3);
    const uint8_t *first = render_varied(&arena, NULL, 64, 40, 5).right.data;
    const size_t bytes = (size_t)64 * 40 * 3;
    CHECK(memcmp(first, render_varied(&arena, pool, 64, 40, 5).right.data, bytes) == 0);
    CHECK(memcmp(first, render_varied(&arena, pool, 64, 40, 6).right.data, bytes) != 0);
    smrf_pool_destroy(pool);
    smrf_arena_release(&arena);
}
