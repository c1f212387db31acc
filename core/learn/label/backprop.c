/* The gradient of the loss on one crop, by back-propagation.
 *
 *   loss = -sum_pieces sum_c area(piece, c) weight(c) log softmax(scores)_c / sum area(piece, c)
 *
 * where area counts the piece's pixels whose true class is c.
 *
 * A layer's deltas, the gradient by its outputs, are rounded at random to 7 bits (Gupta et al.,
 * "Deep learning with limited numerical precision", ICML 2015). Both of the products that follow
 * are then filters for the net's own integer kernel:
 *
 *   by its inputs    the turned weights, applied to the deltas
 *   by its weights   the deltas, applied to the inputs. The kernel sums quads of bytes, so here a
 *                    quad holds one channel of four pixels, one from each band of the grid.
 */
#include "core/base/exp_log.h"
#include "core/label/net/net_kernel.h"
#include "core/learn/label/learn_kernel.h"
#include "core/learn/label/student.h"

#define LARGEST_DELTA 62.5f /* which cannot round to more than SMRF_NET_MAX_WEIGHT */

typedef struct {
    const smrf_net_kernels_t *net_kernels;
    const smrf_learn_kernels_t *kernels;
    smrf_arena_t *scratch;
    smrf_random_t *random;
    const smrf_student_t *student;
    const smrf_scene_t *scene;
    smrf_net_pass_t pass;
    float *slopes;        /* the gradient by the grid in hand, with no border */
    float *column_slopes; /* and by the columns */
} job_t;

/* Bytes with no border, filled up with zeros to whole bands. */
typedef struct {
    uint8_t *bytes;
    int band_rows, band_size;
    float unit; /* what a step from SMRF_NET_ZERO stands for */
} deltas_t;

static int packed_size(const smrf_grid_t *grid)
{
    return grid->width * grid->height * grid->channels;
}

static float labelled_area(const smrf_crop_t *crop)
{
    float area = 0;
    for (int i = 0; i < crop->scene.piece_count; i++)
        for (int k = 0; k < SMRF_TRUTH_CLASSES; k++)
            area += crop->truths[i].shares[k] * (float)crop->scene.pieces[i].count;
    return area;
}

/* Sets the slopes of the scores. */
static void judge(const job_t *job, const smrf_crop_t *crop)
{
    const smrf_grid_t *grid = &job->pass.grids[SMRF_NET_GRIDS - 1];
    const int classes = job->student->class_count;
    const float total_area = smrf_maxf(labelled_area(crop), 1);
    memset(job->slopes, 0, (size_t)grid->size * sizeof(float));
    for (ptrdiff_t i = 0; i < crop->scene.piece_count; i++) {
        const float *scores = job->pass.scores + i * grid->channels;
        float *slopes = job->slopes + i * grid->channels;
        float top = scores[0], sum = 0, odds[SMRF_MAX_CLASSES];
        for (int c = 1; c < classes; c++)
            top = smrf_maxf(top, scores[c]);
        for (int c = 0; c < classes; c++)
            sum += odds[c] = smrf_exp(smrf_maxf(scores[c] - top, -20));
        const float area = (float)crop->scene.pieces[i].count / total_area;
        float total_weight = 0;
        for (int k = 0; k < SMRF_TRUTH_CLASSES; k++) {
            const int label = crop->truths[i].labels[k];
            const float weight =
                area * crop->truths[i].shares[k] * job->student->class_weights[label];
            slopes[label] -= weight;
            total_weight += weight;
        }
        for (int c = 0; c < classes; c++)
            slopes[c] += total_weight / sum * odds[c];
    }
}

static void spread_to_first_layer(const job_t *job)
{
    const smrf_scene_t *scene = job->scene;
    const ptrdiff_t width = job->pass.grids[SMRF_NET_COLUMNS].channels;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)scene->width * scene->height; i++) {
        const int piece = scene->piece_at[i];
        job->kernels->add_scaled(job->slopes + i * SMRF_NET_LANES,
                                 job->column_slopes + piece * width + SMRF_DEPTH_CUES,
                                 1 / (float)scene->pieces[piece].count, SMRF_NET_LANES);
    }
}

/* Adds to a trunk layer's slopes those of its part of the columns, which starts at offset. */
static void spread_to_corners(const job_t *job, const smrf_layer_t *layer, int offset)
{
    smrf_grid_t packed = job->pass.grids[layer->from + 1];
    packed.origin = 0;
    packed.stride = packed.width * packed.channels;
    const ptrdiff_t width = job->pass.grids[SMRF_NET_COLUMNS].channels;
    for (int i = 0; i < job->scene->piece_count; i++) {
        const smrf_piece_t *piece = &job->scene->pieces[i];
        const smrf_corners_t corners =
            smrf_grid_corners(&packed, layer->shrink, piece->x, piece->y);
        for (int k = 0; k < 4; k++)
            if (corners.weight[k])
                job->kernels->add_scaled(job->slopes + corners.at[k],
                                         job->column_slopes + i * width + offset,
                                         (float)corners.weight[k] / 256, layer->outputs);
    }
}

