/* The forward and backward passes over the graph. Every layer but a convolution is a weighted sum
 * of its inputs, so one description of it serves both ways: backwards, the same weights carry the
 * gradients from the layer to its inputs. */
#include "core/nn/trainer.h"

#include <string.h>

typedef struct {
    smrf_nn_job_t job;
    bool backwards;
} pass_t;

/* Where a row of pixels starts in a layer, and how far apart they lie. */
typedef struct {
    const smrf_nn_state_t *state;
    int x, y, channel, step;
} strip_t;

static float *start_of(strip_t strip, float *floats, int sample)
{
    return smrf_nn_state_row(strip.state, floats, sample, strip.y) +
           (ptrdiff_t)strip.x * strip.state->node->channels + strip.channel;
}

/* to += weight * from, over width pixels of all of from's channels. */
static void add_strip(const pass_t *pass, int sample, strip_t to, strip_t from, float weight,
                      int width)
{
    const smrf_nn_train_kernels_t *kernels = pass->job.trainer->kernels;
    const int channels = from.state->node->channels;
    const int to_step = to.step * to.state->node->channels, from_step = from.step * channels;
    if (!pass->backwards)
        kernels->mix(start_of(to, to.state->values, sample), to_step, 1,
                     start_of(from, from.state->values, sample), from_step, weight, width,
                     channels);
    else if (from.state->gradients)
        kernels->mix(start_of(from, from.state->gradients, sample), from_step, 1,
                     start_of(to, to.state->gradients, sample), to_step, weight, width, channels);
}

/* Even pixels lie on the input's, and odd ones between two; past the last, that one counts twice.
 */
static void upsample_row(const pass_t *pass, int sample, int y)
{
    const smrf_nn_state_t *to = pass->job.to, *from = pass->job.from;
    const int width = to->layout.width, half = from->layout.width;
    const int first = y / 2, last = smrf_min(y + 1, to->layout.height - 1) / 2;
    const float weight = first == last ? 1 : 0.5f;
    for (int row = first; row <= last; row++) {
        const strip_t even = {to, 0, y, 0, 2}, odd = {to, 1, y, 0, 2};
        add_strip(pass, sample, even, (strip_t){from, 0, row, 0, 1}, weight, half);
        add_strip(pass, sample, odd, (strip_t){from, 0, row, 0, 1}, weight / 2, width / 2);
        add_strip(pass, sample, odd, (strip_t){from, 1, row, 0, 1}, weight / 2, half - 1);
        add_strip(pass, sample, (strip_t){to, width - 1, y, 0, 0},
                  (strip_t){from, half - 1, row, 0, 0}, weight / 2, width % 2 == 0);
    }
}

static void link_row(const pass_t *pass, int sample, int y)
{
    const smrf_nn_state_t *to = pass->job.to, *from = pass->job.from, *with = pass->job.with;
    const smrf_nn_op_t op = to->node->layer.op;
    const int width = from->layout.width, spread = with->node->shrink != 0;
    if (op == SMRF_NN_UPSAMPLE) {
        upsample_row(pass, sample, y);
    } else if (op == SMRF_NN_GLOBAL_POOL) {
        for (int row = 0; row < from->layout.height; row++)
            add_strip(pass, sample, (strip_t){to, 0, 0, 0, 0}, (strip_t){from, 0, row, 0, 1},
                      1 / (float)(width * from->layout.height), width);
    } else {
        const int second = op == SMRF_NN_CONCAT ? from->node->channels : 0;
        add_strip(pass, sample, (strip_t){to, 0, y, 0, 1}, (strip_t){from, 0, y, 0, 1}, 1, width);
        add_strip(pass, sample, (strip_t){to, 0, y, second, 1},
                  (strip_t){with, 0, spread * y, 0, spread}, 1, width);
    }
}

static void link_sample(void *opaque, int sample, int thread)
{
    (void)thread;
    const pass_t *pass = opaque;
    const smrf_nn_state_t *to = pass->job.to;
    const int count = to->layout.width * to->node->channels;
    const int clipped = to->node->layer.op == SMRF_NN_ADD ? count : 0;
    const float top = (float)SMRF_NN_TOP / SMRF_NN_ONE;
    for (int y = 0; y < to->layout.height; y++) {
        float *values = smrf_nn_state_row(to, to->values, sample, y);
        if (pass->backwards) {
            float *gradients = smrf_nn_state_row(to, to->gradients, sample, y);
            for (int i = 0; i < clipped; i++)
                gradients[i] = values[i] < top ? gradients[i] : 0;
            link_row(pass, sample, y);
        } else {
            memset(values, 0, (size_t)count * sizeof *values);
            link_row(pass, sample, y);
            for (int i = 0; i < clipped; i++)
                values[i] = smrf_minf(values[i], top);
        }
    }
}

static void pass_layer(const smrf_nn_trainer_t *trainer, int index, bool backwards)
{
    smrf_nn_state_t *layers = trainer->layers;
    const smrf_nn_layer_t *layer = &layers[index].node->layer;
    pass_t pass = {{trainer, &layers[index], &layers[layer->from], &layers[layer->with]},
                   backwards};
    if (layer->op == SMRF_NN_INPUT || (backwards && !layers[index].gradients))
        return;
    if (layer->op != SMRF_NN_CONV)
        smrf_pool_run(trainer->context->pool, trainer->samples, link_sample, &pass);
    else if (backwards)
        smrf_nn_conv_backward(&pass.job);
    else
        smrf_nn_conv_forward(&pass.job);
}

static void clear_gradients(void *opaque, int sample, int thread)
{
    (void)thread;
    const smrf_nn_trainer_t *trainer = opaque;
    for (int i = 0; i < trainer->count; i++) {
        const smrf_nn_state_t *state = &trainer->layers[i];
        if (state->gradients)
            memset(state->gradients + (size_t)sample * state->layout.size, 0,
                   state->layout.size * sizeof(float));
    }
}

void smrf_nn_forward(smrf_nn_trainer_t *trainer)
{
    smrf_pool_run(trainer->context->pool, trainer->samples, clear_gradients, trainer);
    for (int i = 0; i < trainer->count; i++)
        pass_layer(trainer, i, false);
    trainer->started = true;
}

void smrf_nn_backward(smrf_nn_trainer_t *trainer)
{
    for (int i = trainer->count - 1; i >= 0; i--)
        pass_layer(trainer, i, true);
}
