/* The loss on one crop, and its gradient by back-propagation.
 *
 *   loss = -sum_pieces sum_c area(piece, c) weight(c) log softmax(scores)_c / sum area(piece, c)
 *
 * where area counts the piece's pixels whose true class is c.
 */
#include "core/base/exp_log.h"
#include "core/learn/net/float_kernel.h"
#include "core/learn/net/float_net.h"

/* What a layer reads or writes: a grid of pixels, or a row for each piece. */
typedef struct {
    smrf_grid_t grid;
    float *values, *gradients;
    int count; /* of pixels or pieces */
    int *at;   /* where each starts */
} tensor_t;

/* How a layer's outputs map to its inputs. */
typedef struct {
    const smrf_layer_t *shape;
    tensor_t *from, *to;
    int *centres; /* for each output, its place in from */
    int *taps;    /* for each of fan_in, its offset from there */
} wiring_t;

/* The input, the trunk's layers, the columns, the head's layers. */
enum {
    COLUMNS = SMRF_NET_TRUNK + 1,
    TENSORS = SMRF_NET_LAYERS + 2
};

typedef struct {
    const smrf_float_kernels_t *kernels;
    smrf_arena_t *scratch;
    const smrf_float_net_t *net;
    const smrf_scene_t *scene;
    tensor_t tensors[TENSORS];
    wiring_t wirings[SMRF_NET_LAYERS];
} pass_t;

static int *multiples(smrf_arena_t *arena, int count, int step)
{
    int *list = SMRF_NEW(arena, int, count);
    for (int i = 0; list && i < count; i++)
        list[i] = i * step;
    return list;
}

/* The places in a grid of every stride-th pixel each way. */
static int *places(smrf_arena_t *arena, const smrf_grid_t *grid, int stride)
{
    int *list = SMRF_NEW(arena, int, grid->width * grid->height);
    for (int y = 0, i = 0; list && y < grid->height; y += stride)
        for (int x = 0; x < grid->width; x += stride)
            list[i++] = smrf_grid_at(grid, x, y);
    return list;
}

static void make_tensor(tensor_t *tensor, smrf_arena_t *arena, smrf_grid_t grid)
{
    *tensor = (tensor_t){
        .grid = grid,
        .values = SMRF_ZERO(arena, float, grid.size),
        .gradients = SMRF_ZERO(arena, float, grid.size),
        .count = grid.width * grid.height,
        .at = places(arena, &grid, 1),
    };
}

static smrf_grid_t rows_of(int count, int channels)
{
    return (smrf_grid_t){
        .width = count, .height = 1, .channels = channels, .size = count * channels};
}

static bool wire(pass_t *pass)
{
    const smrf_net_shape_t *shape = &pass->net->shape;
    const int pieces = pass->scene->piece_count;
    smrf_grid_t grids[SMRF_NET_TRUNK + 1];
    smrf_net_grids(grids, shape, pass->scene->width, pass->scene->height);
    make_tensor(&pass->tensors[0], pass->scratch, grids[0]);
    make_tensor(&pass->tensors[COLUMNS], pass->scratch, rows_of(pieces, shape->column_width));
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        const smrf_layer_t *layer = &shape->layers[l];
        const bool trunk = l < SMRF_NET_TRUNK;
        tensor_t *from = &pass->tensors[trunk ? l : l + 1];
        make_tensor(from + 1, pass->scratch,
                    trunk ? grids[l + 1] : rows_of(pieces, layer->outputs));
        int *taps = multiples(pass->scratch, layer->fan_in, 1);
        for (int k = 0; trunk && taps && k < layer->fan_in; k++)
            taps[k] = smrf_layer_tap(layer, &from->grid, k);
        int *centres = trunk ? places(pass->scratch, &from->grid, layer->stride) : from->at;
        pass->wirings[l] = (wiring_t){layer, from, from + 1, centres, taps};
    }
    return !pass->scratch->failed;
}

