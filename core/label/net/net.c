/* Running the net: the trunk row by row, then the head on batches of pieces. */
#include "core/label/net/net_kernel.h"
#include "core/label/net/scene.h"

#include <string.h>

#define BATCH 32
#define TASK_MULTIPLIES 2000000 /* about 10 microseconds */

typedef struct {
    const smrf_net_kernels_t *kernels;
    const smrf_scene_t *scene;
    smrf_net_pass_t *pass;
    smrf_filter_t filters[SMRF_NET_LAYERS];
    smrf_piece_sums_t *sums;
    int layer; /* the one that is running */
} run_t;

static smrf_filter_t make_filter(smrf_arena_t *arena, const smrf_net_pass_t *pass,
                                 const smrf_net_t *net, int l)
{
    const smrf_layer_t *layer = &pass->shape.layers[l];
    int *places = SMRF_NEW(arena, int, layer->fan_in / 4);
    for (int tap = 0, quad = 0; places && tap < layer->taps; tap++)
        for (int input = 0; input < layer->inputs; input += 4)
            places[quad++] = smrf_layer_tap(layer, &pass->grids[layer->from], tap) + input;
    return (smrf_filter_t){
        .outputs = layer->outputs,
        .quads = layer->fan_in / 4,
        .places = places,
        .from_step = layer->stride * layer->inputs,
        .to_step = layer->outputs,
        .weights = net->weights + layer->first_weight,
        .scale = net->scales[l],
        .biases = net->biases + layer->first_unit,
    };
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

static uint8_t *pixel_of(const smrf_net_pass_t *pass, int grid, int x, int y)
{
    return pass->values[grid] + smrf_grid_at(&pass->grids[grid], x, y);
}

static void sum_first_layer(const run_t *run)
{
    const smrf_scene_t *scene = run->scene;
    for (int y = 0; y < scene->height; y++)
        run->kernels->add_pixels(run->sums, scene->piece_at + (ptrdiff_t)y * scene->width,
                                 pixel_of(run->pass, 1, 0, y), scene->width);
}

static void trunk_rows(void *job, int first, int end, int thread)
{
    (void)thread;
    const run_t *run = job;
    const smrf_net_pass_t *pass = run->pass;
    const int l = run->layer, stride = pass->shape.layers[l].stride;
    if (l == 1 && first == 0) /* while the other threads get on with this layer */
        sum_first_layer(run);
    for (int y = first; y < end; y++)
        run->kernels->activate(pixel_of(pass, l + 1, 0, y), pixel_of(pass, l, 0, y * stride),
                               pass->grids[l + 1].width, &run->filters[l]);
}

static void mean_of_first_layer(uint8_t *restrict to, const run_t *run, int index)
{
    const smrf_scene_t *scene = run->scene;
    const smrf_piece_t *piece = &scene->pieces[index];
    if (piece->count == 0) {
        const int x = smrf_clamp((int)(piece->x + 0.5f), 0, scene->width - 1);
        const int y = smrf_clamp((int)(piece->y + 0.5f), 0, scene->height - 1);
        memcpy(to, pixel_of(run->pass, 1, x, y), SMRF_NET_LANES);
        return;
    }
    const uint16_t *sums = run->sums[index].of;
    const float share = 1 / (float)piece->count;
    for (int c = 0; c < SMRF_NET_LANES; c++)
        to[c] = (uint8_t)((float)sums[c] * share + 0.5f);
}

static void make_column(const run_t *run, int index)
{
    const smrf_net_pass_t *pass = run->pass;
    const smrf_piece_t *piece = &run->scene->pieces[index];
    uint8_t *column = pixel_of(pass, SMRF_NET_COLUMNS, index, 0);
    memcpy(column, piece->depth.of, SMRF_DEPTH_CUES);
    mean_of_first_layer(column + SMRF_DEPTH_CUES, run, index);
    column += SMRF_DEPTH_CUES + SMRF_NET_LANES;
    for (int l = 0; l < SMRF_NET_TRUNK; l++) {
        const smrf_layer_t *layer = &pass->shape.layers[l];
        if (!layer->in_column)
            continue;
        const smrf_corners_t corners =
            smrf_grid_corners(&pass->grids[l + 1], layer->shrink, piece->x, piece->y);
        run->kernels->interpolate(column, pass->values[l + 1], &corners, layer->outputs);
        column += layer->outputs;
    }
}

static void head_pieces(void *job, int first, int end, int thread)
{
    (void)thread;
    const run_t *run = job;
    const smrf_net_pass_t *pass = run->pass;
    for (int i = first; i < end; i++)
        make_column(run, i);
    for (int l = SMRF_NET_TRUNK; l < SMRF_NET_LAYERS; l++) {
        const smrf_filter_t *filter = &run->filters[l];
        const uint8_t *from = pixel_of(pass, l + 1, first, 0);
        if (l < SMRF_NET_LAYERS - 1)
            run->kernels->activate(pixel_of(pass, l + 2, first, 0), from, end - first, filter);
        else
            run->kernels->score(pass->scores + (ptrdiff_t)first * filter->outputs, from,
                                end - first, filter);
    }
}

static bool make_grids(smrf_net_pass_t *pass, smrf_arena_t *arena, const smrf_scene_t *scene)
{
    smrf_net_grids(pass->grids, &pass->shape, scene);
    pass->scores = SMRF_NEW(arena, float, pass->grids[SMRF_NET_GRIDS - 1].size);
    for (int g = 0; g < SMRF_NET_GRIDS - 1; g++) {
        const smrf_grid_t *grid = &pass->grids[g];
        pass->values[g] = SMRF_NEW(arena, uint8_t, grid->size);
        if (arena->failed)
            return false;
        if (g < SMRF_NET_COLUMNS)
            fill_border(pass->values[g], grid, g == 0 ? SMRF_NET_ZERO : 0);
        else
            memset(pixel_of(pass, g, scene->piece_count, 0), 0,
                   (size_t)(grid->size - scene->piece_count * grid->channels));
    }
    return true;
}

static bool prepare(run_t *run, smrf_net_pass_t *pass, smrf_context_t *context,
                    const smrf_net_t *net, int class_count, const smrf_scene_t *scene)
{
    smrf_arena_t *scratch = &context->scratch;
    *run = (run_t){
        .kernels = smrf_net_kernels(context->isa),
        .pass = pass,
        .sums = SMRF_NEW(scratch, smrf_piece_sums_t, scene->piece_count),
    };
    pass->shape = smrf_net_shape(class_count);
    if (!make_grids(pass, scratch, scene))
        return false;
    for (int l = 0; l < SMRF_NET_LAYERS; l++)
        run->filters[l] = make_filter(scratch, pass, net, l);
    return !scratch->failed;
}

/* The scene has the size and the number of pieces that the run was prepared for. */
static void go_forward(run_t *run, smrf_pool_t *pool, const smrf_scene_t *scene)
{
    const smrf_net_pass_t *pass = run->pass;
    run->scene = scene;
    memset(run->sums, 0, (size_t)scene->piece_count * sizeof *run->sums);
    smrf_scene_encode(pass->values[0], &pass->grids[0], pool, scene);
    for (run->layer = 0; run->layer < SMRF_NET_TRUNK; run->layer++) {
        const smrf_grid_t *grid = &pass->grids[run->layer + 1];
        const int row_multiplies =
            grid->width * grid->channels * pass->shape.layers[run->layer].fan_in;
        smrf_pool_spans(pool, grid->height, smrf_div_up(TASK_MULTIPLIES, row_multiplies),
                        trunk_rows, run);
    }
    smrf_pool_spans(pool, scene->piece_count, BATCH, head_pieces, run);
}

bool smrf_net_run(smrf_net_pass_t *pass, smrf_context_t *context, const smrf_net_t *net,
                  int class_count, const smrf_scene_t *scene)
{
    run_t run;
    if (!prepare(&run, pass, context, net, class_count, scene))
        return false;
    go_forward(&run, context->pool, scene);
    return true;
}

static int area_of(const smrf_piece_t *piece)
{
    return smrf_max(piece->count, 1);
}

/* A segment's score is the mean of its pieces', by area, over the scene's views. */
bool smrf_net_energies(float *energies, smrf_context_t *context, const smrf_net_t *net,
                       int class_count, const smrf_scene_t *scene)
{
    run_t run;
    smrf_net_pass_t pass;
    smrf_scene_t views[2] = {*scene};
    const int view_count = scene->both_ways ? 2 : 1;
    int *areas = SMRF_ZERO(&context->scratch, int, scene->segment_count);
    if (!areas || (scene->both_ways && !smrf_scene_mirror(&views[1], &context->scratch, scene)) ||
        !prepare(&run, &pass, context, net, class_count, scene))
        return false;
    for (int i = 0; i < scene->piece_count; i++)
        areas[scene->pieces[i].segment] += view_count * area_of(&scene->pieces[i]);
    memset(energies, 0, (size_t)scene->segment_count * (size_t)class_count * sizeof *energies);
    for (int view = 0; view < view_count; view++) {
        go_forward(&run, context->pool, &views[view]);
        for (ptrdiff_t i = 0; i < scene->piece_count; i++) {
            const smrf_piece_t *piece = &scene->pieces[i];
            float *row = energies + (ptrdiff_t)piece->segment * class_count;
            const float *scores = pass.scores + i * pass.grids[SMRF_NET_GRIDS - 1].channels;
            const float share = (float)area_of(piece) / (float)areas[piece->segment];
            for (int c = 0; c < class_count; c++)
                row[c] -= share * scores[c];
        }
    }
    return true;
}
