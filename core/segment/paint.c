/* The segment and label maps, by pixel. */
#include "core/frame/stages.h"
#include "core/image/enlarge.h"

#include <string.h>

smrf_status_t smrf_paint_segments(smrf_frame_t *frame)
{
    frame->result->segments = smrf_enlarge_names(frame, &frame->segments.cells);
    return frame->result->segments.data ? SMRF_OK : smrf_fail_memory(frame->error);
}

typedef struct {
    const smrf_result_t *result;
    const uint8_t *label_of;
} job_t;

static void label_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const uint8_t *label_of = job->label_of;
    const int width = job->result->width;
    for (int y = first; y < end; y++) {
        const uint16_t *segments = SMRF_ROW(job->result->segments, y);
        uint8_t *labels = SMRF_ROW(job->result->labels, y);
#pragma GCC unroll 8
        for (int x = 0; x < width; x++)
            labels[x] = label_of[segments[x]];
    }
}

smrf_status_t smrf_paint_labels(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_result_t *result = frame->result;
    result->labels = smrf_arena_map_u8(&context->kept, result->width, result->height);
    uint8_t *label_of = SMRF_NEW(&context->scratch, uint8_t, SMRF_NO_SEGMENT + 1);
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);
    memcpy(label_of, result->segment_labels, (size_t)frame->segments.count);
    label_of[SMRF_NO_SEGMENT] = SMRF_NO_LABEL;
    job_t job = {result, label_of};
    smrf_pool_spans(context->pool, result->height, 32, label_rows, &job);
    return SMRF_OK;
}
