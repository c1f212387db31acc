#include "tests/unit/core/nn/every_layer.h"

#include <math.h>

smrf_nn_t *every_layer_net(void)
{
    static const smrf_nn_layer_t layers[LAYERS] = {
        [IMAGE] = SMRF_NN_INPUT_OF(8, 1),
        [SIDE] = SMRF_NN_INPUT_OF(16, 2),
        [STEM] = SMRF_NN_CONV3(IMAGE, 16, 1),
        [DOWN] = SMRF_NN_DOWN(STEM, 32),
        [DILATED] = SMRF_NN_CONV3(DOWN, 48, 2),
        [JOINED] = {SMRF_NN_CONCAT, .from = DILATED, .with = SIDE},
        [DEEP] = SMRF_NN_DOWN(JOINED, 80),
        [POOL] = {SMRF_NN_GLOBAL_POOL, .from = DEEP},
        [CONTEXT] = {SMRF_NN_CONCAT, .from = DEEP, .with = POOL},
        [MIXED] = SMRF_NN_CONV1(CONTEXT, 32),
        [UP] = {SMRF_NN_UPSAMPLE, .from = MIXED},
        [RESIDUAL] = SMRF_NN_CONV3(DILATED, 32, 1, .with = UP),
        [SUM] = {SMRF_NN_ADD, .from = RESIDUAL, .with = DOWN},
        [UP_AGAIN] = {SMRF_NN_UPSAMPLE, .from = SUM},
        [SCORES] = SMRF_NN_CONV1(UP_AGAIN, 16, .activation = SMRF_NN_LINEAR),
        [LOGITS] = SMRF_NN_CONV1(SUM, 64, .activation = SMRF_NN_LOGITS),
    };
    return smrf_nn_create(layers, LAYERS, NULL);
}

void fill_randomly(const smrf_nn_tensor_t *tensor, smrf_random_t *random)
{
    for (int y = 0; y < tensor->height; y++)
        for (int i = 0; i < tensor->width * tensor->channels; i++)
            tensor->bytes[smrf_nn_at(tensor, 0, y) + i] =
                (uint8_t)smrf_random_below(random, SMRF_NN_TOP + 1);
}

static double byte_at(const smrf_nn_pass_t *pass, int layer, int x, int y, int channel)
{
    const smrf_nn_tensor_t *tensor = &pass->tensors[layer];
    if (x < 0 || y < 0 || x >= tensor->width || y >= tensor->height)
        return pass->net->nodes[layer].layer.op == SMRF_NN_INPUT ? SMRF_NN_ZERO : 0;
    return tensor->bytes[smrf_nn_at(tensor, x, y) + channel];
}

static double convolved(const smrf_nn_pass_t *pass, const smrf_nn_node_t *node, int x, int y, int c)
{
    const smrf_nn_layer_t *layer = &node->layer;
    const int reach = layer->size / 2;
    double sum = 0;
    for (int dy = -reach, input = 0; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++)
            for (int k = 0; k < pass->tensors[layer->from].channels; k++)
                sum += *smrf_nn_weight(node, input++, c) *
                       byte_at(pass, layer->from, layer->stride * x + layer->dilation * dx,
                               layer->stride * y + layer->dilation * dy, k);
    const double value = node->scales[c] * sum + node->biases[c] +
                         (layer->with ? byte_at(pass, layer->with, x, y, c) : 0);
    if (layer->activation == SMRF_NN_LINEAR)
        return value;
    return fmin(fmax(value - 0.5, 0), layer->activation == SMRF_NN_RELU ? SMRF_NN_TOP : 255);
}

static double mean_over(const smrf_nn_pass_t *pass, int layer, const int x[2], const int y[2],
                        int c)
{
    double sum = 0;
    int count = 0;
    for (int v = y[0]; v <= smrf_min(y[1], pass->tensors[layer].height - 1); v++)
        for (int u = x[0]; u <= smrf_min(x[1], pass->tensors[layer].width - 1); u++, count++)
            sum += byte_at(pass, layer, u, v, c);
    return sum / count;
}

double defined_value(const smrf_nn_pass_t *pass, int layer, int x, int y, int channel)
{
    const smrf_nn_node_t *node = &pass->net->nodes[layer];
    const int from = node->layer.from, with = node->layer.with;
    const int first = pass->tensors[from].channels, spread = pass->net->nodes[with].shrink != 0;
    const int everywhere[2] = {0, SMRF_MAX_SIDE};
    switch (node->layer.op) {
    case SMRF_NN_CONV:
        return convolved(pass, node, x, y, channel);
    case SMRF_NN_ADD:
        return fmin(byte_at(pass, from, x, y, channel) + byte_at(pass, with, x, y, channel),
                    SMRF_NN_TOP);
    case SMRF_NN_CONCAT:
        return channel < first ? byte_at(pass, from, x, y, channel)
                               : byte_at(pass, with, spread * x, spread * y, channel - first);
    case SMRF_NN_UPSAMPLE:
        return mean_over(pass, from, (int[]){x / 2, (x + 1) / 2}, (int[]){y / 2, (y + 1) / 2},
                         channel);
    case SMRF_NN_GLOBAL_POOL:
        return mean_over(pass, from, everywhere, everywhere, channel);
    default:
        return byte_at(pass, layer, x, y, channel);
    }
}
