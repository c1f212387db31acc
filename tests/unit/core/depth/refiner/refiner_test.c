/* The built-in nets, on rendered scenes with exact truth. */
#include "core/depth/refiner/refiner.h"
#include "core/model/model.h"
#include "core/render/collage.h"
#include "core/render/photos.h"
#include "tests/support/check.h"
#include "tests/unit/core/depth/pcbp/scenes.h"

#include <string.h>

enum {
    WIDTH = 512,
    HEIGHT = 192,
    FIRST_SEED = 1000,
    ROOMS = 8,
    ROOM_WIDTH = 416,
    ROOM_HEIGHT = 288,
};

static smrf_arena_t arena;

static const smrf_street_t *wide_street(void)
{
    static smrf_street_t street;
    smrf_error_t error;
    CHECK(street.left.data ||
          smrf_render_street(&street, &error, &arena, NULL, WIDTH, HEIGHT, 77) == SMRF_OK);
    return &street;
}

static const smrf_collage_t *room(int index, smrf_context_t *context)
{
    static smrf_collage_t made[ROOMS];
    if (made[index].truth.data)
        return &made[index];
    smrf_random_t random = {FIRST_SEED + (uint64_t)index};
    const smrf_image_t photo = smrf_dead_leaves(&arena, &random);
    const smrf_collage_plan_t plan = {&photo, 1, ROOM_WIDTH, ROOM_HEIGHT};
    CHECK(photo.data && smrf_render_room(&made[index], &arena, context->pool, &random, &plan));
    return &made[index];
}

/* Shares of the rooms' pixels that the right camera has in view. */
typedef struct {
    double wrong, planes_wrong, expected_wrong;
    double trusted, trusted_wrong; /* with a confidence of 0.9 */
} score_t;

static score_t score(smrf_stereo_t stereo, const smrf_model_t *model)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    score_t sums = {0};
    double count = 0;
    for (int i = 0; i < ROOMS; i++) {
        const smrf_collage_t *scene = room(i, context);
        const smrf_input_t input = {.left = scene->views[0], .right = scene->views[1]};
        const smrf_result_t result = scene_infer(
            context, &input,
            (smrf_params_t){.stereo = stereo, .model = model, .has_min_disparity = true});
        for (int y = 0; y < ROOM_HEIGHT; y++)
            for (int x = 0; x < ROOM_WIDTH; x++) {
                const float truth = SMRF_ROW(scene->truth, y)[x], most = smrf_tolerance_px(truth);
                if (truth <= 0 || truth > (float)x)
                    continue;
                const smrf_plane_t *plane = &result.planes[SMRF_ROW(result.segments, y)[x]];
                const bool wrong = fabsf(SMRF_ROW(result.disparity, y)[x] - truth) > most;
                const double confidence = SMRF_ROW(result.confidence, y)[x] / 255.0;
                count++;
                sums.wrong += wrong;
                sums.planes_wrong += fabsf(smrf_plane_at(plane, (float)x, (float)y) - truth) > most;
                sums.expected_wrong += 1 - confidence;
                sums.trusted += confidence >= 0.9;
                sums.trusted_wrong += confidence >= 0.9 && wrong;
            }
    }
    smrf_context_destroy(context);
    return (score_t){sums.wrong / count, sums.planes_wrong / count, sums.expected_wrong / count,
                     sums.trusted / count, sums.trusted_wrong / sums.trusted};
}

static score_t built_in_score(smrf_stereo_t stereo)
{
    static score_t scores[SMRF_STEREO_BEST + 1];
    if (scores[stereo].wrong == 0)
        scores[stereo] = score(stereo, NULL);
    return scores[stereo];
}

TEST(fast_mends_the_planes_and_best_mends_fast)
{
    const score_t fast = built_in_score(SMRF_STEREO_FAST), best = built_in_score(SMRF_STEREO_BEST);
    CHECK_THAT(fast.wrong < 0.9 * fast.planes_wrong && best.wrong < 0.95 * fast.wrong,
               "planes %g, fast %g, best %g", fast.planes_wrong, fast.wrong, best.wrong);
}

TEST(the_edge_net_mends_pixels)
{
    smrf_model_t model = {0}; /* for both, since the segments depend on the model */
    memcpy(model.depth_nets, smrf_refiner_nets(NULL), sizeof model.depth_nets);
    const double after = score(SMRF_STEREO_BEST, &model).wrong;
    model.depth_nets[SMRF_EDGE_NET] = smrf_refiner_net_create(SMRF_EDGE_NET);
    const double before = score(SMRF_STEREO_BEST, &model).wrong;
    CHECK_THAT(after < before - 0.001, "%g with it, %g without", after, before);
    smrf_nn_destroy(model.depth_nets[SMRF_EDGE_NET]);
}

