/* A convolution and its normalisation, forwards and backwards. With P the input's patches, W the
 * weights and G the gradient of z, all three steps are products of matrices:
 *
 *     z = P W        the gradient of W is P' G        the gradient of P is G W'
 */
#include "core/nn/trainer.h"

#include <math.h>
#include <string.h>

#define RUNNING_SHARE 0.04f /* of each batch in the running statistics */
#define PIXELS_A_BLOCK 96   /* so that a block's patches and gradients stay in the cache */
#define WEIGHT_ROWS_A_TASK 144

static int pixels_of(const smrf_nn_state_t *state)
{
    return state->layout.width * state->layout.height;
}

static float *z_of(const smrf_nn_state_t *state, int sample)
{
    return state->z + (ptrdiff_t)sample * pixels_of(state) * state->node->channels;
}

static smrf_nn_row_t row_of(const smrf_nn_job_t *job, int sample, int y)
{
    const smrf_nn_state_t *to = job->to, *with = job->with;
    const smrf_nn_layer_t *layer = &to->node->layer;
    return (smrf_nn_row_t){
        .width = to->layout.width,
        .channels = layer->channels,
        .clipped = layer->activation == SMRF_NN_RELU,
        .z = z_of(to, sample) + (ptrdiff_t)y * to->layout.width * layer->channels,
        .values = smrf_nn_state_row(to, to->values, sample, y),
        .gradients = smrf_nn_state_row(to, to->gradients, sample, y),
        .with = layer->with ? smrf_nn_state_row(with, with->values, sample, y) : NULL,
        .with_gradients = layer->with ? smrf_nn_state_row(with, with->gradients, sample, y) : NULL,
    };
}

/* Has a kernel fill a sample's two sums of each channel. */
static void sum_rows(const smrf_nn_job_t *job, int sample,
                     void (*add)(float *, float *, const smrf_nn_row_t *))
{
    const int channels = job->to->node->channels;
    float *sums = job->to->sums + 2 * (ptrdiff_t)sample * channels;
    memset(sums, 0, 2 * (size_t)channels * sizeof *sums);
    for (int y = 0; y < job->to->layout.height; y++) {
        const smrf_nn_row_t row = row_of(job, sample, y);
        add(sums, sums + channels, &row);
    }
}

/* The first or second of a channel's sums, as a mean over the batch's pixels. */
static double batch_mean(const smrf_nn_job_t *job, int which, int channel)
{
    double sum = 0;
    for (int sample = 0; sample < job->trainer->samples; sample++)
        sum += job->to->sums[(2 * sample + which) * job->to->node->channels + channel];
    return sum / ((double)job->trainer->samples * pixels_of(job->to));
}

static void weigh_sample(void *opaque, int sample, int thread)
{
    (void)thread;
    const smrf_nn_job_t *job = opaque;
    const smrf_nn_state_t *to = job->to;
    job->trainer->kernels->multiply(&(smrf_nn_product_t){
        .c = z_of(to, sample),
        .a = smrf_nn_state_row(job->from, job->from->values, sample, 0),
        .b = to->effective,
        .c_rows = to->rows,
        .a_rows = to->centres,
        .a_columns = to->taps,
        .rows = pixels_of(to),
        .depth = to->node->fan_in,
        .columns = to->node->channels,
    });
    sum_rows(job, sample, job->trainer->kernels->add_moments);
}

static void choose_statistics(smrf_nn_channel_t *channel, const smrf_nn_job_t *job, int c)
{
    const double exact_mean = batch_mean(job, 0, c);
    const float mean = (float)exact_mean;
    const float variance = smrf_maxf((float)(batch_mean(job, 1, c) - exact_mean * exact_mean), 0) +
                           SMRF_NN_LEAST_VARIANCE;
    if (!job->trainer->started) {
        channel->running_mean = mean;
        channel->running_variance = variance;
    }
    if (!job->trainer->started && channel->trained) { /* so that it computes what it did */
        channel->shift.value += channel->gain.value * mean;
        channel->gain.value *= sqrtf(variance);
    }
    const bool own = smrf_nn_uses_batch(job->trainer, job->to);
    if (own) {
        channel->running_mean += RUNNING_SHARE * (mean - channel->running_mean);
        channel->running_variance += RUNNING_SHARE * (variance - channel->running_variance);
    }
    channel->mean = own ? mean : channel->running_mean;
    channel->variance = own ? variance : channel->running_variance;
}

static void activate_sample(void *opaque, int sample, int thread)
{
    (void)thread;
    const smrf_nn_job_t *job = opaque;
    for (int y = 0; y < job->to->layout.height; y++) {
        const smrf_nn_row_t row = row_of(job, sample, y);
        job->trainer->kernels->activate(&row, job->to->terms, job->to->terms + row.channels);
    }
}