static deltas_t round_slopes(const job_t *job, int g)
{
    const smrf_grid_t *grid = &job->pass.grids[g];
    const int row = grid->width * grid->channels, count = packed_size(grid);
    const int padded = smrf_round_up(count, SMRF_ALIGN);
    deltas_t deltas = {.band_rows = smrf_div_up(grid->height, SMRF_NET_BANDS)};
    deltas.band_size = deltas.band_rows * row;
    deltas.bytes = SMRF_NEW(job->scratch, uint8_t, SMRF_NET_BANDS * deltas.band_size);
    if (!deltas.bytes)
        return deltas;
    memset(job->slopes + count, 0, (size_t)(padded - count) * sizeof(float));
    deltas.unit = job->kernels->largest_size(job->slopes, count) / LARGEST_DELTA;
    job->kernels->round_deltas(deltas.bytes, job->slopes, 1 / deltas.unit,
                               (uint32_t)smrf_random_next(job->random), padded);
    memset(deltas.bytes + count, SMRF_NET_ZERO,
           (size_t)(SMRF_NET_BANDS * deltas.band_size - count));
    for (ptrdiff_t y = 0; g < SMRF_NET_GRIDS - 1 && y < grid->height; y++)
        job->kernels->silence_clipped(deltas.bytes + y * row,
                                      job->pass.values[g] + smrf_grid_at(grid, 0, (int)y), row);
    return deltas;
}

/* The quads of count bytes from each band, and then spare zeros. */
static uint8_t *interleaved(const job_t *job, const uint8_t *from, int band, uint8_t zero,
                            int count, int spare)
{
    const ptrdiff_t size = SMRF_NET_BANDS * (ptrdiff_t)count;
    uint8_t *quads = SMRF_NEW(job->scratch, uint8_t, size + spare + SMRF_NET_BANDS * SMRF_ALIGN);
    if (quads) {
        job->kernels->interleave(quads, from, band, zero, count);
        memset(quads + size, 0, (size_t)spare);
    }
    return quads;
}

static bool by_parameters(float *gradient, const job_t *job, const smrf_layer_t *layer,
                          const deltas_t *deltas)
{
    static const float zeros[SMRF_NET_MAX_WIDTH];
    static const uint8_t ones[4] = {1, 1, 1, 1};
    const smrf_grid_t *from = &job->pass.grids[layer->from];
    const int width = job->pass.grids[layer->from + 1].width, outputs = layer->outputs;
    const int band = deltas->band_rows * layer->stride * from->stride;
    const int reach = -smrf_layer_tap(layer, from, 0);
    const uint8_t *inputs = interleaved(job, job->pass.values[layer->from] + from->origin - reach,
                                        band, 0, band + 2 * layer->dilation * from->stride, 0);
    const int quads = smrf_round_up(width * deltas->band_rows, 2);
    int *places = SMRF_ZERO(job->scratch, int, quads);
    smrf_filter_t filter = {
        .outputs = outputs,
        .quads = quads,
        .places = places,
        .from_step = 4,
        .to_step = outputs,
        .weights = (const int8_t *)interleaved(job, deltas->bytes, deltas->band_size, SMRF_NET_ZERO,
                                               deltas->band_size, 4 * outputs),
        .scale = deltas->unit,
        .biases = zeros,
    };
    if (job->scratch->failed)
        return false;
    float *biases = gradient + job->pass.shape.weight_count + layer->first_unit;
    job->net_kernels->score(biases, ones, 1, &filter);

    for (int y = 0; y < deltas->band_rows; y++)
        for (int x = 0; x < width; x++)
            *places++ = 4 * layer->stride * (y * from->stride + x * from->channels);
    filter.scale = deltas->unit / SMRF_NET_ONE;
    float *weights = gradient + layer->first_weight;
    for (int tap = 0; tap < layer->taps; tap++)
        job->net_kernels->score(weights + (ptrdiff_t)tap * layer->inputs * outputs,
                                inputs + 4 * (ptrdiff_t)(reach + smrf_layer_tap(layer, from, tap)),
                                layer->inputs, &filter);
    for (ptrdiff_t k = 0; k < layer->offset_inputs; k++)
        job->kernels->add_scaled(weights + k * outputs, biases,
                                 -(float)SMRF_NET_ZERO / SMRF_NET_ONE, outputs);
    return true;
}

/* Sets the slopes of the inputs whose x and y leave these remainders over the stride. deltas is
 * laid out as the layer's outputs. */