static bool encode(pass_t *pass)
{
    const tensor_t *input = &pass->tensors[0];
    uint8_t *bytes = SMRF_NEW(pass->scratch, uint8_t, input->grid.size);
    if (!bytes)
        return false;
    smrf_scene_encode(bytes, &input->grid, NULL, pass->scene);
    for (int i = 0; i < input->count; i++) {
        float *restrict to = input->values + input->at[i];
        const uint8_t *restrict from = bytes + input->at[i];
        for (int c = 0; c < SMRF_IN_CHANNELS; c++)
            to[c] = (float)(from[c] - SMRF_NET_ZERO) / SMRF_NET_ONE;
    }
    return true;
}

static void forward(const pass_t *pass, int l)
{
    const wiring_t *wiring = &pass->wirings[l];
    const float *parameters = pass->net->parameters;
    pass->kernels->multiply(&(smrf_product_t){
        .to = wiring->to->values,
        .to_rows = wiring->to->at,
        .a = wiring->from->values,
        .a_rows = wiring->centres,
        .a_columns = wiring->taps,
        .b = parameters + wiring->shape->first_weight,
        .rows = wiring->to->count,
        .depth = wiring->shape->fan_in,
        .width = wiring->shape->outputs,
        .start = parameters + pass->net->shape.weight_count + wiring->shape->first_unit,
        .clip = l < SMRF_NET_LAYERS - 1,
    });
}

/* Going forwards, adds a share of a pixel to part of a column; going back, the column's gradient
 * to the pixel's. */
static void link(const pass_t *pass, int column_at, int tensor, int at, float share, bool back)
{
    const tensor_t *columns = &pass->tensors[COLUMNS], *source = &pass->tensors[tensor];
    const int channels = source->grid.channels;
    if (back)
        pass->kernels->add_scaled(source->gradients + at, columns->gradients + column_at, share,
                                  channels);
    else
        pass->kernels->add_scaled(columns->values + column_at, source->values + at, share,
                                  channels);
}

static void link_columns(const pass_t *pass, bool back)
{
    const smrf_scene_t *scene = pass->scene;
    const int *column_at = pass->tensors[COLUMNS].at;
    for (int i = 0; i < pass->tensors[0].count; i++) {
        const int piece = scene->piece_at[i];
        const float share = 1 / (float)scene->pieces[piece].count;
        if (!back)
            link(pass, column_at[piece], 0, pass->tensors[0].at[i], share, back);
        link(pass, column_at[piece] + SMRF_IN_CHANNELS, 1, pass->tensors[1].at[i], share, back);
    }
    for (int l = 0, offset = SMRF_IN_CHANNELS + SMRF_NET_LANES; l < SMRF_NET_TRUNK; l++) {
        const smrf_layer_t *layer = &pass->net->shape.layers[l];
        if (!layer->in_column)
            continue;
        for (int i = 0; i < scene->piece_count; i++) {
            const smrf_corners_t corners = smrf_grid_corners(
                &pass->tensors[l + 1].grid, layer->shrink, scene->pieces[i].x, scene->pieces[i].y);
            for (int k = 0; k < 4; k++)
                link(pass, column_at[i] + offset, l + 1, corners.at[k],
                     (float)corners.weight[k] / 256, back);
        }
        offset += layer->outputs;
    }
}

static float labelled_area(const smrf_crop_t *crop)
{
    float area = 0;
    for (int i = 0; i < crop->scene.piece_count; i++)
        for (int k = 0; k < SMRF_TRUTH_CLASSES; k++)
            area += crop->truths[i].shares[k] * (float)crop->scene.pieces[i].count;
    return area;
}

