#include "core/base/arena.h"
#include "core/base/numbers.h"
#include "core/base/random.h"
#include "proto/calib/calibration.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 60,
    HEIGHT = 40
};

static smrf_calibration_t through_storage(const smrf_image_t *image)
{
    smrf_calibration_t calibration = {0};
    smrf_error_t error;
    CHECK(smrf_calibration_set_mask(&calibration, &error, image) == SMRF_OK);
    char *text = smrf_calibration_store(&calibration);
    smrf_calibration_release(&calibration);
    smrf_calib_source_t source = smrf_calib_source_default();
    source.files[source.file_count++] = (smrf_calib_file_t){text, strlen(text)};
    CHECK(smrf_calibration_read(&calibration, &error, &source) == SMRF_OK);
    free(text);
    return calibration;
}

TEST(a_stored_mask_gives_the_nearest_pixel_at_any_scale)
{
    static const int sizes[][2] = {{WIDTH, HEIGHT}, {30, 20}, {99, 66}, {59, 40}, {180, 120}};
    uint8_t pixels[HEIGHT][WIDTH];
    smrf_random_t random = {4};
    for (int i = 0, value = 1; i < WIDTH * HEIGHT; i++) {
        value ^= smrf_random_below(&random, i < 600 ? 2 : 90) == 0;
        pixels[i / WIDTH][i % WIDTH] = (uint8_t)value;
    }
    smrf_calibration_t calibration =
        through_storage(&(smrf_image_t){pixels[0], WIDTH, HEIGHT, 1, WIDTH});
    for (int i = 0; i < SMRF_COUNT(sizes); i++) {
        const int width = sizes[i][0], height = sizes[i][1];
        smrf_fitted_camera_t fitted;
        smrf_error_t error;
        CHECK(smrf_calibration_fit(&fitted, &error, &calibration, width, height, NULL) == SMRF_OK);
        for (int y = 0; y < height; y++) {
            const uint8_t *row = pixels[(2 * y + 1) * HEIGHT / (2 * height)];
            for (int x = 0; x < width; x++) {
                const uint8_t due = row[(2 * x + 1) * WIDTH / (2 * width)];
                CHECK_EQUAL(SMRF_ROW(fitted.mask, y)[x], due);
            }
        }
        smrf_fitted_camera_release(&fitted);
    }
    smrf_calibration_release(&calibration);
}

TEST(a_painted_colour_counts_and_faint_noise_does_not)
{
    uint8_t pixels[] = {0, 0, 0, 9, 4, 7, 128, 0, 0, 0, 0, 120};
    smrf_calibration_t calibration = through_storage(&(smrf_image_t){pixels, 4, 1, 3, 12});
    CHECK(calibration.mask.run_count == 2 && calibration.mask.runs[0] == 2);
    smrf_calibration_release(&calibration);
}

TEST(a_photograph_is_no_mask)
{
    static uint8_t pixels[400 * 300];
    for (int i = 0; i < SMRF_COUNT(pixels); i += 2)
        pixels[i] = 255;
    smrf_calibration_t calibration = {0};
    smrf_error_t error;
    CHECK(smrf_calibration_set_mask(&calibration, &error,
                                    &(smrf_image_t){pixels, 400, 300, 1, 400}) == SMRF_UNUSABLE);
    CHECK(!calibration.mask.runs);
}