void smrf_nn_conv_forward(smrf_nn_job_t *job)
{
    smrf_pool_t *pool = job->trainer->context->pool;
    const int count = job->to->node->channels;
    smrf_pool_run(pool, job->trainer->samples, weigh_sample, job);
    for (int c = 0; c < count; c++) {
        smrf_nn_channel_t *channel = &job->to->channels[c];
        choose_statistics(channel, job, c);
        const float scale = job->to->terms[c] = channel->gain.value / sqrtf(channel->variance);
        job->to->terms[count + c] = channel->shift.value - scale * channel->mean;
    }
    smrf_pool_run(pool, job->trainer->samples, activate_sample, job);
}

static void deactivate_sample(void *opaque, int sample, int thread)
{
    (void)thread;
    const smrf_nn_job_t *job = opaque;
    sum_rows(job, sample, job->trainer->kernels->deactivate);
}

/* With g the gradient after normalising and n the normalised z, the gradient of z is
 * scale * (g - mean(g) - n * mean(g n)); with fixed statistics it is scale * g. */
static void differentiate_channel(const smrf_nn_job_t *job, int c)
{
    const smrf_nn_state_t *to = job->to;
    smrf_nn_channel_t *channel = &to->channels[c];
    const float inverse = 1 / sqrtf(channel->variance), scale = channel->gain.value * inverse;
    const double g = batch_mean(job, 0, c);
    const float gn = inverse * (float)(batch_mean(job, 1, c) - channel->mean * g);
    const float pixels = (float)job->trainer->samples * (float)pixels_of(to);
    channel->shift.gradient = (float)g * pixels;
    channel->gain.gradient = gn * pixels;
    const float coupling = smrf_nn_uses_batch(job->trainer, to) ? scale : 0;
    to->terms[c] = scale;
    to->terms[to->node->channels + c] = -coupling * inverse * gn;
    to->terms[2 * to->node->channels + c] = coupling * (channel->mean * inverse * gn - (float)g);
}

static void differentiate_input(void *opaque, int sample, int thread)
{
    (void)thread;
    const smrf_nn_job_t *job = opaque;
    const smrf_nn_state_t *to = job->to, *from = job->from;
    for (int y = 0; y < to->layout.height; y++) {
        const smrf_nn_row_t row = row_of(job, sample, y);
        job->trainer->kernels->denormalise(&row, to->terms);
    }
    for (int first = 0; from->gradients && first < pixels_of(to); first += PIXELS_A_BLOCK)
        for (int tap = 0; tap < to->node->fan_in; tap += from->node->channels)
            job->trainer->kernels->multiply(&(smrf_nn_product_t){
                .c = smrf_nn_state_row(from, from->gradients, sample, 0) + to->taps[tap],
                .a = z_of(to, sample),
                .b = to->transposed + to->rows[tap],
                .c_rows = to->centres + first,
                .a_rows = to->rows + first,
                .a_columns = job->trainer->ramp,
                .rows = smrf_min(PIXELS_A_BLOCK, pixels_of(to) - first),
                .depth = to->node->channels,
                .columns = from->node->channels,
                .add = true,
            });
}

static void differentiate_weights(void *opaque, int first_row, int end_row, int thread)
{
    (void)thread;
    const smrf_nn_job_t *job = opaque;
    const smrf_nn_state_t *to = job->to;
    for (int sample = 0; sample < job->trainer->samples; sample++)
        for (int first = 0; first < pixels_of(to); first += PIXELS_A_BLOCK)
            job->trainer->kernels->multiply(&(smrf_nn_product_t){
                .c = to->weight_gradients,
                .a = smrf_nn_state_row(job->from, job->from->values, sample, 0),
                .b = z_of(to, sample) + to->rows[first],
                .c_rows = to->rows + first_row,
                .a_rows = to->taps + first_row,
                .a_columns = to->centres + first,
                .rows = end_row - first_row,
                .depth = smrf_min(PIXELS_A_BLOCK, pixels_of(to) - first),
                .columns = to->node->channels,
                .add = sample > 0 || first > 0,
            });
}

void smrf_nn_conv_backward(smrf_nn_job_t *job)
{
    smrf_pool_t *pool = job->trainer->context->pool;
    smrf_pool_run(pool, job->trainer->samples, deactivate_sample, job);
    for (int c = 0; c < job->to->node->channels; c++)
        differentiate_channel(job, c);
    smrf_pool_run(pool, job->trainer->samples, differentiate_input, job);
    smrf_pool_spans(pool, job->to->node->fan_in, WEIGHT_ROWS_A_TASK, differentiate_weights, job);
}
