/* Setting a trainer up, and the way in and out of it. */
#include "core/base/random.h"
#include "core/nn/trainer.h"

#define WARM_UP_STEPS 40
#define FIRST_OUTPUT_GAIN 0.3f /* an untrained output starts near 0 */

static void make_tables(const smrf_nn_state_t *state, const smrf_nn_state_t *from, int row_count)
{
    const smrf_nn_node_t *node = state->node;
    const int inputs = from->node->channels, stride = from->layout.stride;
    for (int i = 0; i < node->fan_in; i++)
        state->taps[i] = smrf_nn_tap(&node->layer, inputs, stride, i);
    for (int y = 0, pixel = 0; y < state->layout.height; y++)
        for (int x = 0; x < state->layout.width; x++)
            state->centres[pixel++] = node->layer.stride * (y * stride + x * inputs);
    for (int i = 0; i < row_count; i++)
        state->rows[i] = i * node->channels;
}

static bool make_convolution(smrf_nn_state_t *state, smrf_arena_t *arena,
                             const smrf_nn_trainer_t *trainer, smrf_random_t *random)
{
    const smrf_nn_node_t *node = state->node;
    const smrf_nn_state_t *from = &trainer->layers[node->layer.from];
    const int pixels = state->layout.width * state->layout.height;
    const int weights = node->fan_in * node->channels;
    const int row_count = smrf_max(pixels, smrf_max(node->fan_in, node->channels));
    state->z =
        SMRF_NEW(arena, float, (size_t)trainer->samples *(size_t)pixels *(size_t)node->channels);
    state->weights = SMRF_NEW(arena, float, weights);
    state->weight_gradients = SMRF_NEW(arena, float, weights);
    state->momentum = SMRF_ZERO(arena, float, weights);
    state->effective = SMRF_NEW(arena, float, weights);
    state->transposed = from->gradients ? SMRF_NEW(arena, float, weights) : NULL;
    state->channels = SMRF_ZERO(arena, smrf_nn_channel_t, node->channels);
    state->sums = SMRF_NEW(arena, float, 2 * trainer->samples * node->channels);
    state->terms = SMRF_NEW(arena, float, 3 * node->channels);
    state->taps = SMRF_NEW(arena, int, node->fan_in);
    state->centres = SMRF_NEW(arena, int, pixels);
    state->rows = SMRF_NEW(arena, int, row_count);
    if (arena->failed)
        return false;
    make_tables(state, from, row_count);
    for (int i = 0; i < weights; i++)
        state->weights[i] = smrf_random_normal(random);
    for (int c = 0; c < node->channels; c++)
        state->channels[c].gain.value =
            node->layer.activation == SMRF_NN_RELU ? 1 : FIRST_OUTPUT_GAIN;
    smrf_nn_dequantise(state);
    smrf_nn_normalise_weights(state);
    smrf_nn_publish_weights(state, false);
    return true;
}

static bool has_weights_before(const smrf_nn_trainer_t *trainer, const smrf_nn_layer_t *layer)
{
    return layer->op == SMRF_NN_CONV || trainer->layers[layer->from].gradients ||
           trainer->layers[layer->with].gradients;
}

smrf_nn_trainer_t *smrf_nn_trainer_make(smrf_arena_t *arena, smrf_context_t *context,
                                        const smrf_nn_t *net, smrf_nn_batch_t batch, uint64_t seed)
{
    smrf_nn_trainer_t *trainer = SMRF_NEW(arena, smrf_nn_trainer_t, 1);
    smrf_nn_state_t *layers = SMRF_ZERO(arena, smrf_nn_state_t, net->count);
    if (arena->failed)
        return NULL;
    *trainer = (smrf_nn_trainer_t){
        .context = context,
        .kernels = smrf_nn_train_kernels(context->isa),
        .count = net->count,
        .samples = batch.samples,
        .layers = layers,
        .trained_share = 1,
        .momentum_left = 1,
        .square_left = 1,
    };
    for (int i = 0; i < SMRF_NN_MAX_CHANNELS; i++)
        trainer->ramp[i] = i;
    smrf_random_t random = {seed};
    for (int i = 0; i < net->count; i++) {
        const smrf_nn_node_t *node = layers[i].node = &net->nodes[i];
        layers[i].layout = smrf_nn_layout(node, batch.width, batch.height);
        const size_t size = (size_t)batch.samples * layers[i].layout.size;
        layers[i].values = SMRF_NEW(arena, float, size);
        if (has_weights_before(trainer, &node->layer))
            layers[i].gradients = SMRF_NEW(arena, float, size);
        if (arena->failed ||
            (node->fan_in && !make_convolution(&layers[i], arena, trainer, &random)))
            return NULL;
        for (size_t k = 0; k < size; k++)
            layers[i].values[k] = (float)smrf_nn_padding(node) / SMRF_NN_ONE;
        if (smrf_nn_update_floats(node) > trainer->work_size)
            trainer->work_size = smrf_nn_update_floats(node);
    }
    trainer->work =
        SMRF_NEW(arena, float, trainer->work_size *(size_t)smrf_pool_threads(context->pool));
    return trainer->work ? trainer : NULL;
}

void smrf_nn_freeze(smrf_nn_trainer_t *trainer)
{
    trainer->frozen = true;
    for (int i = 0; i < trainer->count; i++)
        if (trainer->layers[i].weights)
            smrf_nn_publish_weights(&trainer->layers[i], true);
}

void smrf_nn_restrain(smrf_nn_trainer_t *trainer, float share)
{
    trainer->trained_share = share;
}

void smrf_nn_unrestrain(smrf_nn_trainer_t *trainer, int layer, int channel)
{
    trainer->layers[layer].channels[channel].unrestrained = true;
}

void smrf_nn_set_input(smrf_nn_trainer_t *trainer, int layer, int sample,
                       const smrf_nn_tensor_t *bytes)
{
    const smrf_nn_state_t *state = &trainer->layers[layer];
    enum {
        RUN = SMRF_NN_LANES / 2
    }; /* a fixed count, which the compiler turns into vectors */
    for (int y = 0; y < state->layout.height; y++) {
        const uint8_t *restrict from = bytes->bytes + smrf_nn_at(bytes, 0, y);
        float *restrict to = smrf_nn_state_row(state, state->values, sample, y);
        for (int i = 0; i < state->layout.width * bytes->channels; i += RUN)
            for (int k = 0; k < RUN; k++)
                to[i + k] = (float)from[i + k] / SMRF_NN_ONE;
    }
}

static smrf_nn_tensor_t tensor_of(const smrf_nn_state_t *state, float *floats, int sample)
{
    const smrf_nn_layout_t *layout = &state->layout;
    return (smrf_nn_tensor_t){
        layout->width,  layout->height, state->node->channels,
        layout->stride, NULL,           smrf_nn_state_row(state, floats, sample, 0)};
}

smrf_nn_tensor_t smrf_nn_outputs(const smrf_nn_trainer_t *trainer, int layer, int sample)
{
    return tensor_of(&trainer->layers[layer], trainer->layers[layer].values, sample);
}

smrf_nn_tensor_t smrf_nn_output_gradients(const smrf_nn_trainer_t *trainer, int layer, int sample)
{
    return tensor_of(&trainer->layers[layer], trainer->layers[layer].gradients, sample);
}

float smrf_nn_schedule(int step, int steps)
{
    const int warm_up = smrf_clamp(steps / 10, 1, WARM_UP_STEPS);
    return smrf_minf((float)(step + 1) / (float)warm_up, (float)(steps - step) / (float)steps);
}
