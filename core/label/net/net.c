/* Running the net: the trunk row by row, then the head on batches of pieces. */
#include "core/label/net/net_kernel.h"
#include "core/label/net/scene.h"

#include <string.h>

#define BATCH 64
#define MAX_COLUMN_WIDTH 256
#define TASK_MULTIPLIES 2000000 /* about 20 microseconds */

typedef struct {
    const smrf_net_kernels_t *kernels;
    const smrf_scene_t *scene;
    smrf_net_shape_t shape;
    smrf_filter_t *filters;
    smrf_grid_t grids[SMRF_NET_TRUNK + 1];
    uint8_t *values[SMRF_NET_TRUNK + 1];
    smrf_piece_sums_t *sums;
    float *scores; /* a row a piece, as wide as the last layer */
    int layer;     /* the one that is running */
} run_t;

static void prepare_filter(run_t *run, const smrf_net_t *net, int l)
{
    const smrf_layer_t *layer = &run->shape.layers[l];
    smrf_filter_t *filter = &run->filters[l];
    const bool trunk = l < SMRF_NET_TRUNK;
    filter->outputs = layer->outputs;
    filter->groups = layer->fan_in / 4;
    filter->step = trunk ? layer->stride * run->grids[l].channels : layer->inputs;
    for (int g = 0; g < filter->groups; g++)
        filter->taps[g] = trunk ? smrf_layer_tap(layer, &run->grids[l], 4 * g) : 4 * g;
    filter->weights = net->weights + layer->first_weight;
    filter->scales = net->scales + layer->first_unit;
    filter->biases = net->biases + layer->first_unit;
}

static void fill_border(uint8_t *values, const smrf_grid_t *grid, int zero)
{
    int from = 0;
    for (int y = 0; y < grid->height; y++) {
        memset(values + from, zero, (size_t)(smrf_grid_at(grid, 0, y) - from));
        from = smrf_grid_at(grid, grid->width, y);
    }
    memset(values + from, zero, (size_t)(grid->size - from));
}

static void trunk_rows(void *job, int first, int end, int thread)
{
    (void)thread;
    const run_t *run = job;
    const int l = run->layer, stride = run->shape.layers[l].stride;
    const smrf_grid_t *from = &run->grids[l], *to = &run->grids[l + 1];
    for (int y = first; y < end; y++)
        run->kernels->activate(run->values[l + 1] + smrf_grid_at(to, 0, y),
                               run->values[l] + smrf_grid_at(from, 0, y * stride), to->width,
                               &run->filters[l]);
}

static void add_pixels(const run_t *run, smrf_piece_sums_t *sums, const int32_t *piece_at, int x,
                       int y, int count)
{
    run->kernels->add_pixels(sums, piece_at, run->values[0] + smrf_grid_at(&run->grids[0], x, y),
                             run->values[1] + smrf_grid_at(&run->grids[1], x, y), count);
}

static void make_column(uint8_t *column, const run_t *run, int index)
{
    const smrf_scene_t *scene = run->scene;
    const smrf_piece_t *piece = &scene->pieces[index];
    if (piece->count == 0)
        add_pixels(run, run->sums, &index, smrf_clamp((int)(piece->x + 0.5f), 0, scene->width - 1),
                   smrf_clamp((int)(piece->y + 0.5f), 0, scene->height - 1), 1);
    run->kernels->mean(column, &run->sums[index], smrf_max(piece->count, 1));
    column += SMRF_IN_CHANNELS + SMRF_NET_LANES;
    for (int l = 0; l < SMRF_NET_TRUNK; l++) {
        const smrf_layer_t *layer = &run->shape.layers[l];
        if (!layer->in_column)
            continue;
        const smrf_corners_t corners =
            smrf_grid_corners(&run->grids[l + 1], layer->shrink, piece->x, piece->y);
        run->kernels->interpolate(column, run->values[l + 1], &corners, layer->outputs);
        column += layer->outputs;
    }
}

