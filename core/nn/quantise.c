/* Between a trainer's floats and a net's integers. Each channel has a step of its own, which puts
 * its largest weight at SMRF_NN_MAX_WEIGHT. */
#include "core/nn/trainer.h"

#include <math.h>
#include <string.h>

#define LEAST_SCALE 1e-20f /* a scale of 0 would mean untrained */

/* An activation's byte or float is one * the value + zero. Bytes are rounded down, so their zero
 * has a half more. */
static const struct {
    float one, zero;
} units[] = {
    [SMRF_NN_RELU] = {SMRF_NN_ONE, 0.5f},
    [SMRF_NN_LINEAR] = {1, 0},
    [SMRF_NN_LOGITS] = {SMRF_NN_LOGIT_ONE, SMRF_NN_LOGIT_ZERO + 0.5f},
};

static void find_steps(float *steps, const smrf_nn_state_t *state)
{
    const int channels = state->node->channels;
    const float *weights = state->weights;
    for (int c = 0; c < channels; c++)
        steps[c] = LEAST_SCALE;
    for (int i = 0; i < state->node->fan_in; i++, weights += channels)
        for (int c = 0; c < channels; c++)
            steps[c] = smrf_maxf(steps[c], fabsf(weights[c]) * (1.0f / SMRF_NN_MAX_WEIGHT));
}

static int whole_steps(float weight, float step)
{
    return (int)(weight / step + (SMRF_NN_MAX_WEIGHT + 1.5f)) - (SMRF_NN_MAX_WEIGHT + 1);
}

static void transpose(const smrf_nn_state_t *state)
{
    const smrf_nn_node_t *node = state->node;
    const int inputs = node->fan_in / (node->layer.size * node->layer.size);
    float *to = state->transposed;
    for (int tap = 0; tap < node->fan_in; tap += inputs)
        for (int c = 0; c < node->channels; c++)
            for (int i = tap; i < tap + inputs; i++)
                *to++ = state->effective[i * node->channels + c];
}

void smrf_nn_publish_weights(const smrf_nn_state_t *state, bool rounded)
{
    const int channels = state->node->channels, count = state->node->fan_in * channels;
    memcpy(state->effective, state->weights, (size_t)count * sizeof(float));
    if (rounded) {
        float *steps = state->terms;
        find_steps(steps, state);
        for (float *row = state->effective; row < state->effective + count; row += channels)
            for (int c = 0; c < channels; c++)
                row[c] = steps[c] * (float)whole_steps(row[c], steps[c]);
    }
    if (state->transposed)
        transpose(state);
}

void smrf_nn_dequantise(const smrf_nn_state_t *state)
{
    const smrf_nn_node_t *node = state->node;
    const float one = units[node->layer.activation].one, zero = units[node->layer.activation].zero;
    for (int c = 0; c < node->channels; c++) {
        smrf_nn_channel_t *channel = &state->channels[c];
        channel->trained = node->scales[c] != 0;
        if (!channel->trained)
            continue;
        float squares = 0;
        for (int i = 0; i < node->fan_in; i++) {
            const float weight = *smrf_nn_weight(node, i, c);
            state->weights[i * node->channels + c] = weight;
            squares += weight * weight;
        }
        channel->gain.value = node->scales[c] * sqrtf(squares) * SMRF_NN_ONE / one;
        channel->shift.value = (node->biases[c] - zero) / one;
    }
}

static void quantise_layer(const smrf_nn_node_t *node, const smrf_nn_state_t *state)
{
    const float one = units[node->layer.activation].one, zero = units[node->layer.activation].zero;
    float *steps = node->scales;
    find_steps(steps, state);
    for (int c = 0; c < node->channels; c++) {
        for (int i = 0; i < node->fan_in; i++)
            *smrf_nn_weight(node, i, c) =
                (int8_t)whole_steps(state->weights[i * node->channels + c], steps[c]);
        const smrf_nn_channel_t *channel = &state->channels[c];
        const float norm_scale = channel->gain.value / sqrtf(channel->running_variance);
        const float scale = one * norm_scale * steps[c] / SMRF_NN_ONE;
        node->scales[c] = scale != 0 ? scale : LEAST_SCALE;
        node->biases[c] = one * (channel->shift.value - norm_scale * channel->running_mean) + zero;
    }
}

void smrf_nn_quantise(smrf_nn_t *net, const smrf_nn_trainer_t *trainer)
{
    for (int i = 0; i < net->count; i++)
        if (net->nodes[i].fan_in)
            quantise_layer(&net->nodes[i], &trainer->layers[i]);
    smrf_nn_transform_weights(net, trainer->context->isa);
}
