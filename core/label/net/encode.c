/* A scene's levels, and the net's input that encode_kernel.c makes with them. */
#include "core/label/net/encode_kernel.h"

typedef struct {
    int counts[256], total;
} histogram_t;

static histogram_t histogram_of(smrf_map_u8_t map, int step)
{
    histogram_t histogram = {0};
    for (int y = 0; y < map.height; y += step)
        for (int x = 0; x < map.width; x += step)
            histogram.counts[SMRF_ROW(map, y)[x]]++;
    histogram.total = smrf_div_up(map.width, step) * smrf_div_up(map.height, step);
    return histogram;
}

static int percentile(const histogram_t *histogram, int percent)
{
    int value = 0;
    for (int seen = histogram->counts[0]; 100 * seen < percent * histogram->total;)
        seen += histogram->counts[++value];
    return value;
}

smrf_levels_t smrf_scene_levels(const smrf_scene_t *scene)
{
    const histogram_t luma = histogram_of(scene->luma, 6);
    smrf_levels_t levels = {.black = percentile(&luma, 1), .white = percentile(&luma, 99)};
    for (int k = 0; k < 2; k++) {
        const histogram_t chroma = histogram_of(scene->chroma[k], 3);
        levels.grey[k] = percentile(&chroma, 50);
    }
    return levels;
}

typedef struct {
    const smrf_nn_tensor_t *input;
    const smrf_scene_t *scene;
    const smrf_encode_kernels_t *kernels;
} job_t;

static void encode_rows(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    for (int y = first; y < end; y++)
        job->kernels->row(job->input->bytes + smrf_nn_at(job->input, 0, y), job->scene, y);
}

void smrf_scene_encode(const smrf_nn_tensor_t *input, smrf_context_t *context,
                       const smrf_scene_t *scene)
{
    job_t job = {input, scene, smrf_encode_kernels(context->isa)};
    smrf_pool_spans(context->pool, scene->height, 8, encode_rows, &job);
}
