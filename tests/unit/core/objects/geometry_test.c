/* Boxes and free space, on exact disparities of solids that a pitched camera sees. */
#include "core/base/random.h"
#include "core/frame/stages.h"
#include "core/objects/describe.h"
#include "core/objects/footprint.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

#define WIDTH 800
#define HEIGHT 260
#define CAMERA_HEIGHT_M 1.5
#define PITCH 0.04 /* downwards */
#define HILL_FROM_M 20.0

static const smrf_camera_t camera = {500, 500, 410, 120, 0.5, 3};

/* In the ground's axes. */
typedef struct {
    double right, ahead, length, width, bottom, top, heading;
} solid_t;

/* How far along the ray (right, up, ahead) it enters the solid; infinite where it does not. */
static double entry(const solid_t *solid, const double ray[3])
{
    const double s = sin(solid->heading), c = cos(solid->heading);
    const double from[3] = {-solid->right * s - solid->ahead * c,
                            solid->ahead * s - solid->right * c,
                            CAMERA_HEIGHT_M - (solid->top + solid->bottom) / 2};
    const double step[3] = {ray[0] * s + ray[2] * c, ray[0] * c - ray[2] * s, ray[1]};
    const double half[3] = {solid->length / 2, solid->width / 2, (solid->top - solid->bottom) / 2};
    double in = 0, out = INFINITY;
    for (int k = 0; k < 3; k++) {
        const double a = (-half[k] - from[k]) / step[k], b = (half[k] - from[k]) / step[k];
        in = fmax(in, fmin(a, b));
        out = fmin(out, fmax(a, b));
    }
    return in < out ? in : INFINITY;
}

/* The ground climbs at this slope from HILL_FROM_M on. */
static smrf_result_t trace(smrf_arena_t *arena, const solid_t *solids, int count, double slope)
{
    smrf_result_t result = {
        .width = WIDTH,
        .height = HEIGHT,
        .camera = camera,
        .disparity = smrf_arena_map_f32(arena, WIDTH, HEIGHT),
        .instances = smrf_arena_map_u16(arena, WIDTH, HEIGHT),
        .objects = SMRF_ZERO(arena, smrf_object_t, count),
        .object_count = count,
        .ground = {{0, (float)-cos(PITCH), (float)-sin(PITCH)}, CAMERA_HEIGHT_M, true},
    };
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const double down = (y - camera.cy) / camera.fy;
            const double ray[3] = {(x - camera.cx) / camera.fx, -down * cos(PITCH) - sin(PITCH),
                                   cos(PITCH) - down * sin(PITCH)};
            double depth = ray[1] < 0 ? -CAMERA_HEIGHT_M / ray[1] : INFINITY;
            if (slope * ray[2] > ray[1])
                depth = fmin(depth,
                             (CAMERA_HEIGHT_M + slope * HILL_FROM_M) / (slope * ray[2] - ray[1]));
            SMRF_ROW(result.instances, y)[x] = 0;
            for (int i = 0; i < count; i++)
                if (entry(&solids[i], ray) < depth) {
                    depth = entry(&solids[i], ray);
                    SMRF_ROW(result.instances, y)[x] = (uint16_t)(i + 1);
                }
            SMRF_ROW(result.disparity, y)
            [x] = (float)(camera.fx * camera.baseline_m / depth - camera.doffs);
        }
    return result;
}

static smrf_object_t describe(solid_t solid, const char *class_name)
{
    static smrf_model_t model;
    memcpy(model.class_names[0], class_name, strlen(class_name) + 1);
    smrf_arena_t arena = {0};
    smrf_result_t result = trace(&arena, &solid, 1, 0);
    smrf_objects_describe(&result, &model, NULL);
    CHECK_EQUAL(result.object_count, 1);
    const smrf_object_t object = result.objects[0];
    smrf_arena_release(&arena);
    return object;
}

static void check_box(solid_t solid, const char *class_name, double tolerance_m)
{
    const smrf_object_t object = describe(solid, class_name);
    const float *at = object.position_m;
    CHECK_NEAR(at[0], solid.right, tolerance_m);
    CHECK_NEAR(at[2] * cos(PITCH) - at[1] * sin(PITCH), solid.ahead, tolerance_m);
    CHECK_NEAR(at[1] * cos(PITCH) + at[2] * sin(PITCH), CAMERA_HEIGHT_M, 0.02);
    CHECK_NEAR(object.size_m[0], solid.length, 2 * tolerance_m);
    CHECK_NEAR(object.size_m[1], solid.width, 2 * tolerance_m);
    CHECK_NEAR(object.size_m[2], solid.top, 0.15);
    CHECK_NEAR(remainder(object.heading_rad - solid.heading, M_PI), 0, 0.1);
}

TEST(a_vehicle_gets_its_place_size_and_heading)
{
    for (int step = -3; step <= 3; step++) {
        const double heading = 0.5 * step;
        check_box((solid_t){-4, 12, 4.2, 1.7, 0, 1.45, heading}, "car", 0.3);
        check_box((solid_t){4.5, 16, 8, 2.4, 0, 3, heading + 0.05}, "truck", 0.8);
    }
}

