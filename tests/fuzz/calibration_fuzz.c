/* One calibration file, or two with three form feeds between. Whatever is accepted has a sound
 * camera, can be fitted or refused without harm, and reads back from its stored form unchanged. */
#include "proto/calib/calibration.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

static void check_fit(const smrf_calibration_t *calibration, int width, int height)
{
    smrf_error_t error;
    smrf_fitted_camera_t fitted;
    const smrf_status_t status =
        smrf_calibration_fit(&fitted, &error, calibration, width, height, NULL);
    REQUIRE(status == smrf_calibration_check_size(&error, calibration, width, height));
    const smrf_camera_t c = fitted.camera;
    REQUIRE(isfinite(c.fx + c.fy + c.cx + c.cy + c.baseline_m + c.doffs));
    REQUIRE(status != SMRF_OK || calibration->mode_count == 0 || (c.fx > 0 && c.baseline_m > 0));
    smrf_fitted_camera_release(&fitted);
}

static void check_stored(const smrf_calibration_t *calibration)
{
    char *text = smrf_calibration_store(calibration);
    REQUIRE(text);
    smrf_calib_source_t source = smrf_calib_source_default();
    source.files[source.file_count++] = (smrf_calib_file_t){text, strlen(text)};
    smrf_calibration_t again;
    smrf_error_t error;
    REQUIRE(smrf_calibration_read(&again, &error, &source) == SMRF_OK);
    char *text_again = smrf_calibration_store(&again);
    REQUIRE(text_again && strcmp(text, text_again) == 0);
    free(text_again);
    free(text);
    smrf_calibration_release(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *split = size ? memmem(data, size, "\f\f\f", 3) : NULL;
    const size_t first = split ? (size_t)(split - data) : size;
    smrf_calib_source_t source = smrf_calib_source_default();
    source.files[source.file_count++] = (smrf_calib_file_t){data, first};
    if (split)
        source.files[source.file_count++] = (smrf_calib_file_t){split + 3, size - first - 3};
    source.baseline_unit = (smrf_unit_t)(size % 4);

    smrf_calibration_t calibration;
    smrf_error_t error;
    if (smrf_calibration_read(&calibration, &error, &source) != SMRF_OK) {
        REQUIRE(error.code && error.detail[0]);
        return 0;
    }
    check_fit(&calibration, 64, 48);
    check_fit(&calibration, 260, 200);
    check_stored(&calibration);
    smrf_calibration_release(&calibration);
    return 0;
}
