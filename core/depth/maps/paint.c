/* The disparity and confidence maps.
 *
 * Planes fill the holes and calm the noise, but flatten whatever is smaller than a segment. So a
 * cell takes its plane where it has no match, a blend where the two nearly agree, and its match
 * where they do not. A median of the cells around it, weighted by trust and by likeness in colour,
 * then drops stray matches and moves depth edges onto colour edges.
 */
#include "core/depth/maps/confidence_kernel.h"
#include "core/depth/maps/fuse_kernel.h"
#include "core/depth/maps/sky.h"
#include "core/frame/stages.h"
#include "core/image/enlarge.h"

#include <string.h>

enum {
    ROWS_A_TASK = 8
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

static void confidence_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const smrf_confidence_t *job = argument;
    for (int y = first; y < end; y++)
        smrf_confidence_kernels(job->frame->context->isa)->row(job, y);
}

smrf_status_t smrf_paint_disparity(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    smrf_result_t *result = frame->result;
    const bool chosen = frame->chosen.disparity_q4.data != NULL;
    const smrf_matches_t *evidence = chosen ? &frame->chosen : &frame->matches;
    smrf_fusion_t fusion = {.frame = frame, .voted_q4 = evidence->disparity_q4};
    if (!chosen && frame->params->stereo != SMRF_STEREO_SGM && !fuse(&fusion))
        return smrf_fail_memory(frame->error);
    if (frame->params->stereo != SMRF_STEREO_SGM && !smrf_clear_sky(&fusion.voted_q4, frame))
        return smrf_fail_memory(frame->error);
    if (frame->params->want & SMRF_WANT_DISPARITY)
        result->disparity = smrf_enlarge_disparity(frame, &fusion.voted_q4);
    if (frame->params->want & SMRF_WANT_CONFIDENCE) {
        result->confidence = smrf_arena_map_u8(&context->kept, frame->width, frame->height);
        smrf_confidence_t job = {frame, &fusion.voted_q4, evidence};
        if (result->confidence.data)
            smrf_pool_spans(context->pool, frame->luv->height, ROWS_A_TASK, confidence_rows, &job);
    }
    return smrf_context_failed(context) ? smrf_fail_memory(frame->error) : SMRF_OK;
}