/* Returns the loss, and sets the gradient of the scores. */
static float judge(const pass_t *pass, const smrf_crop_t *crop)
{
    const tensor_t *last = &pass->tensors[TENSORS - 1];
    const int classes = pass->net->class_count;
    const float total_area = smrf_maxf(labelled_area(crop), 1);
    float loss = 0;
    for (int i = 0; i < last->count; i++) {
        const float *scores = last->values + last->at[i];
        float *gradients = last->gradients + last->at[i];
        float top = scores[0], sum = 0, odds[SMRF_MAX_CLASSES];
        for (int c = 1; c < classes; c++)
            top = smrf_maxf(top, scores[c]);
        for (int c = 0; c < classes; c++)
            sum += odds[c] = smrf_exp(smrf_maxf(scores[c] - top, -20));
        const float area = (float)crop->scene.pieces[i].count / total_area;
        const float log_sum = top + smrf_log(sum);
        float total_weight = 0;
        for (int k = 0; k < SMRF_TRUTH_CLASSES; k++) {
            const int label = crop->truths[i].labels[k];
            const float weight = area * crop->truths[i].shares[k] * pass->net->class_weights[label];
            loss += weight * (log_sum - scores[label]);
            gradients[label] -= weight;
            total_weight += weight;
        }
        for (int c = 0; c < classes; c++)
            gradients[c] += total_weight * odds[c] / sum;
    }
    return loss;
}

/* The gradient of a layer's outputs before they were clipped, with no border. */
static const float *unclipped_gradient(const pass_t *pass, int l)
{
    const tensor_t *to = pass->wirings[l].to;
    if (l == SMRF_NET_LAYERS - 1)
        return to->gradients;
    const int row = to->grid.width * to->grid.channels;
    float *packed = SMRF_NEW(pass->scratch, float, row * to->grid.height);
    for (int y = 0; packed && y < to->grid.height; y++) {
        const int at = smrf_grid_at(&to->grid, 0, y);
        pass->kernels->pass_unclipped(packed + (ptrdiff_t)y * row, to->gradients + at,
                                      to->values + at, row);
    }
    return packed;
}

static bool backward(float *gradient, const pass_t *pass, int l)
{
    const wiring_t *wiring = &pass->wirings[l];
    const smrf_layer_t *layer = wiring->shape;
    const int count = wiring->to->count, outputs = layer->outputs;
    const float *deltas = unclipped_gradient(pass, l);
    const int *rows = multiples(pass->scratch, smrf_max(count, layer->fan_in), outputs);
    const int *columns = multiples(pass->scratch, outputs, 1);
    if (pass->scratch->failed)
        return false;

    float *biases = gradient + pass->net->shape.weight_count + layer->first_unit;
    for (int i = 0; i < count; i++)
        pass->kernels->add_scaled(biases, deltas + rows[i], 1, outputs);
    pass->kernels->multiply(&(smrf_product_t){
        .to = gradient + layer->first_weight,
        .to_rows = rows,
        .a = wiring->from->values,
        .a_rows = wiring->taps,
        .a_columns = wiring->centres,
        .b = deltas,
        .rows = layer->fan_in,
        .depth = count,
        .width = outputs,
    });
    for (int k = 0; l > 0 && k < layer->fan_in; k += layer->inputs) {
        pass->kernels->multiply(&(smrf_product_t){
            .to = wiring->from->gradients + wiring->taps[k],
            .to_rows = wiring->centres,
            .a = deltas,
            .a_rows = rows,
            .a_columns = columns,
            .b = pass->net->transposed + layer->first_weight + (ptrdiff_t)k * outputs,
            .rows = count,
            .depth = outputs,
            .width = layer->inputs,
        });
    }
    return true;
}

bool smrf_float_net_gradient(float *gradient, float *loss, smrf_context_t *context,
                             const smrf_float_net_t *net, const smrf_crop_t *crop)
{
    pass_t pass = {
        .kernels = smrf_float_kernels(context->isa),
        .scratch = &context->scratch,
        .net = net,
        .scene = &crop->scene,
    };
    if (!wire(&pass) || !encode(&pass))
        return false;
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        if (l == SMRF_NET_TRUNK)
            link_columns(&pass, false);
        forward(&pass, l);
    }
    *loss = judge(&pass, crop);

    memset(gradient, 0, (size_t)net->parameter_count * sizeof *gradient);
    for (int l = SMRF_NET_LAYERS - 1; l >= 0; l--) {
        if (!backward(gradient, &pass, l))
            return false;
        if (l == SMRF_NET_TRUNK)
            link_columns(&pass, true);
    }
    return true;
}
