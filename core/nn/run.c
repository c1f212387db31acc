/* Running a net: layer after layer, each split by rows among the threads. */
#include "core/nn/layout.h"
#include "core/nn/run_kernel.h"
#include "core/nn/winograd_kernel.h"

#include <string.h>

#define TASK_MULTIPLIES 3000000 /* about 10 microseconds */
#define MULTIPLIES_A_BYTE 16    /* what moving a byte costs, in the same time */

static void fill_border(uint8_t *values, const smrf_nn_node_t *node, smrf_nn_layout_t layout)
{
    size_t from = 0;
    for (int y = 0; y < layout.height; y++) {
        const size_t row = (size_t)layout.origin + (size_t)y * (size_t)layout.stride;
        memset(values + from, smrf_nn_padding(node), row - from);
        from = row + (size_t)layout.width * (size_t)node->channels;
    }
    memset(values + from, smrf_nn_padding(node), layout.size - from);
}

static smrf_nn_tensor_t make_tensor(smrf_arena_t *arena, const smrf_nn_node_t *node, int width,
                                    int height)
{
    const smrf_nn_layout_t layout = smrf_nn_layout(node, width, height);
    smrf_nn_tensor_t tensor = {layout.width,  layout.height, node->channels,
                               layout.stride, NULL,          NULL};
    if (node->layer.activation == SMRF_NN_LINEAR) {
        tensor.floats = SMRF_NEW(arena, float, layout.size);
    } else if ((tensor.bytes = SMRF_NEW(arena, uint8_t, layout.size))) {
        fill_border(tensor.bytes, node, layout);
        tensor.bytes += layout.origin;
    }
    return tensor;
}

bool smrf_nn_prepare(smrf_nn_pass_t *pass, smrf_arena_t *arena, const smrf_nn_t *net, int width,
                     int height)
{
    *pass = (smrf_nn_pass_t){
        .net = net,
        .tensors = SMRF_NEW(arena, smrf_nn_tensor_t, net->count),
        .taps = SMRF_NEW(arena, int *, net->count),
    };
    for (int i = 0; i < net->count && !arena->failed; i++) {
        const smrf_nn_node_t *node = &net->nodes[i];
        pass->tensors[i] = make_tensor(arena, node, width, height);
        const smrf_nn_tensor_t *from = &pass->tensors[node->layer.from];
        int *taps = pass->taps[i] = node->fan_in ? SMRF_NEW(arena, int, node->fan_in / 4) : NULL;
        for (int first = 0; taps && first < node->fan_in; first += from->channels) {
            const int tap = smrf_nn_tap(&node->layer, from->channels, from->stride, first);
            for (int c = 0; c < from->channels; c += 4)
                *taps++ = tap + c;
        }
    }
    return !arena->failed;
}

typedef struct {
    const smrf_winograd_kernels_t *kernels;
    const smrf_nn_winograd_t *layer;
} winograd_job_t;

static void run_groups(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const winograd_job_t *job = opaque;
    job->kernels->convolve(job->layer, first, end);
}

static void run_winograd(const smrf_nn_winograd_t *layer, smrf_context_t *context)
{
    const int tiles = smrf_div_up(layer->to->width, 2) * smrf_div_up(layer->to->height, 2);
    const size_t group_cost = SMRF_WINOGRAD_TILES * smrf_winograd_weights(layer->node);
    smrf_pool_spans(context->pool, smrf_div_up(tiles, SMRF_WINOGRAD_TILES),
                    (int)(TASK_MULTIPLIES / group_cost) + 1, run_groups,
                    &(winograd_job_t){smrf_winograd_kernels(context->isa), layer});
}

typedef struct {
    const smrf_nn_run_kernels_t *kernels;
    const smrf_nn_node_t *node;
    const int *taps;
    const smrf_nn_tensor_t *to, *from, *with;
} job_t;

