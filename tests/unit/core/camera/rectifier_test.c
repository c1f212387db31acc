#include "core/camera/rectifier.h"

#include "core/base/numbers.h"
#include "core/base/random.h"
#include "tests/support/check.h"

#include <stdlib.h>

static const double turn[3] = {0.02, -0.03, 0.01}, translation[3] = {-0.3, 0.01, -0.02};

static smrf_rig_t make_rig(int width, int height)
{
    const smrf_lens_t lens = {
        SMRF_LENS_PINHOLE, 400,          390,
        width / 2.0,       height / 2.0, .distortion = {-0.3, 0.1, 0.002, -0.001, -0.01}};
    smrf_rig_t rig = {
        width, height, {lens, lens}, .camera = {350, 350, width / 2.0, height / 2.0, 0.3, 0}};
    double rotation[9];
    smrf_rotation_from_vector(rotation, turn);
    smrf_rig_align(&rig, rotation, translation);
    return rig;
}

/* Where a lens sees a point of its own frame. */
static smrf_point_t photograph(smrf_lens_t lens, const double p[3])
{
    smrf_rotation_from_vector(lens.rotation, (const double[3]){0});
    const smrf_optics_t optics = smrf_optics_make(&lens);
    return smrf_optics_project(&optics, (smrf_point_t){p[0] / p[2], p[1] / p[2]});
}

TEST(a_point_lands_on_one_row_at_its_true_distance)
{
    const smrf_rig_t rig = make_rig(320, 240);
    smrf_rectifier_t *rectifier = smrf_rectifier_acquire(NULL, &rig);
    const double baseline = hypot(translation[0], hypot(translation[1], translation[2]));
    double r[9];
    smrf_rotation_from_vector(r, turn);
    smrf_random_t random = {2};
    for (int i = 0; i < 20; i++) {
        const double p[3] = {2 * smrf_random_unit(&random) - 1, smrf_random_unit(&random) - 0.5,
                             3 + i};
        double q[3];
        for (ptrdiff_t k = 0; k < 3; k++)
            q[k] = r[3 * k] * p[0] + r[3 * k + 1] * p[1] + r[3 * k + 2] * p[2] + translation[k];
        const smrf_point_t left = smrf_rectifier_point(rectifier, 0, photograph(rig.lens[0], p));
        const smrf_point_t right = smrf_rectifier_point(rectifier, 1, photograph(rig.lens[1], q));
        CHECK_NEAR(left.y, right.y, 1e-4);
        const double ray = hypot(350, hypot(left.x - 160, left.y - 120));
        CHECK_NEAR(ray * baseline / (left.x - right.x), hypot(p[0], hypot(p[1], p[2])), 1e-3);
    }
    smrf_rectifier_release(rectifier);
}

