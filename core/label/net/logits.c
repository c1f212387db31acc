#include "core/label/net/logits.h"

#include "core/label/net/logits_kernel.h"

#include <string.h>

#define SEGMENTS_A_TASK 512
#define ROWS_A_TASK 16

static smrf_between_t place_cell(int cell, int frame_side, int scene_side)
{
    const float place =
        (smrf_cell_centre(cell) + 0.5f) * (float)scene_side / (float)frame_side - 0.5f;
    const int fixed = smrf_clamp((int)(256 * place + 0.5f), 0, 256 * (scene_side - 1) - 1);
    return (smrf_between_t){fixed >> 8, fixed & 255};
}

typedef struct {
    const smrf_frame_t *frame;
    int class_count;
    smrf_logit_grid_t grid;
    smrf_map_u8_t classes;
} classify_t;

static void find_best(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const classify_t *job = opaque;
    for (int y = first; y < end; y++)
        smrf_logits_kernels(job->frame->context->isa)
            ->best_classes(SMRF_ROW(job->grid.best, y), job->grid.logits, y, job->class_count);
}

static void classify_rows(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const classify_t *job = opaque;
    for (int y = first; y < end; y++)
        smrf_logits_kernels(job->frame->context->isa)
            ->classify_cells(SMRF_ROW(job->classes, y), &job->grid,
                             place_cell(y, job->frame->height, job->grid.best.height));
}

bool smrf_logits_classify(smrf_map_u8_t *classes, const smrf_frame_t *frame,
                          const smrf_nn_tensor_t *logits, int class_count)
{
    smrf_context_t *context = frame->context;
    const smrf_map_u16_t cells = frame->segments.cells;
    *classes = smrf_arena_map_u8(&context->scratch, cells.width, cells.height);
    const smrf_logit_grid_t grid = {
        .logits = logits,
        .best = smrf_arena_map_u8(&context->scratch, 2 * logits->width, 2 * logits->height),
        .across = SMRF_NEW(&context->scratch, smrf_between_t, cells.width),
        .first_cell = SMRF_NEW(&context->scratch, int, 2 * logits->width),
    };
    if (context->scratch.failed)
        return false;
    for (int x = 0; x < cells.width; x++)
        grid.across[x] = place_cell(x, frame->width, grid.best.width);
    for (int column = 0, x = 0; column < grid.best.width; column++) {
        while (x < cells.width && grid.across[x].first < column)
            x++;
        grid.first_cell[column] = x;
    }
    classify_t job = {frame, class_count, grid, *classes};
    smrf_pool_spans(context->pool, grid.best.height, ROWS_A_TASK, find_best, &job);
    smrf_pool_spans(context->pool, cells.height, ROWS_A_TASK, classify_rows, &job);
    return true;
}

/* The pixel of a grid over the frame that holds a segment's centre. */
static void find_centre(int place[2], const smrf_frame_t *frame, int segment, int width, int height)
{
    const smrf_moments_t *cells = &frame->segments.items[segment].cells;
    place[0] = smrf_min((int)((cells->x + 0.5f) * (float)width / (float)frame->width), width - 1);
    place[1] =
        smrf_min((int)((cells->y + 0.5f) * (float)height / (float)frame->height), height - 1);
}

typedef struct {
    const smrf_frame_t *frame;
    const smrf_nn_tensor_t *logits;
    const smrf_model_t *model;
    int32_t *sums;
    int *counts, step;
} energies_t;

/* For a segment that holds no scene pixel's centre. */
static void take_nearest_logits(const energies_t *job, int segment)
{
    const smrf_nn_tensor_t *logits = job->logits;
    int place[2];
    find_centre(place, job->frame, segment, 2 * logits->width, 2 * logits->height);
    for (int c = 0; c < smrf_model_net_classes(job->model); c++)
        job->sums[segment * job->step + c] =
            logits->bytes[smrf_net_logits_at(logits, place[0], place[1]) + c];
    job->counts[segment] = 1;
}

static void sums_to_energies(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const energies_t *job = opaque;
    const smrf_model_t *model = job->model;
    const int net_classes = smrf_model_net_classes(model), classes = model->class_count;
    for (int i = first; i < end; i++) {
        if (job->counts[i] == 0)
            take_nearest_logits(job, i);
        float odds[SMRF_MAX_CLASSES];
        float *energies = job->frame->node_energy + (ptrdiff_t)i * classes;
        smrf_logits_kernels(job->frame->context->isa)
            ->exponentiate(odds, job->sums + (ptrdiff_t)i * job->step,
                           1 / (float)(SMRF_NN_LOGIT_ONE * job->counts[i]), net_classes);
        memset(energies, 0, (size_t)classes * sizeof *energies);
        for (int c = 0; c < net_classes; c++)
            energies[smrf_model_group_of(model, c)] += odds[c];
    }
    smrf_logits_kernels(job->frame->context->isa)
        ->scale_logs(job->frame->node_energy + (ptrdiff_t)first * classes, (end - first) * classes,
                     -model->net.gain);
}

bool smrf_logits_energies(const smrf_frame_t *frame, const smrf_nn_tensor_t *logits,
                          const smrf_model_t *model)
{
    smrf_context_t *context = frame->context;
    const smrf_map_u16_t cells = frame->segments.cells;
    const int count = frame->segments.count, width = 2 * logits->width, height = 2 * logits->height;
    const int step = smrf_round_up(smrf_model_net_classes(model), SMRF_LOGIT_SPAN);
    energies_t job = {frame,
                      logits,
                      model,
                      SMRF_ZERO(&context->scratch, int32_t, count * step),
                      SMRF_ZERO(&context->scratch, int, count),
                      step};
    const int *cell_x = smrf_centres_in(&context->scratch, cells.width, width);
    uint16_t *segments = SMRF_NEW(&context->scratch, uint16_t, width);
    if (context->scratch.failed)
        return false;
    for (int y = 0; y < height; y++) {
        const uint16_t *row = SMRF_ROW(cells, smrf_centre_in(cells.height, y, height));
        for (int x = 0; x < width; x++)
            segments[x] = row[cell_x[x]];
        smrf_logits_kernels(context->isa)
            ->add_to_segments(job.sums, job.counts, step, segments, logits, y);
    }
    smrf_pool_spans(context->pool, count, SEGMENTS_A_TASK, sums_to_energies, &job);
    return true;
}
