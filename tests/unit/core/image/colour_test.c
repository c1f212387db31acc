#include "core/frame/stages.h"
#include "tests/support/check.h"

TEST(colours_have_their_published_luv_values)
{
    static const struct {
        uint8_t rgb[3], grey;
        double luv[3];
    } colours[] = {
        {{0, 0, 0}, 0, {0, 0, 0}},
        {{255, 255, 255}, 255, {100, 0, 0}},
        {{128, 128, 128}, 128, {53.585, 0, 0}},
        {{10, 10, 10}, 10, {2.742, 0, 0}},
        {{0, 255, 0}, 149, {87.735, -83.078, 107.399}},
        {{255, 255, 0}, 226, {97.139, 7.706, 106.787}},
        {{0, 0, 128}, 15, {12.972, -3.777, -52.351}},
    };
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int tier = 0, count = check_tiers(tiers); tier < count; tier++)
        for (size_t i = 0; i < sizeof colours / sizeof colours[0]; i++) {
            enum {
                WIDTH = 301
            };
            uint8_t row[3 * WIDTH];
            for (int x = 0; x < 3 * WIDTH; x++)
                row[x] = colours[i].rgb[x % 3];
            const smrf_image_t image = {row, WIDTH, 3, 3, 0};
            smrf_frame_t frame = {.context = smrf_context_create(1, tiers[tier]),
                                  .width = WIDTH,
                                  .height = 3,
                                  .left = image,
                                  .right = image};
            CHECK(smrf_make_grey(&frame) == SMRF_OK && smrf_make_luv(&frame) == SMRF_OK);
            CHECK_EQUAL(SMRF_ROW(frame.grey[1], 2)[WIDTH - 1], colours[i].grey);
            for (int x = 0; x < frame.luv->width; x++) {
                CHECK_NEAR(SMRF_ROW(frame.luv[0], 1)[x], 2.55 * colours[i].luv[0], 0.6);
                CHECK_NEAR(SMRF_ROW(frame.luv[1], 1)[x], 128 + colours[i].luv[1], 0.6);
                CHECK_NEAR(SMRF_ROW(frame.luv[2], 1)[x], 128 + colours[i].luv[2], 0.6);
            }
            smrf_context_destroy(frame.context);
        }
}