static uint8_t *row_of(const smrf_nn_tensor_t *tensor, int y)
{
    return tensor->bytes ? tensor->bytes + smrf_nn_at(tensor, 0, y) : NULL;
}

static void convolve_row(const job_t *job, int y)
{
    const smrf_nn_layer_t *layer = &job->node->layer;
    job->kernels->convolve(&(smrf_nn_conv_row_t){
        .node = job->node,
        .taps = job->taps,
        .width = job->to->width,
        .from_step = layer->stride * job->from->channels,
        .from = row_of(job->from, y * layer->stride),
        .with = layer->with ? row_of(job->with, y) : NULL,
        .bytes = row_of(job->to, y),
        .floats = job->to->floats ? job->to->floats + smrf_nn_at(job->to, 0, y) : NULL,
    });
}

static void concatenate_row(const job_t *job, int y)
{
    const smrf_nn_tensor_t *to = job->to, *from = job->from, *with = job->with;
    job->kernels->copy(row_of(to, y), to->channels, row_of(from, y), from->channels, to->width,
                       from->channels);
    job->kernels->copy(row_of(to, y) + from->channels, to->channels,
                       row_of(with, smrf_min(y, with->height - 1)),
                       with->width == to->width ? with->channels : 0, to->width, with->channels);
}

static void pool(const smrf_nn_tensor_t *to, const smrf_nn_tensor_t *from)
{
    const int64_t pixels = (int64_t)from->width * from->height;
    for (int first = 0; first < from->channels; first += SMRF_NN_LANES) {
        int64_t sums[SMRF_NN_LANES] = {0};
        for (int y = 0; y < from->height; y++)
            for (int x = 0; x < from->width; x++)
                for (int c = 0; c < SMRF_NN_LANES; c++)
                    sums[c] += from->bytes[smrf_nn_at(from, x, y) + first + c];
        for (int c = 0; c < SMRF_NN_LANES; c++)
            to->bytes[first + c] = (uint8_t)((sums[c] + pixels / 2) / pixels);
    }
}

static void run_rows(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    const smrf_nn_tensor_t *to = job->to, *from = job->from;
    for (int y = first; y < end; y++) {
        switch (job->node->layer.op) {
        case SMRF_NN_CONV:
            convolve_row(job, y);
            break;
        case SMRF_NN_ADD:
            job->kernels->add(row_of(to, y), row_of(from, y), row_of(job->with, y),
                              to->width * to->channels);
            break;
        case SMRF_NN_CONCAT:
            concatenate_row(job, y);
            break;
        case SMRF_NN_UPSAMPLE:
            job->kernels->upsample(row_of(to, y), row_of(from, y / 2),
                                   row_of(from, smrf_min(y + 1, to->height - 1) / 2), to->width,
                                   to->channels);
            break;
        case SMRF_NN_GLOBAL_POOL:
            pool(to, from);
            break;
        case SMRF_NN_INPUT:
            break;
        }
    }
}

void smrf_nn_run(const smrf_nn_pass_t *pass, smrf_context_t *context)
{
    for (int i = 0; i < pass->net->count; i++) {
        const smrf_nn_node_t *node = &pass->net->nodes[i];
        if (node->layer.op == SMRF_NN_INPUT)
            continue;
        job_t job = {
            .kernels = smrf_nn_run_kernels(context->isa),
            .node = node,
            .taps = pass->taps[i],
            .to = &pass->tensors[i],
            .from = &pass->tensors[node->layer.from],
            .with = &pass->tensors[node->layer.with],
        };
        if (pass->winograd && node->winograd.weights) {
            run_winograd(
                &(smrf_nn_winograd_t){node, job.to, job.from, node->layer.with ? job.with : NULL},
                context);
            continue;
        }
        const int64_t row_cost =
            (int64_t)job.to->width * node->channels * (node->fan_in + MULTIPLIES_A_BYTE);
        smrf_pool_spans(context->pool, job.to->height, (int)(TASK_MULTIPLIES / row_cost) + 1,
                        run_rows, &job);
    }
}
