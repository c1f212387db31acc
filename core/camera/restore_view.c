/* Results go back to the pixels of the image that was sent. */
#include "core/base/numbers.h"
#include "core/camera/rectifier.h"
#include "core/camera/warp_kernel.h"
#include "core/frame/stages.h"

enum {
    ROWS_A_TASK = 16
};

typedef struct {
    const smrf_frame_t *frame;
    smrf_map_f32_t disparity; /* the rectified maps */
    smrf_map_u8_t confidence;
    smrf_map_u16_t segments, instances;
} job_t;

/* The nearest pixel, never a blend: a mean of two depths or two segments is neither. */
#define PICK(out, from, pixels, count, none)                                                       \
    do {                                                                                           \
        smrf_warp_fetch_ahead((from).data, sizeof *(from).data, (from).stride, (from).height,      \
                              pixels, count);                                                      \
        for (int i = 0; i < (count); i++)                                                          \
            (out)[i] = (pixels)[i] < 0 ? (none) : (from).data[(pixels)[i]];                        \
    } while (0)

static void restore_run(job_t job, const int32_t *pixels, int x, int y, int count)
{
    const smrf_result_t *result = job.frame->result;
    if (job.disparity.data) {
        float *out = SMRF_ROW(result->disparity, y) + x;
        PICK(out, job.disparity, pixels, count, 0);
    }
    if (job.confidence.data) {
        uint8_t *out = SMRF_ROW(result->confidence, y) + x;
        PICK(out, job.confidence, pixels, count, 0);
    }
    if (job.segments.data) {
        uint16_t *out = SMRF_ROW(result->segments, y) + x;
        PICK(out, job.segments, pixels, count, SMRF_NO_SEGMENT);
    }
    if (job.instances.data) {
        uint16_t *out = SMRF_ROW(result->instances, y) + x;
        PICK(out, job.instances, pixels, count, 0);
    }
}

static void restore_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_frame_t *frame = job->frame;
    const smrf_warp_t *warp = &frame->rectifier->to_rectified;
    /* Arena maps of one width have one stride, whatever their type. */
    const smrf_warp_target_t target = {frame->width, frame->height,
                                       smrf_round_up(frame->width, SMRF_ALIGN)};
    for (int y = first; y < end; y++) {
        for (int x = 0; x < frame->width; x += SMRF_WARP_RUN) {
            int32_t pixels[SMRF_WARP_RUN];
            smrf_warp_kernels(frame->context->isa)->nearest(pixels, warp, x, y, target);
            restore_run(*job, pixels, x, y, smrf_min(SMRF_WARP_RUN, frame->width - x));
        }
    }
}

static smrf_status_t restore_raw_pixels(smrf_frame_t *frame)
{
    smrf_result_t *result = frame->result;
    smrf_arena_t *kept = &frame->context->kept;
    job_t job = {frame, result->disparity, result->confidence, result->segments, result->instances};
    if (job.disparity.data)
        result->disparity = smrf_arena_map_f32(kept, frame->width, frame->height);
    if (job.confidence.data)
        result->confidence = smrf_arena_map_u8(kept, frame->width, frame->height);
    if (job.segments.data)
        result->segments = smrf_arena_map_u16(kept, frame->width, frame->height);
    if (job.instances.data)
        result->instances = smrf_arena_map_u16(kept, frame->width, frame->height);
    if (kept->failed)
        return smrf_fail_memory(frame->error);
    smrf_pool_spans(frame->context->pool, frame->height, ROWS_A_TASK, restore_rows, &job);
    return SMRF_OK;
}

static void clear_masked(smrf_map_u16_t map, smrf_map_u8_t mask, uint16_t none)
{
    for (int y = 0; map.data && y < mask.height; y++) {
        uint16_t *row = SMRF_ROW(map, y);
        const uint8_t *masked = SMRF_ROW(mask, y);
        for (int x = 0; x < mask.width; x++)
            if (masked[x])
                row[x] = none;
    }
}

smrf_status_t smrf_restore_view(smrf_frame_t *frame)
{
    const smrf_status_t status = frame->result->was_raw ? restore_raw_pixels(frame) : SMRF_OK;
    if (status == SMRF_OK && frame->input->mask.data) {
        clear_masked(frame->result->segments, frame->input->mask, SMRF_NO_SEGMENT);
        clear_masked(frame->result->instances, frame->input->mask, 0);
    }
    return status;
}
