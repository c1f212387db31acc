/* Yu et al.'s front end: mean shift, optical flow and the MRF over layers. */
#include "core/base/random.h"
#include "tests/support/check.h"
#include "tests/unit/core/depth/pcbp/scenes.h"

#include <string.h>

static const smrf_params_t LAYERED = {.stereo = SMRF_STEREO_LAYERED};

TEST(a_rendered_street_comes_out_right_and_in_few_layers)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_input_t input = scene_input(0, SCENE_WIDTH, SCENE_HEIGHT);
    const smrf_result_t result = scene_infer(context, &input, LAYERED);
    CHECK_NEAR(scene_share_wrong(&result, 0), 0, 0.08);
    int layers = 0;
    for (int i = 0; i < result.segment_count; i++) {
        int j = 0;
        while (result.planes[j].a != result.planes[i].a || result.planes[j].b != result.planes[i].b)
            j++;
        layers += j == i;
    }
    CHECK_THAT(layers < result.segment_count / 2, "%d of %d", layers, result.segment_count);
    smrf_context_destroy(context);
}

static uint8_t waves(double x, double y)
{
    return (uint8_t)(128 + 45 * sin(0.37 * x + 0.2 * y) + 35 * sin(0.61 * x - 0.45 * y) +
                     30 * sin(0.113 * x + 0.71 * y));
}

/* The search tries whole disparities and no slope along x, so the rest is optical flow's doing. */
TEST(flow_finds_a_slanted_plane_to_a_fraction_of_a_pixel)
{
    enum {
        WIDTH = 120,
        HEIGHT = 48
    };
    static uint8_t left[HEIGHT][WIDTH], right[HEIGHT][WIDTH];
    const double a = 0.04, b = 0.07, c = 5.3;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            left[y][x] = waves(x - (a * x + b * y + c), y);
            right[y][x] = waves(x, y);
        }
    const smrf_input_t input = {.left = {left[0], WIDTH, HEIGHT, 1, WIDTH},
                                .right = {right[0], WIDTH, HEIGHT, 1, WIDTH}};
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_result_t result = scene_infer(context, &input, LAYERED);
    for (int y = 2; y < HEIGHT - 2; y++)
        for (int x = 16; x < WIDTH - 2; x++)
            CHECK_NEAR(SMRF_ROW(result.disparity, y)[x], a * x + b * y + c, 0.3);
    smrf_context_destroy(context);
}

TEST(sizes_tiers_and_threads)
{
    scene_check_sizes_and_tiers(LAYERED);
    scene_check_sizes_and_tiers((smrf_params_t){.segmenter = SMRF_SEGMENTER_MEANSHIFT});
}

TEST(mean_shift_follows_noisy_colours_and_leaves_no_speck)
{
    enum {
        SIDE = 64
    };
    static const uint8_t colours[3][3] = {{200, 60, 60}, {60, 130, 60}, {120, 120, 220}};
    static uint8_t pixels[SIDE][SIDE][3], regions[SIDE][SIDE];
    smrf_random_t random = {5};
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            const int u = x / 2 - 16, v = y / 2 - 14;
            regions[y][x] = (uint8_t)(u * u + v * v < 80 ? 2 : u > v);
            for (int k = 0; k < 3; k++)
                pixels[y][x][k] =
                    (uint8_t)(colours[regions[y][x]][k] + smrf_random_below(&random, 9));
        }
    memset(pixels[60][4], 255, 3);
    const smrf_image_t image = {pixels[0][0], SIDE, SIDE, 3, (ptrdiff_t)3 * SIDE};
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_result_t result =
        scene_infer(context, &(smrf_input_t){.left = image, .right = image},
                    (smrf_params_t){.segmenter = SMRF_SEGMENTER_MEANSHIFT});
    const smrf_segments_t *segments = &result.frame->segments;
    CHECK_THAT(segments->count >= 3 && segments->count <= 12, "%d segments", segments->count);
    int seen[12] = {0};
    for (int y = 0; y < SIDE; y += 2)
        for (int x = 0; x < SIDE; x += 2)
            seen[SMRF_ROW(segments->cells, y / 2)[x / 2]] |= 1 << regions[y][x];
    for (int i = 0; i < segments->count; i++)
        CHECK((seen[i] & (seen[i] - 1)) == 0 && segments->items[i].cells.count >= 10);
    smrf_context_destroy(context);
}
