/* What fit.py calls: the architecture of both hint nets, their loss, and their file. */
#include "core/base/exp_log.h"
#include "core/nn/train.h"
#include "core/refine/scorer.h"

#define UNITS 32
#define LEARNING_RATE 0.02f
#define FROZEN_SHARE 20 /* the last twentieth of the steps is with rounded weights */
#define SURE_NO (-9.0f) /* log odds */

enum {
    FEATURES,
    FIRST,
    SECOND,
    ODDS,
    LAYERS
};

static const smrf_nn_layer_t layers[LAYERS] = {
    [FEATURES] = SMRF_NN_INPUT_OF(SMRF_SCORER_INPUTS, 1),
    [FIRST] = SMRF_NN_CONV1(FEATURES, UNITS),
    [SECOND] = SMRF_NN_CONV1(FIRST, UNITS),
    [ODDS] = SMRF_NN_CONV1(SECOND, SMRF_NN_LANES, .activation = SMRF_NN_LINEAR),
};

smrf_nn_t *create_net(void);
bool fit_net(smrf_nn_t *net, uint8_t *inputs, const float *targets, int steps, int batch);
size_t write_nets(uint8_t *out, smrf_nn_t *click, smrf_nn_t *object);

/* An untrained net. It says no to everything, so that a search stays near its seed. */
smrf_nn_t *create_net(void)
{
    smrf_nn_t *net = smrf_nn_create(layers, LAYERS, NULL);
    if (net)
        net->nodes[ODDS].biases[0] = SURE_NO;
    return net;
}

/* Of the cross-entropy. */
static void set_gradients(const smrf_nn_trainer_t *trainer, const float *targets)
{
    const smrf_nn_tensor_t odds = smrf_nn_outputs(trainer, ODDS, 0),
                           gradients = smrf_nn_output_gradients(trainer, ODDS, 0);
    for (int i = 0; i < odds.width; i++) {
        const ptrdiff_t at = smrf_nn_at(&odds, i, 0);
        gradients.floats[at] = 1 / (1 + smrf_exp(-odds.floats[at])) - targets[i];
    }
}

/* Takes steps x batch samples in their order: the bytes of each, and the chance of a yes. */
bool fit_net(smrf_nn_t *net, uint8_t *inputs, const float *targets, int steps, int batch)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    smrf_nn_trainer_t *trainer = context ? smrf_nn_trainer_make(&context->scratch, context, net,
                                                                (smrf_nn_batch_t){1, batch, 1}, 1)
                                         : NULL;
    smrf_nn_tensor_t row = {batch, 1, SMRF_SCORER_INPUTS, batch * SMRF_SCORER_INPUTS, NULL, NULL};
    for (int step = 0; trainer && step < steps; step++) {
        if (step == steps - steps / FROZEN_SHARE)
            smrf_nn_freeze(trainer);
        row.bytes = inputs + smrf_nn_at(&row, 0, step);
        smrf_nn_set_input(trainer, FEATURES, 0, &row);
        smrf_nn_forward(trainer);
        set_gradients(trainer, targets + (ptrdiff_t)step * batch);
        smrf_nn_backward(trainer);
        smrf_nn_update(trainer, LEARNING_RATE * smrf_nn_schedule(step, steps));
    }
    if (trainer)
        smrf_nn_quantise(net, trainer);
    smrf_context_destroy(context);
    return trainer != NULL;
}

/* Returns the file's size, or 0 for nets that could not be read back. With no out it only counts.
 */
size_t write_nets(uint8_t *out, smrf_nn_t *click, smrf_nn_t *object)
{
    smrf_stream_t stream = {0};
    stream.out = out;
    smrf_stream_hint_nets(&stream, (smrf_nn_t *[]){click, object});
    return stream.fault ? 0 : stream.at;
}
