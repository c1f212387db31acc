/* Matching costs pixels times disparities, and both grow with the image, yet each part of an image
 * needs only a part of the range. A small copy of the pair shows which. One of a quarter of the
 * size misses poles and wires, unless they are near and so wide. With it, the farther half of the
 * range is always within the upper bound. */
#include "core/depth/match/bounds.h"

#include "core/base/numbers.h"
#include "core/depth/match/checks.h"
#include "core/image/colour.h"

enum {
    LEAST_CELLS = 300000, /* 1.2 megapixels */
    LEAST_DISPARITIES = 96,
    SPECKLE_CELLS = 6,
    LEAST_CONFIDENCE = 16,
    MARGIN = 4, /* pixels of disparity, at full size */
    MOST_SCALE = 4,
};

/* Empty bounds have first above last. */
static bool fill_bounds(smrf_sgm_input_t *input, smrf_arena_t *arena, const smrf_coarse_t *coarse)
{
    const int columns = smrf_div_up(input->guide->width, SMRF_BOUNDS_CELLS),
              rows = smrf_div_up(input->guide->height, SMRF_BOUNDS_CELLS);
    input->first = smrf_arena_map_u16(arena, columns, rows);
    input->last = smrf_arena_map_u16(arena, columns, rows);
    const smrf_matches_t *matches = &coarse->matches;
    const int scale = coarse->scale, block = SMRF_BOUNDS_CELLS / scale;
    const int to_index = input->shift - scale * coarse->shift, top = input->disparities - 1;
    const int least_high = scale > 2 ? top / 2 : 0;
    for (int row = 0; row < rows && !arena->failed; row++) {
        uint16_t *first = SMRF_ROW(input->first, row), *last = SMRF_ROW(input->last, row);
        const int end = smrf_min((row + 1) * block, matches->confidence.height);
        for (int column = 0; column < columns; column++) {
            int least_q4 = UINT16_MAX, most_q4 = 0;
            const int right = smrf_min((column + 1) * block, matches->confidence.width);
            for (int y = row * block; y < end; y++) {
                for (int x = column * block; x < right; x++) {
                    const int value_q4 = SMRF_ROW(matches->disparity_q4, y)[x];
                    const bool sure = SMRF_ROW(matches->confidence, y)[x] >= LEAST_CONFIDENCE;
                    least_q4 = smrf_min(least_q4, sure ? value_q4 : UINT16_MAX);
                    most_q4 = smrf_max(most_q4, sure ? value_q4 : 0);
                }
            }
            const int low = scale * least_q4 / SMRF_Q4 + to_index - MARGIN;
            const int high = smrf_div_up(scale * most_q4, SMRF_Q4) + to_index + MARGIN;
            first[column] = (uint16_t)(most_q4 ? smrf_clamp(low, 0, top) : UINT16_MAX);
            last[column] = (uint16_t)(most_q4 ? smrf_clamp(high, least_high, top) : 0);
        }
    }
    return !arena->failed;
}

bool smrf_find_bounds(smrf_sgm_input_t *input, smrf_context_t *context, const smrf_coarse_t *coarse)
{
    if (coarse->scale && coarse->scale <= MOST_SCALE)
        return fill_bounds(input, &context->kept, coarse);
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
    smrf_coarse_t own = {.scale = 2, .shift = half.shift}, of_half = *coarse;
    of_half.scale /= 2;
    return smrf_matches_create(&own.matches, scratch, guide.width, guide.height) &&
           smrf_find_bounds(&half, context, &of_half) &&
           smrf_match_and_check(&own.matches, context, &half, SPECKLE_CELLS) &&
           fill_bounds(input, &context->kept, &own);
}
