/* The disparity and confidence maps: planes where they explain the matches, and the matches where
 * they surely show something finer. */
#include "core/base/numbers.h"
#include "core/image/enlarge.h"
#include "core/stages.h"

#include <stdlib.h>

#define DETAIL_CONFIDENCE 10
#define DETAIL_Q4 8

typedef struct {
    const smrf_frame_t *frame;
    smrf_map_u16_t fused_q4;
} job_t;

static void fuse_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_frame_t *frame = job->frame;
    for (int y = first; y < end; y++) {
        const uint16_t *segment = SMRF_ROW(frame->segments.cells, y);
        const uint16_t *match = SMRF_ROW(frame->matches.disparity_q4, y);
        const uint8_t *confidence = SMRF_ROW(frame->matches.confidence, y);
        uint16_t *fused = SMRF_ROW(job->fused_q4, y);
        for (int x = 0; x < job->fused_q4.width; x++) {
            const float value =
                smrf_plane_at(&frame->planes[segment[x]], smrf_cell_centre(x), smrf_cell_centre(y));
            const int plane =
                (int)smrf_clampf(value * SMRF_Q4 + 0.5f, 1, SMRF_MAX_DISPARITY * SMRF_Q4);
            const int detail =
                (confidence[x] >= DETAIL_CONFIDENCE) & (abs(match[x] - plane) > DETAIL_Q4);
            fused[x] = (uint16_t)(detail ? match[x] : plane);
        }
    }
}

smrf_status_t smrf_paint_disparity(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_result_t *result = frame->result;
    job_t job = {frame, frame->matches.disparity_q4};
    if (frame->params->stereo != SMRF_STEREO_SGM) {
        job.fused_q4 = smrf_arena_map_u16(&context->scratch, frame->luv->width, frame->luv->height);
        if (!job.fused_q4.data)
            return smrf_fail_memory(frame->error);
        smrf_pool_spans(context->pool, job.fused_q4.height, 16, fuse_rows, &job);
    }
    result->disparity = smrf_enlarge_disparity(frame, &job.fused_q4);
    if (frame->params->want & SMRF_WANT_CONFIDENCE) {
        result->confidence = smrf_arena_map_u8(&context->kept, frame->width, frame->height);
        for (int y = 0; result->confidence.data && y < frame->height; y++)
            for (int x = 0; x < frame->width; x++)
                SMRF_ROW(result->confidence, y)
                [x] = SMRF_ROW(frame->matches.confidence, y / 2)[x / 2];
    }
    return smrf_context_failed(context) ? smrf_fail_memory(frame->error) : SMRF_OK;
}
