#include "core/base/random.h"
#include "core/label/surface/ground.h"
#include "tests/support/check.h"

TEST(planes_become_metres_from_the_principal_point)
{
    /* A road 1.5 m down, d = B fx (y - cy) / (1.5 fy) - doffs; a wall at 10 m; and the sky. */
    smrf_segment_t items[] = {
        {.cells = {.x = 400, .y = 250}}, {.cells = {.x = 300, .y = 100}}, {.cells = {.x = 0}}};
    smrf_plane_t planes[] = {{0, 0.25f, 37.5f - 2, 400, 250}, {0, 0, 30 - 2, 0, 0}, {.c = -2}};
    const smrf_frame_t frame = {
        .camera = {.fx = 600, .fy = 800, .cx = 300, .cy = 100, .baseline_m = 0.5, .doffs = 2},
        .segments = {.count = 3, .items = items},
        .planes = planes,
    };
    smrf_arena_t arena = {0};
    const smrf_surface_t *surfaces = smrf_surfaces_make(&arena, &frame);
    CHECK_NEAR(surfaces[0].centre.of[0], 8.0 / 6, 1e-5);
    CHECK_NEAR(surfaces[0].centre.of[1], 1.5, 1e-5);
    CHECK_NEAR(surfaces[0].centre.of[2], 8, 1e-5);
    CHECK_NEAR(surfaces[0].normal.of[1], 1, 1e-5);
    CHECK_NEAR(surfaces[1].normal.of[2], 1, 1e-5);
    CHECK_NEAR(smrf_surface_distance(&surfaces[0], &surfaces[1]), (1.5 + 2) / 2, 1e-5);
    CHECK_EQUAL(surfaces[2].centre.of[2], SMRF_MAX_DEPTH_M);
    smrf_arena_release(&arena);
}

TEST(the_ground_is_found_under_roofs_and_walls)
{
    enum {
        COUNT = 900
    };
    static smrf_surface_t surfaces[COUNT];
    const smrf_ground_t truth = {.roll = 0.03f, .pitch = -0.04f, .drop_m = 2.6f};
    smrf_random_t random = {1};
    for (int i = 0; i < COUNT; i++) {
        smrf_vec3_t point = {
            {10 * smrf_random_unit(&random) - 5, 0, 4 + 20 * smrf_random_unit(&random)}};
        const bool roof = i % 3 == 1, wall = i % 3 == 2;
        point.of[1] = smrf_ground_height_m(&truth, point) + 0.02f * smrf_random_normal(&random) -
                      (roof   ? 1.4f
                       : wall ? 3 * smrf_random_unit(&random)
                              : 0);
        surfaces[i] = (smrf_surface_t){point, {{(float)wall, (float)!wall, 0}}};
    }
    const smrf_ground_t found = smrf_ground_fit(surfaces, COUNT);
    CHECK_NEAR(found.roll, truth.roll, 0.003);
    CHECK_NEAR(found.pitch, truth.pitch, 0.003);
    CHECK_NEAR(found.drop_m, truth.drop_m, 0.03);
    CHECK_EQUAL(smrf_ground_fit(surfaces, 3).drop_m, 1.5);
}
