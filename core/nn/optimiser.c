/* One step of learning. A layer's weights move by Muon (Jordan et al., 2024): along their momentum,
 * with all of its singular values made about 1, so that rare directions learn as fast as common
 * ones. Each channel's weights are then scaled back to length 1, which takes the place of weight
 * decay. Gains and shifts move by Adam (Kingma and Ba, ICLR 2015).
 */
#include "core/nn/trainer.h"

#include <math.h>
#include <string.h>

#define MUON_MOMENTUM 0.92f
#define ADAM_MOMENTUM 0.9f
#define ADAM_SQUARE 0.99f
#define ADAM_RATE 0.5f /* as a share of the weights' learning rate */
#define TINY 1e-30f    /* keeps a gradient of 0 from dividing by 0 */

/* The Newton-Schulz iteration takes each singular value s to a s + b s^3 + c s^5. */
#define ITERATIONS 4
static const float a = 3.4445f, b = -4.7750f, c = 2.0315f;

size_t smrf_nn_update_floats(const smrf_nn_node_t *node)
{
    return 2 * (size_t)node->channels * (size_t)(node->fan_in + node->channels);
}

/* Adds each channel's squares in a matrix of the weights' shape to sums, which start at 0. */
static void sum_squares(float *restrict sums, const float *restrict matrix,
                        const smrf_nn_node_t *node)
{
    memset(sums, 0, (size_t)node->channels * sizeof *sums);
    for (int i = 0; i < node->fan_in; i++, matrix += node->channels)
        for (int first = 0; first < node->channels; first += SMRF_NN_LANES)
            for (int k = 0; k < SMRF_NN_LANES; k++)
                sums[first + k] += matrix[first + k] * matrix[first + k];
}

void smrf_nn_normalise_weights(const smrf_nn_state_t *state)
{
    const int channels = state->node->channels;
    float *restrict scales = state->terms, *restrict weights = state->weights;
    sum_squares(scales, weights, state->node);
    for (int k = 0; k < channels; k++)
        scales[k] = 1 / sqrtf(scales[k] + TINY);
    for (int i = 0; i < state->node->fan_in; i++, weights += channels)
        for (int first = 0; first < channels; first += SMRF_NN_LANES)
            for (int k = 0; k < SMRF_NN_LANES; k++)
                weights[first + k] *= scales[first + k];
}

static void mix(const smrf_nn_trainer_t *trainer, float *to, float keep, const float *from,
                float weight, int count)
{
    trainer->kernels->mix(to, 0, keep, from, 0, weight, 1, count);
}

/* x has the weights' shape, and is the start of the work space. The result lies in that too. */
static const float *orthogonalise(const smrf_nn_trainer_t *trainer, const smrf_nn_state_t *state,
                                  float *x)
{
    const int rows = state->node->fan_in, n = state->node->channels, size = rows * n;
    float *next = x + size, *gram = next + size, *factor = gram + (ptrdiff_t)n * n;
    const int *down = state->rows, *across = trainer->ramp;
    sum_squares(gram, x, state->node);
    float total = TINY;
    for (int k = 0; k < n; k++)
        total += gram[k];
    mix(trainer, x, 1 / sqrtf(total), x, 0, size);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        const smrf_nn_train_kernels_t *kernels = trainer->kernels;
        kernels->multiply(&(smrf_nn_product_t){gram, x, x, down, across, down, n, rows, n, false});
        kernels->multiply(
            &(smrf_nn_product_t){factor, gram, gram, down, down, across, n, n, n, false});
        mix(trainer, factor, c, gram, b, n * n);
        for (int k = 0; k < n; k++)
            factor[k * n + k] += a;
        kernels->multiply(
            &(smrf_nn_product_t){next, x, factor, down, down, across, rows, n, n, false});
        float *const done = next;
        next = x;
        x = done;
    }
    return x;
}

static void adam(smrf_nn_scalar_t *scalar, const smrf_nn_trainer_t *trainer, float rate)
{
    const float gradient = scalar->gradient;
    scalar->momentum += (1 - ADAM_MOMENTUM) * (gradient - scalar->momentum);
    scalar->square += (1 - ADAM_SQUARE) * (gradient * gradient - scalar->square);
    scalar->value -= rate * scalar->momentum / (1 - trainer->momentum_left) /
                     sqrtf(scalar->square / (1 - trainer->square_left) + TINY);
}

typedef struct {
    const smrf_nn_trainer_t *trainer;
    float rate;
} job_t;

static float rate_of(const job_t *job, const smrf_nn_channel_t *channel)
{
    return channel->trained && !channel->unrestrained ? job->rate * job->trainer->trained_share
                                                      : job->rate;
}

static void update_layer(void *opaque, int index, int thread)
{
    const job_t *job = opaque;
    const smrf_nn_trainer_t *trainer = job->trainer;
    const smrf_nn_state_t *state = &trainer->layers[index];
    const int fan_in = state->node->fan_in, channels = state->node->channels;
    const int size = fan_in * channels;
    if (size == 0)
        return;
    float *step = trainer->work + (size_t)thread * trainer->work_size;
    mix(trainer, state->momentum, MUON_MOMENTUM, state->weight_gradients, 1, size);
    memcpy(step, state->weight_gradients, (size_t)size * sizeof *step);
    mix(trainer, step, 1, state->momentum, MUON_MOMENTUM, size); /* Nesterov's look ahead */
    /* With fewer inputs than channels, an orthogonal matrix has columns shorter than 1. */
    const float stretch = sqrtf((float)channels / (float)smrf_min(channels, fan_in));
    const float *restrict direction = orthogonalise(trainer, state, step);
    float *restrict rates = state->terms, *restrict weights = state->weights;
    for (int k = 0; k < channels; k++)
        rates[k] = rate_of(job, &state->channels[k]) * stretch;
    for (int row = 0; row < size; row += channels)
        for (int first = 0; first < channels; first += SMRF_NN_LANES)
            for (int k = 0; k < SMRF_NN_LANES; k++)
                weights[row + first + k] -= rates[first + k] * direction[row + first + k];
    smrf_nn_normalise_weights(state);
    smrf_nn_publish_weights(state, trainer->frozen);
    for (int k = 0; k < channels; k++) {
        const float rate = ADAM_RATE * rate_of(job, &state->channels[k]);
        adam(&state->channels[k].gain, trainer, rate);
        adam(&state->channels[k].shift, trainer, rate);
    }
}

void smrf_nn_update(smrf_nn_trainer_t *trainer, float learning_rate)
{
    trainer->momentum_left *= ADAM_MOMENTUM;
    trainer->square_left *= ADAM_SQUARE;
    job_t job = {trainer, learning_rate};
    smrf_pool_run(trainer->context->pool, trainer->count, update_layer, &job);
}