TEST(only_a_vehicle_is_completed_behind_what_is_seen)
{
    const solid_t ahead = {0, 12, 4, 1.7, 0, 1.6, 0};
    check_box(ahead, "vehicle", 0.15);
    const smrf_object_t crate = describe(ahead, "crate");
    CHECK_NEAR(crate.size_m[0], 1.7, 0.1);
    CHECK_NEAR(crate.position_m[2], 10.2, 0.2);
    CHECK_NEAR(crate.distance_m, 10, 0.05);
}

static smrf_free_space_t free_space(smrf_context_t *context, const solid_t *solids, int count,
                                    double slope)
{
    smrf_result_t result = trace(&context->kept, solids, count, slope);
    smrf_frame_t frame = {context,           &(smrf_input_t){.layout = SMRF_LAYOUT_BESIDE},
                          .result = &result, .width = WIDTH,
                          .height = HEIGHT,  .camera = camera};
    frame.segments.cells =
        smrf_arena_map_u16(&context->kept, WIDTH / SMRF_CELL, HEIGHT / SMRF_CELL);
    CHECK(smrf_find_free_space(&frame) == SMRF_OK);
    return result.free_space;
}

static smrf_direction_t towards(const smrf_free_space_t *space, int bearing_deg)
{
    const smrf_direction_t found =
        space->directions[bearing_deg - (int)space->directions->bearing_deg];
    CHECK_EQUAL(found.bearing_deg, bearing_deg);
    return found;
}

static int cell_at(const smrf_free_space_t *space, double right, double ahead)
{
    return SMRF_ROW(
        space->grid,
        (int)(space->grid.height -
              ahead / space->cell_m))[(int)(space->grid.width / 2.0 + right / space->cell_m)];
}

TEST(obstacles_are_what_cannot_be_driven_over_or_under)
{
    static const solid_t solids[] = {
        {5, 10.6, 1, 2, 0, 0.5, 0},    /* a low wall */
        {-3, 8.24, 0.1, 0.1, 0, 3, 0}, /* a pole at -20 degrees */
        {0, 7, 1, 2, 0, 0.15, 0},      /* a kerb */
        {0, 12, 1, 4, 2.6, 3.5, 0},    /* a bridge */
        {-6, 10.4, 0.1, 2, 1, 1.4, 0}, /* a barrier's arm at -30 degrees */
        {-9, 15.6, 0.1, 4, 0, 2, 0},   /* and a wall that is seen under it */
    };
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    smrf_direction_t first[180];
    for (int t = 0, count = check_tiers(tiers); t < count; t++) {
        smrf_context_t *context = smrf_context_create(1, tiers[t]);
        const smrf_free_space_t space = free_space(context, solids, SMRF_COUNT(solids), 0);
        CHECK_NEAR(towards(&space, 26).obstacle_m, 10.1 / cos(26 * M_PI / 180), 0.1);
        CHECK_NEAR(towards(&space, -20).obstacle_m, hypot(3, 8.24), 0.1);
        CHECK_NEAR(towards(&space, -30).obstacle_m, 11.95, 0.1);
        CHECK_EQUAL(towards(&space, 0).obstacle_m, 0);
        CHECK(towards(&space, 0).free_m > 45);
        CHECK_EQUAL(cell_at(&space, 5.1, 10.1), SMRF_GRID_OCCUPIED);
        CHECK_EQUAL(cell_at(&space, 4.1, 8.1), SMRF_GRID_FREE);
        CHECK_EQUAL(cell_at(&space, 7.1, 14.1), SMRF_GRID_UNKNOWN); /* behind the wall */
        CHECK_EQUAL(cell_at(&space, -7.1, 25.1), SMRF_GRID_FREE);
        CHECK_EQUAL(cell_at(&space, 0.1, 2.1), SMRF_GRID_UNKNOWN);  /* under the view */
        CHECK_EQUAL(cell_at(&space, 15.1, 8.1), SMRF_GRID_UNKNOWN); /* beside it */
        const size_t bytes = (size_t)space.direction_count * sizeof *first;
        if (t == 0)
            memcpy(first, space.directions, bytes);
        CHECK(memcmp(first, space.directions, bytes) == 0);
        smrf_context_destroy(context);
    }
}

TEST(a_hill_is_no_obstacle_but_what_stands_on_it_is)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_free_space_t space =
        free_space(context, &(solid_t){0, 27, 4, 2, 0, 2.2, 0}, 1, 0.08);
    for (int bearing = -35; bearing <= 35; bearing += 5)
        CHECK_NEAR(towards(&space, bearing).obstacle_m, bearing ? 0 : 25, 0.2);
    smrf_context_destroy(context);
}

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

TEST(the_middle_is_that_of_the_sorted_values)
{
    smrf_random_t random = {1};
    for (int count = 1; count < 200; count++) {
        float values[200], sorted[200];
        for (int i = 0; i < count; i++)
            values[i] = sorted[i] = (float)smrf_random_below(&random, count % 3 ? 1000 : 3);
        qsort(sorted, (size_t)count, sizeof *sorted, by_value);
        CHECK_EQUAL(smrf_middle(values, count), sorted[count / 2]);
    }
}
