#include "core/learn/pcbp/lesson.h"

#include "core/base/numbers.h"

static const smrf_params_t params = {.want = SMRF_WANT_PLANES};

/* The mean of the cell's known pixels that lie on the surface of one of them. Which one changes
 * from cell to cell, so that neither side of an edge is favoured. */
static float cell_truth(const smrf_map_f32_t *truth, int x, int y)
{
    float first = 0, sum = 0, count = 0;
    for (int i = x + 2 * y; i < x + 2 * y + 4; i++) {
        const float *row = SMRF_ROW(*truth, smrf_min(SMRF_CELL * y + i / 2 % 2, truth->height - 1));
        const float value = row[smrf_min(SMRF_CELL * x + i % 2, truth->width - 1)];
        if (!(value > 0 && value <= SMRF_MAX_DISPARITY))
            continue;
        first = first > 0 ? first : value;
        if (value > first - 2 && value < first + 2) {
            sum += value;
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

smrf_status_t smrf_lesson_make(smrf_lesson_t *lesson, smrf_error_t *error, smrf_context_t *context,
                               const smrf_pcbp_pair_t *pair)
{
    const smrf_image_t *left = &pair->input.left;
    if (pair->truth.width != left->width || pair->truth.height != left->height)
        return smrf_fail(
            error, SMRF_UNUSABLE, "size_mismatch",
            "the true disparity is %dx%d but left is %dx%d; they must be the same size",
            pair->truth.width, pair->truth.height, left->width, left->height);
    if (smrf_infer(&lesson->result, error, context, &pair->input, &params) != SMRF_OK)
        return error->status;
    if (lesson->result.was_raw)
        return smrf_fail(error, SMRF_UNUSABLE, "raw_pair",
                         "PCBP learns from rectified pairs, and this one is raw; rectify it and "
                         "its true disparity first, or leave pcbp out of what is learned");
    lesson->frame = *lesson->result.frame;
    lesson->frame.params = &params;
    lesson->memory = context->kept;
    context->kept = (smrf_arena_t){0};
    const smrf_map_u8_t *cells = lesson->frame.luv;
    lesson->truth = smrf_arena_map_f32(&lesson->memory, cells->width, cells->height);
    if (!lesson->truth.data)
        return smrf_fail_memory(error);
    for (int y = 0; y < cells->height; y++)
        for (int x = 0; x < cells->width; x++)
            SMRF_ROW(lesson->truth, y)[x] = cell_truth(&pair->truth, x, y);
    return SMRF_OK;
}
