#include "core/nn/trainer.h"
#include "tests/support/check.h"
#include "tests/unit/core/nn/every_layer.h"

#include <string.h>

enum {
    SAMPLES = 3,
    WIDTH = 10,
    HEIGHT = 7
};

typedef struct {
    smrf_context_t *context;
    smrf_nn_t *net;
    smrf_nn_trainer_t *trainer;
    smrf_nn_pass_t passes[SAMPLES];
    smrf_random_t random;
} rig_t;

static void start_training(rig_t *rig)
{
    rig->trainer = smrf_nn_trainer_make(&rig->context->kept, rig->context, rig->net,
                                        (smrf_nn_batch_t){SAMPLES, WIDTH, HEIGHT}, 5);
    CHECK(rig->trainer);
}

static rig_t open_rig(int threads, smrf_isa_t isa)
{
    rig_t rig = {.context = smrf_context_create(threads, isa), .net = every_layer_net()};
    CHECK(rig.context && rig.net);
    for (int s = 0; s < SAMPLES; s++)
        CHECK(smrf_nn_prepare(&rig.passes[s], &rig.context->kept, rig.net, WIDTH, HEIGHT));
    start_training(&rig);
    return rig;
}

static void close_rig(rig_t *rig)
{
    smrf_nn_destroy(rig->net);
    smrf_context_destroy(rig->context);
}

static void draw_batch(rig_t *rig)
{
    for (int s = 0; s < SAMPLES; s++) {
        for (int input = IMAGE; input <= SIDE; input++) {
            fill_randomly(&rig->passes[s].tensors[input], &rig->random);
            smrf_nn_set_input(rig->trainer, input, s, &rig->passes[s].tensors[input]);
        }
    }
}

/* Both outputs should copy the first channel of the side input. Gives the mean squared error. */
static double forward(const rig_t *rig)
{
    smrf_nn_forward(rig->trainer);
    double loss = 0;
    int count = 0;
    for (int i = 0; i < 2 * SAMPLES; i++) {
        const int layer = SCORES + i % 2, s = i / 2, zoom = layer == SCORES ? 2 : 1;
        const smrf_nn_tensor_t *side = &rig->passes[s].tensors[SIDE];
        const smrf_nn_tensor_t out = smrf_nn_outputs(rig->trainer, layer, s);
        const smrf_nn_tensor_t gradients = smrf_nn_output_gradients(rig->trainer, layer, s);
        for (int y = 0; y < out.height; y++) {
            for (int x = 0; x < out.width; x++) {
                const int byte = side->bytes[smrf_nn_at(side, x / zoom / 2 * 2, y / zoom / 2 * 2)];
                for (int c = 0; c < out.channels; c++, count++) {
                    const ptrdiff_t at = smrf_nn_at(&out, x, y) + c;
                    const float error = out.floats[at] - (float)(byte - SMRF_NN_ZERO) / 37;
                    gradients.floats[at] = 2 * error;
                    loss += (double)error * error;
                }
            }
        }
    }
    return loss / count;
}

static double train(rig_t *rig, int steps)
{
    double loss = 0;
    for (int step = 0; step < steps; step++) {
        if (step == steps - steps / 8)
            smrf_nn_freeze(rig->trainer);
        draw_batch(rig);
        loss = forward(rig);
        smrf_nn_backward(rig->trainer);
        smrf_nn_update(rig->trainer, 0.03f * smrf_nn_schedule(step, steps));
    }
    smrf_nn_quantise(rig->net, rig->trainer);
    return loss;
}

/* Along its own gradient, of length g, a parameter block changes the summed loss at the rate g. */
static void check_slope(const rig_t *rig, float *values, const float *gradients, int count,
                        int stride, int layer)
{
    static float kept[1 << 16];
    const double terms = SAMPLES * (WIDTH * HEIGHT * 16 + 5 * 4 * 64), step = 1e-3;
    double length = 0, losses[2];
    for (ptrdiff_t i = 0; i < count; i++) {
        kept[i] = values[i * stride];
        length += (double)gradients[i * stride] * gradients[i * stride];
    }
    length = sqrt(length);
    for (int side = 0; side < 3; side++) {
        const double by = side == 2 ? 0 : (2 * side - 1) * step / length;
        for (ptrdiff_t i = 0; i < count; i++)
            values[i * stride] = kept[i] + (float)(by * gradients[i * stride]);
        if (side < 2)
            losses[side] = terms * forward(rig);
    }
    const double slope = (losses[1] - losses[0]) / (2 * step);
    CHECK_THAT(length > 0.1 && fabs(slope / length - 1) < 0.02,
               "layer %d's gradient has length %g, but the loss rises by %g", layer, length, slope);
}

