#include "core/learn/net/float_net.h"

#include <math.h>

bool smrf_float_net_init(smrf_float_net_t *net, smrf_arena_t *arena, int class_count,
                         smrf_random_t *random)
{
    *net = (smrf_float_net_t){.shape = smrf_net_shape(class_count), .class_count = class_count};
    net->parameter_count = net->shape.weight_count + net->shape.unit_count;
    net->parameters = SMRF_ZERO(arena, float, net->parameter_count);
    net->transposed = SMRF_NEW(arena, float, net->shape.weight_count);
    if (arena->failed)
        return false;
    for (int c = 0; c < class_count; c++)
        net->class_weights[c] = 1;
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        const smrf_layer_t *layer = &net->shape.layers[l];
        /* He et al.'s variance keeps the size of the values from layer to layer. */
        const float variance = (l < SMRF_NET_LAYERS - 1 ? 2 : 0.1f) / (float)layer->fan_in;
        for (int i = 0; i < layer->fan_in * layer->outputs; i++)
            net->parameters[layer->first_weight + i] = sqrtf(variance) * smrf_random_normal(random);
        smrf_float_net_transpose(net, l);
    }
    return true;
}

void smrf_float_net_transpose(smrf_float_net_t *net, int layer)
{
    const smrf_layer_t *shape = &net->shape.layers[layer];
    const int inputs = shape->inputs, outputs = shape->outputs;
    for (int tap = 0; tap < shape->fan_in / inputs; tap++) {
        const int first = shape->first_weight + tap * inputs * outputs;
        for (int o = 0; o < outputs; o++)
            for (int i = 0; i < inputs; i++)
                net->transposed[first + o * inputs + i] = net->parameters[first + i * outputs + o];
    }
}

/* Sets a unit's weights, scale and bias so that they give its float value from input bytes. */
static void quantise_unit(smrf_net_t *to, const smrf_float_net_t *net, int l, int output)
{
    const smrf_layer_t *layer = &net->shape.layers[l];
    const float *weights = net->parameters + layer->first_weight + output;
    const ptrdiff_t outputs = layer->outputs;
    float largest = 1e-6f;
    for (int k = 0; k < layer->fan_in; k++)
        largest = smrf_maxf(largest, fabsf(weights[k * outputs]));
    const float step = largest / SMRF_NET_MAX_WEIGHT;

    /* This many of the layer's inputs are the scene's own bytes, whose zero is not 0. */
    const int offset_inputs = l == 0 ? layer->fan_in : l == SMRF_NET_TRUNK ? SMRF_IN_CHANNELS : 0;
    int at_zero = 0;
    for (int k = 0; k < layer->fan_in; k++) {
        const int weight = (int)roundf(weights[k * outputs] / step);
        to->weights[layer->first_weight + (k / 4 * outputs + output) * 4 + k % 4] = (int8_t)weight;
        at_zero += k < offset_inputs ? weight * SMRF_NET_ZERO : 0;
    }
    const int unit = layer->first_unit + output;
    to->scales[unit] = step / SMRF_NET_ONE;
    to->biases[unit] =
        net->parameters[net->shape.weight_count + unit] - to->scales[unit] * (float)at_zero;
}

void smrf_float_net_quantise(smrf_net_t *to, const smrf_float_net_t *net, const float *offsets,
                             float gain)
{
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        const smrf_layer_t *layer = &net->shape.layers[l];
        for (int o = 0; o < layer->outputs; o++) {
            quantise_unit(to, net, l, o);
            float *scale = &to->scales[layer->first_unit + o];
            float *bias = &to->biases[layer->first_unit + o];
            if (l < SMRF_NET_LAYERS - 1) {
                *scale *= SMRF_NET_ONE;
                *bias = *bias * SMRF_NET_ONE + 0.5f; /* the kernel truncates */
            } else {
                *scale *= gain;
                *bias = (*bias + (o < net->class_count ? offsets[o] : 0)) * gain;
            }
        }
    }
}