static void by_inputs_at(float *slopes, const job_t *job, int l, const uint8_t *deltas, float unit,
                         int odd_x, int odd_y)
{
    const smrf_layer_t *layer = &job->pass.shape.layers[l];
    const smrf_grid_t *from = &job->pass.grids[layer->from], *to = from + 1;
    const int stride = layer->stride, inputs = layer->inputs;
    int places[SMRF_NET_MAX_FAN_IN / 4];
    float biases[SMRF_NET_MAX_COLUMN] = {0};
    smrf_filter_t filter = {
        .outputs = inputs,
        .places = places,
        .from_step = layer->outputs,
        .to_step = stride * inputs,
        .scale = unit * job->student->units[l],
        .biases = biases,
    };
    for (ptrdiff_t t = 0; t < layer->taps; t++) {
        const int tap = smrf_turned_tap(layer, (int)t);
        const int x = odd_x - layer->dilation * (tap % 3 - 1);
        const int y = odd_y - layer->dilation * (tap / 3 - 1);
        if (x % stride || y % stride)
            continue;
        if (!filter.weights)
            filter.weights = job->student->turned[l] + t * inputs * layer->outputs;
        for (int o = 0; o < layer->outputs; o += 4)
            places[filter.quads++] = y / stride * to->stride + x / stride * to->channels + o;
        for (int i = 0; i < inputs; i++)
            biases[i] -= (float)(SMRF_NET_ZERO * job->student->turned_sums[l][t * inputs + i]);
    }
    for (int i = 0; i < inputs; i++)
        biases[i] *= filter.scale;
    for (int y = odd_y; y < from->height; y += stride)
        job->net_kernels->score(slopes + (ptrdiff_t)(y * from->width + odd_x) * inputs,
                                deltas + smrf_grid_at(to, 0, y / stride),
                                smrf_div_up(from->width - odd_x, stride), &filter);
}

static bool by_inputs(float *slopes, const job_t *job, int l, const deltas_t *deltas)
{
    const smrf_layer_t *layer = &job->pass.shape.layers[l];
    const smrf_grid_t *grid = &job->pass.grids[layer->from + 1];
    uint8_t *bordered = SMRF_NEW(job->scratch, uint8_t, grid->size);
    if (!bordered)
        return false;
    const size_t row = (size_t)grid->width * (size_t)grid->channels;
    memset(bordered, SMRF_NET_ZERO, (size_t)grid->size);
    for (int y = 0; y < grid->height; y++)
        memcpy(bordered + smrf_grid_at(grid, 0, y), deltas->bytes + (size_t)y * row, row);
    for (int y = 0; y < layer->stride; y++)
        for (int x = 0; x < layer->stride; x++)
            by_inputs_at(slopes, job, l, bordered, deltas->unit, x, y);
    return true;
}

static bool go_back(float *gradient, const job_t *job)
{
    int offset = job->pass.grids[SMRF_NET_COLUMNS].channels;
    for (int l = SMRF_NET_LAYERS - 1; l >= 0; l--) {
        const smrf_layer_t *layer = &job->pass.shape.layers[l];
        const int g = layer->from + 1;
        if (l == SMRF_NET_TRUNK - 1)
            memset(job->slopes, 0, (size_t)packed_size(&job->pass.grids[g]) * sizeof(float));
        if (layer->in_column)
            spread_to_corners(job, layer, offset -= layer->outputs);
        if (l == 0)
            spread_to_first_layer(job);
        const deltas_t deltas = round_slopes(job, g);
        float *next = l == SMRF_NET_TRUNK ? job->column_slopes : job->slopes;
        if (!deltas.bytes || !by_parameters(gradient, job, layer, &deltas) ||
            (l > 0 && !by_inputs(next, job, l, &deltas)))
            return false;
    }
    return true;
}

bool smrf_student_gradient(float *gradient, smrf_context_t *context, smrf_random_t *random,
                           const smrf_student_t *student, const smrf_crop_t *crop)
{
    job_t job = {
        .net_kernels = smrf_net_kernels(context->isa),
        .kernels = smrf_learn_kernels(context->isa),
        .scratch = &context->scratch,
        .random = random,
        .student = student,
        .scene = &crop->scene,
    };
    if (!smrf_net_run(&job.pass, context, student->rounded, student->class_count, &crop->scene))
        return false;
    int most = 0;
    for (int g = 0; g < SMRF_NET_GRIDS; g++)
        most = smrf_max(most, packed_size(&job.pass.grids[g]));
    job.slopes = SMRF_NEW(job.scratch, float, smrf_round_up(most, SMRF_ALIGN));
    job.column_slopes = SMRF_NEW(job.scratch, float, job.pass.grids[SMRF_NET_COLUMNS].size);
    if (job.scratch->failed)
        return false;
    judge(&job, crop);
    return go_back(gradient, &job);
}