/* It errs on the side of doubt, on blank walls and repeating patterns. */
TEST(every_method_s_confidence_is_a_probability)
{
    for (smrf_stereo_t stereo = 0; stereo <= SMRF_STEREO_BEST; stereo++) {
        const score_t s = built_in_score(stereo);
        CHECK_THAT(s.wrong > 0.3 * s.expected_wrong && s.wrong < 1.5 * s.expected_wrong &&
                       s.trusted > 0.3 && s.trusted_wrong < 0.1,
                   "method %d: %g wrong, %g expected; %g of %g trusted are wrong", stereo, s.wrong,
                   s.expected_wrong, s.trusted_wrong, s.trusted);
    }
}

TEST(sky_is_far_and_not_trusted)
{
    const smrf_street_t *street = wide_street();
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_input_t input = {street->left, street->right, .camera = street->camera};
    const smrf_result_t result = scene_infer(context, &input, (smrf_params_t){0});
    double sky = 0, far = 0, trusted = 0;
    for (int y = 0; y + 4 < HEIGHT; y++)
        for (int x = 4; x + 4 < WIDTH; x++) {
            const uint8_t *label = SMRF_ROW(street->labels, y) + x;
            if (label[0] != SMRF_STREET_SKY || label[-4] != *label || label[4] != *label ||
                label[4 * street->labels.stride] != *label)
                continue;
            sky++;
            far += SMRF_ROW(result.disparity, y)[x] < 0.5f;
            trusted += SMRF_ROW(result.confidence, y)[x] > 128;
        }
    CHECK_THAT(sky > 1000 && far > 0.7 * sky && trusted < 0.03 * sky, "%g far, %g trusted of %g",
               far, trusted, sky);
    smrf_context_destroy(context);
}

/* A light wall at 30 px with nothing on it but noise, a strip of floor, and a poster. */
TEST(a_blank_wall_is_flat_and_is_not_sky)
{
    static uint8_t pixels[2][HEIGHT][WIDTH];
    smrf_random_t noise = {1};
    smrf_input_t input = {.camera = {600, 600, WIDTH / 2.0, HEIGHT / 2.0, 0.1, 0}};
    for (int side = 0; side < 2; side++) {
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++) {
                const int floor = smrf_max(y - (HEIGHT - 24), 0), at = x + side * (30 + floor / 4);
                const bool poster = at > 230 && at < 290 && y > 40 && y < 110;
                smrf_random_t spot = {(uint64_t)(y / 2 * 4096 + at / 2)};
                const int level =
                    floor || poster ? 40 + smrf_random_below(&spot, 120) : 215 - y / 8;
                pixels[side][y][x] = (uint8_t)((float)level + 1.5f * smrf_random_normal(&noise));
            }
        *(side ? &input.right : &input.left) =
            (smrf_image_t){pixels[side][0], WIDTH, HEIGHT, 1, WIDTH};
    }
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    for (int best = 0; best < 2; best++) {
        const smrf_params_t params = {.stereo = best ? SMRF_STEREO_BEST : SMRF_STEREO_FAST};
        const smrf_result_t result = scene_infer(context, &input, params);
        double flat = 0;
        for (int y = 0; y < HEIGHT - 24; y++)
            for (int x = 0; x < WIDTH; x++)
                flat +=
                    (fabsf(SMRF_ROW(result.disparity, y)[x] - 30) < 4) / (WIDTH * (HEIGHT - 24.0));
        CHECK_THAT(flat > 0.85, "best %d: %g", best, flat);
    }
    smrf_context_destroy(context);
}

TEST(refining_is_alike_for_sizes_tiers_and_threads)
{
    scene_check_sizes_and_tiers((smrf_params_t){.stereo = SMRF_STEREO_FAST});
    scene_check_sizes_and_tiers((smrf_params_t){.stereo = SMRF_STEREO_BEST});
}

TEST(a_net_fits_only_its_own_place)
{
    const smrf_nn_t *const *nets = smrf_refiner_nets(NULL);
    for (smrf_refiner_net_t i = 0; i < SMRF_REFINER_NETS; i++)
        for (smrf_refiner_net_t place = 0; place < SMRF_REFINER_NETS; place++)
            CHECK(smrf_refiner_net_fits(nets[i], place) ==
                  (i == place || (smrf_is_surface_net(i) && smrf_is_surface_net(place))));
}
