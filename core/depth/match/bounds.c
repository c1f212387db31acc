/* Matching costs pixels times disparities, and both grow with the image, yet each part of a large
 * image needs only a small part of the range. The pair at half size shows which, for an eighth of
 * the work. A smaller copy would be cheaper, but would miss poles and wires. */
#include "core/depth/match/bounds.h"

#include "core/base/numbers.h"
#include "core/depth/match/checks.h"
#include "core/image/colour.h"

enum {
    LEAST_CELLS = 300000, /* 1.2 megapixels */
    LEAST_DISPARITIES = 96,
    SPECKLE_CELLS = 6,
    LEAST_CONFIDENCE = 16,
    MARGIN = 4,                    /* pixels of disparity, at full size */
    BLOCK = SMRF_BOUNDS_CELLS / 2, /* in cells of the half-size copy */
};

/* Empty bounds have first above last. */
static void fill_bounds(const smrf_sgm_input_t *input, const smrf_matches_t *half, int half_shift)
{
    const int to_index = input->shift - 2 * half_shift;
    for (int row = 0; row < input->first.height; row++) {
        uint16_t *first = SMRF_ROW(input->first, row), *last = SMRF_ROW(input->last, row);
        const int end = smrf_min((row + 1) * BLOCK, half->confidence.height);
        for (int column = 0; column < input->first.width; column++) {
            int least_q4 = UINT16_MAX, most_q4 = 0;
            const int right = smrf_min((column + 1) * BLOCK, half->confidence.width);
            for (int y = row * BLOCK; y < end; y++) {
                for (int x = column * BLOCK; x < right; x++) {
                    const int value_q4 = SMRF_ROW(half->disparity_q4, y)[x];
                    const bool sure = SMRF_ROW(half->confidence, y)[x] >= LEAST_CONFIDENCE;
                    least_q4 = smrf_min(least_q4, sure ? value_q4 : UINT16_MAX);
                    most_q4 = smrf_max(most_q4, sure ? value_q4 : 0);
                }
            }
            const int low = 2 * least_q4 / SMRF_Q4 + to_index - MARGIN;
            const int high = smrf_div_up(2 * most_q4, SMRF_Q4) + to_index + MARGIN;
            first[column] =
                (uint16_t)(most_q4 ? smrf_clamp(low, 0, input->disparities - 1) : UINT16_MAX);
            last[column] = (uint16_t)(most_q4 ? smrf_clamp(high, 0, input->disparities - 1) : 0);
        }
    }
}

bool smrf_find_bounds(smrf_sgm_input_t *input, smrf_context_t *context)
{
    const int width = input->guide->width, height = input->guide->height;
    if (width * height < LEAST_CELLS || input->disparities < LEAST_DISPARITIES)
        return true;
    smrf_arena_t *scratch = &context->scratch;
    const smrf_map_u8_t grey[2] = {smrf_halve(scratch, context, &input->grey[0]),
                                   smrf_halve(scratch, context, &input->grey[1])};
    const smrf_map_u8_t guide = smrf_halve(scratch, context, &grey[0]);
    smrf_sgm_input_t half = {
        .grey = grey,
        .guide = &guide,
        .guide_channels = 1,
        .disparities = input->disparities / 2 + 2,
        .volume_bytes = input->volume_bytes / 4,
        .cancel = input->cancel,
        .shift = (input->shift + (input->shift & 1)) / 2,
    };
    const int columns = smrf_div_up(width, SMRF_BOUNDS_CELLS),
              rows = smrf_div_up(height, SMRF_BOUNDS_CELLS);
    input->first = smrf_arena_map_u16(&context->kept, columns, rows);
    input->last = smrf_arena_map_u16(&context->kept, columns, rows);
    smrf_matches_t matches;
    if (context->kept.failed ||
        !smrf_matches_create(&matches, scratch, guide.width, guide.height) ||
        !smrf_find_bounds(&half, context) ||
        !smrf_match_and_check(&matches, context, &half, SPECKLE_CELLS))
        return false;
    fill_bounds(input, &matches, half.shift);
    return true;
}