TEST(a_lens_is_not_used_past_its_fold)
{
    const smrf_lens_t lens = {SMRF_LENS_PINHOLE,          100, 100, 0, 0, 0, {-0.3},
                              {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    const smrf_optics_t optics = smrf_optics_make(&lens);
    CHECK_NEAR(optics.max_radius, sqrt(1 / 0.9), 0.02);
    CHECK(isnan(smrf_optics_project(&optics, (smrf_point_t){1.5, 0}).x));
    CHECK(isnan(smrf_optics_unproject(&optics, (smrf_point_t){80, 0}).x));
    CHECK_NEAR(smrf_optics_unproject(&optics, (smrf_point_t){68.13, 0}).x, 0.9, 1e-6);
}

static double between(const float *nodes, int columns, int x, int y)
{
    const float *p = nodes + (ptrdiff_t)(y / SMRF_WARP_STEP) * columns + x / SMRF_WARP_STEP;
    const double a = x % SMRF_WARP_STEP / 8.0, b = y % SMRF_WARP_STEP / 8.0;
    return (1 - b) * (p[0] + a * (p[1] - p[0])) +
           b * (p[columns] + a * (p[columns + 1] - p[columns]));
}

/* -1 where rounding could put the place either side of the image's edge. */
static double sample(const smrf_image_t *image, const smrf_warp_t *warp, int x, int y, int channel)
{
    double u = between(warp->x, warp->columns, x, y), v = between(warp->y, warp->columns, x, y);
    const double inside =
        fmin(fmin(u, v) + 0.5, fmin(image->width - 0.5 - u, image->height - 0.5 - v));
    if (inside < 0.01)
        return inside > -0.01 ? -1 : 0;
    u = fmin(fmax(u, 0), image->width - 1.0001);
    v = fmin(fmax(v, 0), image->height - 1.0001);
    const int next = image->channels;
    const uint8_t *p = SMRF_ROW(*image, (int)v) + (ptrdiff_t)u * next + channel,
                  *q = p + image->stride;
    const double a = u - floor(u), b = v - floor(v);
    return (1 - b) * (p[0] + a * (p[next] - p[0])) + b * (q[0] + a * (q[next] - q[0]));
}

static void check_warp(const smrf_image_t *image, const smrf_warp_t *warp)
{
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    smrf_context_t *contexts[CHECK_MAX_TIERS];
    smrf_image_t out[CHECK_MAX_TIERS];
    const int count = check_tiers(tiers);
    for (int tier = 0; tier < count; tier++) {
        contexts[tier] = smrf_context_create(1 + tier, tiers[tier]);
        out[tier] = smrf_warp_image(&contexts[tier]->kept, contexts[tier], image, warp);
    }
    for (int y = 0; y < image->height; y++) {
        for (int i = 0; i < image->width * image->channels; i++) {
            const double truth = sample(image, warp, i / image->channels, y, i % image->channels);
            for (int tier = 0; tier < count; tier++) {
                CHECK_EQUAL(SMRF_ROW(out[tier], y)[i], SMRF_ROW(out[0], y)[i]);
                CHECK(truth < 0 || fabs(SMRF_ROW(out[tier], y)[i] - truth) < 2);
            }
        }
    }
    for (int tier = 0; tier < count; tier++)
        smrf_context_destroy(contexts[tier]);
}

/* The pixels come from malloc with nothing to spare, so a sanitizer sees any read past them. */
TEST(warping_is_bilinear_on_every_instruction_set)
{
    static const int sizes[][3] = {{16, 16, 3}, {64, 33, 3}, {257, 41, 1}, {531, 24, 3}};
    smrf_random_t random = {3};
    for (int i = 0; i < SMRF_COUNT(sizes); i++) {
        const int width = sizes[i][0], height = sizes[i][1], row = width * sizes[i][2];
        const smrf_image_t image = {malloc((size_t)row * (size_t)height), width, height,
                                    sizes[i][2], row};
        for (int p = 0; p < row * height; p++)
            image.data[p] = (uint8_t)smrf_random_below(&random, 256);
        const smrf_rig_t rig = make_rig(width, height);
        smrf_rectifier_t *rectifier = smrf_rectifier_acquire(NULL, &rig);
        check_warp(&image, &rectifier->to_raw[0]);
        check_warp(&image, &rectifier->to_raw[1]);
        smrf_rectifier_release(rectifier);
        free(image.data);
    }
}

TEST(the_cache_keeps_recent_rigs_and_outlives_none_in_use)
{
    smrf_rectifier_cache_t *cache = smrf_rectifier_cache_create();
    const smrf_rig_t busy = make_rig(16, 16), idle = make_rig(24, 16);
    smrf_rectifier_t *first = smrf_rectifier_acquire(cache, &busy);
    smrf_rectifier_t *old = smrf_rectifier_acquire(cache, &idle);
    for (int i = 1; i <= 100; i++) {
        smrf_rig_t other = busy;
        other.lens[1].distortion[13] = i * 1e-4;
        smrf_rectifier_t *made = smrf_rectifier_acquire(cache, &other);
        smrf_rectifier_t *again = smrf_rectifier_acquire(cache, &busy);
        CHECK(made != first && again == first);
        smrf_rectifier_release(made);
        smrf_rectifier_release(again);
    }
    CHECK_EQUAL(old->references, 1);
    smrf_rectifier_cache_destroy(cache);
    CHECK_EQUAL(first->rig.width + old->rig.width, 40);
    smrf_rectifier_release(first);
    smrf_rectifier_release(old);
}
