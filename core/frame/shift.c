/* Stages count disparity from the lower end of the range, so that they need no negative values and
 * 0 can mean unknown. To them the pair is one whose right view was cropped by frame->shift. */
#include "core/base/numbers.h"
#include "core/frame/stages.h"

#include <math.h>
#include <string.h>

void smrf_frame_shift(smrf_frame_t *frame, int shift)
{
    frame->shift = shift;
    frame->camera.doffs -= shift;
    const int moved = smrf_clamp(shift, 1 - frame->width, frame->width - 1);
    const size_t gap = (size_t)smrf_max(moved, -moved), kept = (size_t)frame->width - gap;
    for (int y = 0; moved && frame->grey[1].data && y < frame->height; y++) {
        uint8_t *row = SMRF_ROW(frame->grey[1], y);
        if (moved > 0) {
            memmove(row, row + gap, kept);
            memset(row + kept, row[kept - 1], gap);
        } else {
            memmove(row + gap, row, kept);
            memset(row, row[gap], gap);
        }
    }
}

static void unshift_row(float *row, int width, float shift)
{
    for (int x = 0; x < width; x++) {
        const float value = row[x] - shift;
        if (row[x] > 0)
            row[x] = fabsf(value) < SMRF_MIN_DISPARITY ? SMRF_MIN_DISPARITY : value;
    }
}

smrf_status_t smrf_undo_shift(smrf_frame_t *frame)
{
    smrf_result_t *result = frame->result;
    result->camera = frame->camera;
    result->planes = frame->planes;
    if (!frame->shift)
        return SMRF_OK;
    result->camera.doffs += frame->shift;
    result->min_disparity = -frame->shift;
    result->max_disparity -= frame->shift;
    for (int y = 0; result->disparity.data && y < result->height; y++)
        unshift_row(SMRF_ROW(result->disparity, y), result->width, (float)frame->shift);
    if (!frame->planes)
        return SMRF_OK;
    smrf_plane_t *planes = SMRF_NEW(&frame->context->kept, smrf_plane_t, frame->segments.count);
    if (!planes)
        return smrf_fail_memory(frame->error);
    for (int i = 0; i < frame->segments.count; i++) {
        planes[i] = frame->planes[i];
        planes[i].c -= (float)frame->shift;
    }
    result->planes = planes;
    return SMRF_OK;
}
