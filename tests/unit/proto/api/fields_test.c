#include "core/base/numbers.h"
#include "proto/api/options.h"
#include "tests/support/check.h"

#include <string.h>

static smrf_error_t error;

TEST(options_start_from_the_tables_defaults)
{
    const smrf_options_t options = smrf_options_default();
    const smrf_params_t params = smrf_options_params(&options), core = smrf_params_default();
    CHECK(params.want == core.want && params.check_pair && params.beta < 0);
    CHECK(params.stereo == SMRF_STEREO_FAST && params.variant == SMRF_VARIANT_AUTO);
    CHECK(isnan(options.numbers.fx) && !options.model[0]);
}

TEST(choices_are_in_the_order_of_the_cores_enums)
{
    smrf_options_t options = smrf_options_default();
    CHECK(smrf_options_parse(&options, &error,
                             "stereo=PCBP&variant=nw3d_e3d&segmenter=meanshift&rectified=no&"
                             "baseline-unit=mm&outputs=planes, confidence") == SMRF_OK);
    CHECK(options.stereo == SMRF_STEREO_PCBP && options.variant == SMRF_VARIANT_NW3D_E3D);
    CHECK(options.segmenter == SMRF_SEGMENTER_MEANSHIFT && options.rectified == SMRF_RECTIFIED_NO);
    CHECK(options.baseline_unit == SMRF_UNIT_MM);
    CHECK(smrf_outputs_want(options.outputs) == (SMRF_WANT_PLANES | SMRF_WANT_CONFIDENCE));
}

TEST(canonical_text_reads_back_exactly)
{
    smrf_options_t options = smrf_options_default(), again = options;
    options.numbers.baseline_m = 0.1 + 0.2;
    CHECK(smrf_options_parse(&options, &error, "camera=car-7&beta=0&check_pair=off") == SMRF_OK);
    smrf_buffer_t text = {0};
    smrf_options_format(&text, &options);
    CHECK(smrf_options_parse(&again, &error, (char *)text.data) == SMRF_OK);
    CHECK(again.numbers.baseline_m == 0.1 + 0.2 && again.beta == 0 && !again.check_pair);
    CHECK(strcmp(again.camera, "car-7") == 0 && isnan(again.numbers.fx));
    smrf_buffer_release(&text);
}

TEST(a_wrong_value_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"beta=nan", "beta"},           {"beta=1,5", "1,5"},
        {"beta=", "from 0 to 1000"},    {"max_disparity=2.5", "whole"},
        {"max_disparity=-1", "-1"},     {"outputs=labels,,beliefs", "segments"},
        {"outputs=", "outputs"},        {"stereo=quick", "fast, sgm"},
        {"model=../x", "../x"},         {"camera=.hidden", "camera"},
        {"baseline_m=0", "baseline_m"}, {"bta=1", "max_disparity"},
    };
    for (int i = 0; i < SMRF_COUNT(cases); i++) {
        smrf_options_t options = smrf_options_default();
        CHECK_THAT(smrf_options_parse(&options, &error, cases[i][0]) == SMRF_MALFORMED &&
                       strstr(error.detail, cases[i][1]),
                   "%s: %s", cases[i][0], error.detail);
    }
}
