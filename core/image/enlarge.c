#include "core/image/enlarge.h"

#include "core/image/enlarge_kernel.h"

typedef struct {
    smrf_enlargement_t maps;
    smrf_isa_t isa;
} job_t;

static void enlarge_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    smrf_enlarge_kernels(job->isa)->rows(&job->maps, first, end);
}

static smrf_enlargement_t enlarge(const smrf_frame_t *frame, smrf_enlargement_t maps)
{
    smrf_context_t *context = frame->context;
    maps.grey = &frame->grey[0];
    maps.cell_grey = frame->cell_grey;
    if (smrf_context_failed(context))
        return (smrf_enlargement_t){0};
    job_t job = {maps, context->isa};
    smrf_pool_spans(context->pool, maps.cells->height, 16, enlarge_rows, &job);
    return maps;
}

smrf_map_u16_t smrf_enlarge_names(const smrf_frame_t *frame, const smrf_map_u16_t *cells)
{
    const smrf_map_u16_t names =
        smrf_arena_map_u16(&frame->context->kept, frame->width, frame->height);
    return enlarge(frame, (smrf_enlargement_t){.names = names, .cells = cells}).names;
}

smrf_map_f32_t smrf_enlarge_disparity(const smrf_frame_t *frame, const smrf_map_u16_t *cells_q4)
{
    const smrf_map_f32_t pixels =
        smrf_arena_map_f32(&frame->context->kept, frame->width, frame->height);
    return enlarge(frame, (smrf_enlargement_t){.disparity = pixels, .cells = cells_q4}).disparity;
}
