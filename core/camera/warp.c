#include "core/camera/warp.h"

#include "core/camera/warp_kernel.h"

enum {
    ROWS_A_TASK = 16
};

typedef struct {
    const smrf_warp_kernels_t *kernels;
    smrf_image_t out;
    const smrf_image_t *source;
    const smrf_warp_t *warp;
} job_t;

static void sample_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    for (int y = first; y < end; y++)
        job->kernels->sample(SMRF_ROW(job->out, y), job->source, job->warp, y);
}

smrf_image_t smrf_warp_image(smrf_arena_t *arena, smrf_context_t *context,
                             const smrf_image_t *source, const smrf_warp_t *warp)
{
    const int spare = source->channels > 1;
    const smrf_map_u8_t bytes =
        smrf_arena_map_u8(arena, source->width * source->channels + spare, source->height);
    job_t job = {
        .kernels = smrf_warp_kernels(context->isa),
        .out = {bytes.data, source->width, source->height, source->channels, bytes.stride},
        .source = source,
        .warp = warp,
    };
    if (bytes.data)
        smrf_pool_spans(context->pool, source->height, ROWS_A_TASK, sample_rows, &job);
    return job.out;
}