static void head_batch(void *job, int task, int thread)
{
    (void)thread;
    const run_t *run = job;
    const int first = task * BATCH, count = smrf_min(BATCH, run->scene->piece_count - first);
    uint8_t buffers[2][BATCH * MAX_COLUMN_WIDTH];
    for (int i = 0; i < count; i++)
        make_column(buffers[0] + (ptrdiff_t)i * run->shape.column_width, run, first + i);
    int from = 0;
    for (int l = SMRF_NET_TRUNK; l < SMRF_NET_LAYERS - 1; l++, from = !from)
        run->kernels->activate(buffers[!from], buffers[from], count, &run->filters[l]);
    const smrf_filter_t *last = &run->filters[SMRF_NET_LAYERS - 1];
    run->kernels->score(run->scores + (ptrdiff_t)first * last->outputs, buffers[from], count, last);
}

/* A segment's score is the mean of its pieces', by area. */
static void merge_pieces(float *energies, int *areas, const run_t *run, int class_count)
{
    const smrf_scene_t *scene = run->scene;
    const int width = run->filters[SMRF_NET_LAYERS - 1].outputs;
    for (ptrdiff_t i = 0; i < scene->piece_count; i++) {
        const smrf_piece_t *piece = &scene->pieces[i];
        float *row = energies + (ptrdiff_t)piece->segment * class_count;
        const float *scores = run->scores + i * width;
        if (i < scene->segment_count) {
            areas[i] = piece->count;
            for (int c = 0; c < class_count; c++)
                row[c] = -scores[c];
            continue;
        }
        areas[piece->segment] += piece->count;
        const float share = (float)piece->count / (float)areas[piece->segment];
        for (int c = 0; c < class_count; c++)
            row[c] -= share * (scores[c] + row[c]);
    }
}

bool smrf_net_energies(float *energies, smrf_context_t *context, const smrf_net_t *net,
                       int class_count, const smrf_scene_t *scene)
{
    smrf_arena_t *scratch = &context->scratch;
    run_t run = {
        .kernels = smrf_net_kernels(context->isa),
        .scene = scene,
        .shape = smrf_net_shape(class_count),
        .filters = SMRF_NEW(scratch, smrf_filter_t, SMRF_NET_LAYERS),
        .sums = SMRF_ZERO(scratch, smrf_piece_sums_t, scene->piece_count),
    };
    const int score_count = scene->piece_count * run.shape.layers[SMRF_NET_LAYERS - 1].outputs;
    run.scores = SMRF_NEW(scratch, float, score_count);
    int *areas = SMRF_NEW(scratch, int, scene->segment_count);
    smrf_net_grids(run.grids, &run.shape, scene->width, scene->height);
    for (int g = 0; g <= SMRF_NET_TRUNK; g++)
        run.values[g] = SMRF_NEW(scratch, uint8_t, run.grids[g].size);
    if (scratch->failed)
        return false;
    for (int g = 0; g <= SMRF_NET_TRUNK; g++)
        fill_border(run.values[g], &run.grids[g], g == 0 ? SMRF_NET_ZERO : 0);
    for (int l = 0; l < SMRF_NET_LAYERS; l++)
        prepare_filter(&run, net, l);

    smrf_scene_encode(run.values[0], &run.grids[0], context->pool, scene);
    for (run.layer = 0; run.layer < SMRF_NET_TRUNK; run.layer++) {
        const smrf_grid_t *grid = &run.grids[run.layer + 1];
        const int row_multiplies =
            grid->width * grid->channels * run.shape.layers[run.layer].fan_in;
        smrf_pool_spans(context->pool, grid->height, smrf_div_up(TASK_MULTIPLIES, row_multiplies),
                        trunk_rows, &run);
    }
    for (int y = 0; y < scene->height; y++)
        add_pixels(&run, run.sums, scene->piece_at + (ptrdiff_t)y * scene->width, 0, y,
                   scene->width);
    smrf_pool_run(context->pool, smrf_div_up(scene->piece_count, BATCH), head_batch, &run);
    merge_pieces(energies, areas, &run, class_count);
    return true;
}
