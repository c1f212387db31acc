#include "core/objects/masked.h"

#include "core/camera/rectifier.h"

#define STEP_PX 3
#define LEAST_SHARE 0.3f

bool *smrf_masked_segments(const smrf_frame_t *frame)
{
    const smrf_segments_t *segments = &frame->segments;
    const smrf_map_u8_t mask = frame->input->mask;
    bool *masked = SMRF_ZERO(&frame->context->scratch, bool, segments->count);
    if (!masked || !mask.data)
        return masked;
    int *pixels = SMRF_ZERO(&frame->context->scratch, int, segments->count);
    if (!pixels)
        return NULL;
    for (int y = 0; y < mask.height; y += STEP_PX) {
        for (int x = 0; x < mask.width; x += STEP_PX) {
            if (!SMRF_ROW(mask, y)[x])
                continue;
            smrf_point_t at = {x, y};
            if (frame->result->was_raw)
                at = smrf_rectifier_point(frame->rectifier, 0, at);
            if (at.x >= 0 && at.x < frame->width && at.y >= 0 && at.y < frame->height)
                pixels[SMRF_ROW(segments->cells, (int)at.y / SMRF_CELL)[(int)at.x / SMRF_CELL]] +=
                    STEP_PX * STEP_PX;
        }
    }
    for (int i = 0; i < segments->count; i++)
        masked[i] =
            (float)pixels[i] > LEAST_SHARE * SMRF_CELL * SMRF_CELL * segments->items[i].cells.count;
    return masked;
}