TEST(gradients_agree_with_finite_differences)
{
    rig_t rig = open_rig(1, SMRF_ISA_BEST);
    draw_batch(&rig);
    for (int frozen = 0; frozen < 2; frozen++) {
        if (frozen)
            smrf_nn_freeze(rig.trainer);
        forward(&rig);
        smrf_nn_backward(rig.trainer);
        for (int layer = 0; layer < LAYERS; layer++) {
            const smrf_nn_state_t *state = &rig.trainer->layers[layer];
            const int channels = state->node->channels;
            const int stride = sizeof *state->channels / sizeof(float);
            if (!state->weights)
                continue;
            check_slope(&rig, state->effective, state->weight_gradients,
                        state->node->fan_in * channels, 1, layer);
            smrf_nn_scalar_t *gain = &state->channels->gain, *shift = &state->channels->shift;
            check_slope(&rig, &gain->value, &gain->gradient, channels, stride, layer);
            check_slope(&rig, &shift->value, &shift->gradient, channels, stride, layer);
        }
    }
    close_rig(&rig);
}

/* The root mean square of the difference between the integer net's outputs and the trainer's. */
static double gap_to_integers(rig_t *rig, int layer)
{
    draw_batch(rig);
    smrf_nn_forward(rig->trainer);
    smrf_nn_run(&rig->passes[0], rig->context);
    const smrf_nn_tensor_t *got = &rig->passes[0].tensors[layer];
    const smrf_nn_tensor_t due = smrf_nn_outputs(rig->trainer, layer, 0);
    double sum = 0;
    for (int i = 0; i < due.height * due.stride; i++) {
        const double value = got->floats
                                 ? got->floats[i]
                                 : (double)(got->bytes[i] - SMRF_NN_LOGIT_ZERO) / SMRF_NN_LOGIT_ONE;
        sum += (value - due.floats[i]) * (value - due.floats[i]);
    }
    return sqrt(sum / (due.height * due.stride));
}

TEST(a_net_learns_and_keeps_it_in_integers_and_back)
{
    rig_t rig = open_rig(1, SMRF_ISA_BEST);
    const double loss = train(&rig, 300);
    CHECK_THAT(loss < 0.5, "the loss is %g, and guessing gives 1", loss);
    for (int again = 0; again < 2; again++) {
        CHECK_NEAR(gap_to_integers(&rig, SCORES), 0, 0.02);
        CHECK_NEAR(gap_to_integers(&rig, LOGITS), 0, 0.05);
        start_training(&rig);
        smrf_nn_freeze(rig.trainer);
    }
    close_rig(&rig);
}

TEST(training_is_the_same_on_every_tier_and_number_of_threads)
{
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    const int count = check_tiers(tiers);
    rig_t first = open_rig(1, tiers[0]);
    train(&first, 3);
    for (int tier = 0; tier < count; tier++) {
        rig_t rig = open_rig(2 + tier % 2, tiers[tier]);
        train(&rig, 3);
        for (int layer = 0; layer < LAYERS; layer++) {
            const smrf_nn_node_t *a = &first.net->nodes[layer], *b = &rig.net->nodes[layer];
            for (int c = 0; a->fan_in && c < a->channels; c++)
                CHECK(a->scales[c] == b->scales[c] && a->biases[c] == b->biases[c]);
            CHECK(!a->fan_in ||
                  memcmp(a->weights, b->weights, (size_t)a->fan_in * (size_t)a->channels) == 0);
        }
        close_rig(&rig);
    }
    close_rig(&first);
}
