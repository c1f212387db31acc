#include "core/learn/pcbp/example.h"

#include "core/base/numbers.h"
#include "core/learn/depth/pair.h"

static const smrf_params_t params = {
    .want = SMRF_WANT_PLANES, .segmenter = SMRF_SEGMENTER_FINE, .has_min_disparity = true};

static float cell_truth(const smrf_map_f32_t *truth, int x, int y)
{
    float pixels[4];
    for (int i = 0; i < 4; i++) {
        const float *row = SMRF_ROW(*truth, smrf_min(SMRF_CELL * y + i / 2, truth->height - 1));
        pixels[i] = row[smrf_min(SMRF_CELL * x + i % 2, truth->width - 1)];
    }
    return smrf_cell_truth(pixels, x, y);
}

smrf_status_t smrf_pcbp_example_make(smrf_pcbp_example_t *example, smrf_error_t *error,
                                     smrf_context_t *context, const smrf_pcbp_pair_t *pair)
{
    const smrf_image_t *left = &pair->input.left;
    if (pair->truth.width != left->width || pair->truth.height != left->height)
        return smrf_fail(
            error, SMRF_UNUSABLE, "size_mismatch",
            "the true disparity is %dx%d but left is %dx%d; they must be the same size",
            pair->truth.width, pair->truth.height, left->width, left->height);
    const smrf_status_t status =
        smrf_infer(&example->result, error, context, &pair->input, &params);
    if (status != SMRF_OK)
        return status;
    if (example->result.was_raw)
        return smrf_fail(error, SMRF_UNUSABLE, "raw_pair",
                         "PCBP learns from rectified pairs, and this one is raw; rectify it and "
                         "its true disparity first, or leave pcbp out of what is learned");
    example->frame = *example->result.frame;
    example->frame.params = &params;
    example->memory = context->kept;
    context->kept = (smrf_arena_t){0};
    const smrf_map_u8_t *cells = example->frame.luv;
    example->truth = smrf_arena_map_f32(&example->memory, cells->width, cells->height);
    if (!example->truth.data)
        return smrf_fail_memory(error);
    for (int y = 0; y < cells->height; y++)
        for (int x = 0; x < cells->width; x++)
            SMRF_ROW(example->truth, y)[x] = cell_truth(&pair->truth, x, y);
    return SMRF_OK;
}
