#include "core/base/context.h"
#include "core/base/random.h"
#include "core/model/model.h"
#include "tests/support/check.h"

#include <stdlib.h>

/* Noise gives the most ragged segments, and a short lens the most of them. */
static void check_bound(int width, int height, smrf_params_t params)
{
    uint8_t *noise = malloc((size_t)width * (size_t)height);
    CHECK(noise);
    smrf_random_t random = {1};
    for (int i = 0; i < width * height; i++)
        noise[i] = (uint8_t)smrf_random_next(&random);
    const smrf_image_t image = {noise, width, height, 1, width};
    const smrf_input_t input = {.left = image, .right = image, .camera = {.fx = 100, .fy = 100}};
    params.want = SMRF_WANT_DISPARITY | SMRF_WANT_CONFIDENCE | SMRF_WANT_SEGMENTS;
    params.rectified = SMRF_RECTIFIED_YES;

    smrf_context_t *context = smrf_context_create(4, SMRF_ISA_BEST);
    smrf_result_t result;
    smrf_error_t error;
    CHECK_THAT(smrf_infer(&result, &error, context, &input, &params) == SMRF_OK, "%s",
               error.detail);
    const size_t taken = smrf_context_bytes(context);
    const size_t bound = smrf_infer_bytes(width, height, &params);
    CHECK_THAT(taken <= bound, "%dx%d took %zu bytes, past %zu", width, height, taken, bound);
    smrf_context_destroy(context);
    free(noise);
}

TEST(no_method_passes_the_bound)
{
    smrf_model_t *model = smrf_model_create();
    model->pcbp.chooses = 1;
    for (smrf_stereo_t stereo = SMRF_STEREO_FAST; stereo <= SMRF_STEREO_LAYERED; stereo++)
        check_bound(200, 120, (smrf_params_t){.stereo = stereo, .model = model});
    smrf_model_destroy(model);
}

TEST(a_long_range_keeps_to_the_bound)
{
    check_bound(1400, 16, (smrf_params_t){.max_disparity = 1399});
}

TEST(a_4k_pair_is_bounded_within_a_gigabyte)
{
    const smrf_params_t params = smrf_params_default();
    CHECK(smrf_infer_bytes(4096, 2160, &params) < (size_t)800 << 20);
}

TEST(many_segments_keep_to_the_bound)
{
    check_bound(1280, 800, (smrf_params_t){.max_disparity = 2});
}
