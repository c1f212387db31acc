#include "core/depth/refiner/views.h"

#include "core/depth/match/sgm.h"
#include "core/image/colour.h"

#include <string.h>

static bool match(smrf_winners_t *winners, const smrf_frame_t *frame, const smrf_map_u8_t grey[2],
                  int max_disparity)
{
    smrf_context_t *context = frame->context;
    if (smrf_context_failed(context))
        return false;
    const smrf_map_u8_t guide = smrf_halve(&context->scratch, context, &grey[0]);
    const smrf_sgm_input_t input = {.grey = grey,
                                    .guide = &guide,
                                    .guide_channels = 1,
                                    .disparities = smrf_min(max_disparity + 1, grey->width),
                                    .volume_bytes = SMRF_VIEW_VOLUME_BYTES,
                                    .cancel = frame->params->cancel};
    return guide.data && smrf_sgm(winners, context, &input);
}

/* An odd width gains a column, so that the mirror's cells are the image's. */
static smrf_map_u8_t mirror(smrf_arena_t *arena, const smrf_map_u8_t *grey)
{
    const int width = smrf_round_up(grey->width, SMRF_CELL);
    const smrf_map_u8_t mirrored = smrf_arena_map_u8(arena, width, grey->height);
    for (int y = 0; y < grey->height && mirrored.data; y++) {
        const uint8_t *from = SMRF_ROW(*grey, y);
        uint8_t *to = SMRF_ROW(mirrored, y) + width - 1;
        for (int x = 0; x < grey->width; x++)
            to[-x] = from[x];
        to[1 - width] = from[grey->width - 1];
    }
    return mirrored;
}

/* The nearest match that lands on a cell wins. Where none lands the cell is hidden from the right
 * camera, so it takes the farther of the cells at the two ends of the gap. */
static void warp_to_left(uint16_t *left_q4, const uint16_t *right_q4, int width)
{
    memset(left_q4, 0, (size_t)width * sizeof *left_q4);
    for (int x = 0; x < width; x++) {
        const int place = 2 * x - smrf_landing(x, right_q4[x]);
        if (place < width && right_q4[x] > left_q4[place])
            left_q4[place] = right_q4[x];
    }
    for (int first = 0, end = 0; first < width; first = ++end) {
        while (end < width && !left_q4[end])
            end++;
        const int farther = smrf_min(first > 0 ? left_q4[first - 1] : UINT16_MAX,
                                     end < width ? left_q4[end] : UINT16_MAX);
        for (int x = first; x < end; x++)
            left_q4[x] = (uint16_t)(farther < UINT16_MAX ? farther : 1);
    }
}

bool smrf_match_other_views(const smrf_refiner_t *refiner)
{
    const smrf_frame_t *frame = refiner->frame;
    smrf_context_t *context = frame->context;
    smrf_map_u8_t mirrored[2], halved[2]; /* in a mirror, the right image is a left one */
    for (int side = 0; side < 2; side++) {
        mirrored[side] = mirror(&context->scratch, &frame->grey[!side]);
        halved[side] = smrf_halve(&context->scratch, context, &frame->grey[side]);
    }
    smrf_winners_t right, half;
    const int range = refiner->most_q4 / SMRF_Q4, width = refiner->width;
    if (!match(&right, frame, mirrored, range) || !match(&half, frame, halved, range / 2 + 1))
        return false;
    for (int y = 0; y < refiner->height; y++) {
        const ptrdiff_t row = smrf_cell_row(refiner, y);
        const uint16_t *mirrored_q4 = SMRF_ROW(right.disparity_q4, y);
        const uint16_t *half_q4 = SMRF_ROW(half.disparity_q4, y / 2);
        uint16_t *doubled_q4 = refiner->candidates[SMRF_FROM_HALF_SIZE].disparity_q4 + row;
        for (int x = 0; x < width; x++) {
            refiner->right_view_q4[row + x] = mirrored_q4[width - 1 - x];
            doubled_q4[x] = (uint16_t)smrf_min(2 * half_q4[x / 2], refiner->most_q4);
        }
        warp_to_left(refiner->candidates[SMRF_FROM_RIGHT_VIEW].disparity_q4 + row,
                     refiner->right_view_q4 + row, width);
    }
    return true;
}
