/* The disparity and confidence maps.
 *
 * Planes fill the holes and calm the noise, but flatten whatever is smaller than a segment. So a
 * cell takes its plane where it has no match, a blend where the two nearly agree, and its match
 * where they do not. A median of the cells around it, weighted by trust and by likeness in colour,
 * then drops stray matches and moves depth edges onto colour edges.
 */
#include "core/base/numbers.h"
#include "core/depth/fuse_kernel.h"
#include "core/image/enlarge.h"
#include "core/stages.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROWS_A_TASK = 8,
    CONFIRMED_Q4 = 2 * SMRF_Q4, /* a match's confidence passes to an answer this near it */
};

static void fuse_rows(void *job, int first, int end, int thread)
{
    (void)thread;
    const smrf_fusion_t *fusion = job;
    for (int y = first; y < end; y++)
        smrf_fuse_kernels(fusion->frame->context->isa)->fuse(fusion, y);
}

static void vote_rows(void *job, int first, int end, int thread)
{
    (void)thread;
    const smrf_fusion_t *fusion = job;
    for (int y = first; y < end; y++)
        smrf_fuse_kernels(fusion->frame->context->isa)->vote(fusion, y);
}

static bool fuse(smrf_fusion_t *fusion)
{
    smrf_context_t *context = fusion->frame->context;
    const int width = fusion->frame->luv->width, height = fusion->frame->luv->height;
    fusion->fused_q4 = smrf_arena_map_u16(&context->scratch, width + SMRF_ALIGN, height);
    fusion->trust = smrf_arena_map_u8(&context->scratch, width + SMRF_ALIGN, height);
    fusion->voted_q4 = smrf_arena_map_u16(&context->scratch, width, height);
    if (smrf_context_failed(context))
        return false;
    memset(fusion->trust.data - SMRF_ALIGN, 0, SMRF_ALIGN); /* left of the first row */
    smrf_pool_spans(context->pool, height, ROWS_A_TASK, fuse_rows, fusion);
    smrf_pool_spans(context->pool, height, ROWS_A_TASK, vote_rows, fusion);
    return true;
}

static const smrf_matches_t *source(const smrf_frame_t *frame)
{
    return frame->chosen.disparity_q4.data ? &frame->chosen : &frame->matches;
}

static void confidence_rows(void *job, int first, int end, int thread)
{
    (void)thread;
    const smrf_fusion_t *fusion = job;
    const smrf_frame_t *frame = fusion->frame;
    for (int y = first; y < end; y++) {
        const uint16_t *answer = SMRF_ROW(fusion->voted_q4, y / SMRF_CELL);
        const uint16_t *match = SMRF_ROW(source(frame)->disparity_q4, y / SMRF_CELL);
        const uint8_t *confidence = SMRF_ROW(source(frame)->confidence, y / SMRF_CELL);
        uint8_t *pixels = SMRF_ROW(frame->result->confidence, y);
        for (ptrdiff_t x = 0, cells = frame->luv->width; x < cells; x++)
            pixels[2 * x] = pixels[2 * x + 1] =
                (uint8_t)(confidence[x] * (abs(answer[x] - match[x]) <= CONFIRMED_Q4));
    }
}

smrf_status_t smrf_paint_disparity(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_result_t *result = frame->result;
    smrf_fusion_t fusion = {.frame = frame, .voted_q4 = source(frame)->disparity_q4};
    if (frame->params->stereo != SMRF_STEREO_SGM && !frame->chosen.disparity_q4.data &&
        !fuse(&fusion))
        return smrf_fail_memory(frame->error);
    if (frame->params->want & SMRF_WANT_DISPARITY)
        result->disparity = smrf_enlarge_disparity(frame, &fusion.voted_q4);
    if (frame->params->want & SMRF_WANT_CONFIDENCE) {
        result->confidence = smrf_arena_map_u8(&context->kept, frame->width, frame->height);
        if (result->confidence.data)
            smrf_pool_spans(context->pool, frame->height, 32, confidence_rows, &fusion);
    }
    return smrf_context_failed(context) ? smrf_fail_memory(frame->error) : SMRF_OK;
}
