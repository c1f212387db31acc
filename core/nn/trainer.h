/* What the files behind core/nn/train.h share.
 *
 * A convolution's channel is gain * (z - mean) / deviation + shift, where z is the dot product of
 * the input with weights of length 1. In a hidden layer the mean and deviation are the batch's
 * (Ioffe and Szegedy, ICML 2015) until the trainer is frozen. An output keeps those of the first
 * batch, since a batch without some class must not move that class's score. All of it folds into
 * the scale and bias of core/nn/nn.h.
 */
#ifndef SMRF_NN_TRAINER_H
#define SMRF_NN_TRAINER_H

#include "core/nn/layout.h"
#include "core/nn/train.h"
#include "core/nn/train_kernel.h"

/* A number that Adam trains. */
typedef struct {
    float value, gradient, momentum, square;
} smrf_nn_scalar_t;

typedef struct {
    smrf_nn_scalar_t gain, shift;
    float mean, variance;                 /* of z, as the last forward pass took them */
    float running_mean, running_variance; /* over the recent batches */
    bool trained;                         /* it came with weights */
    bool unrestrained;
} smrf_nn_channel_t;

typedef struct {
    const smrf_nn_node_t *node;
    smrf_nn_layout_t layout;
    float *values, *gradients; /* a layout a sample; no gradients where no weight comes before */

    /* The rest is a convolution's. */
    float *z; /* sample by sample, with no border; the backward pass leaves its gradient here */
    float *weights, *weight_gradients, *momentum; /* fan_in rows of channels */
    float *effective;  /* the weights as the passes use them: rounded, once frozen */
    float *transposed; /* of those, for each tap */
    smrf_nn_channel_t *channels;
    float *sums;  /* two rows of channels a sample */
    float *terms; /* three rows of channels, for the kernels */
    int *taps;    /* fan_in offsets from a pixel of the input */
    int *centres; /* each pixel's place in the input */
    int *rows;    /* multiples of channels */
} smrf_nn_state_t;

struct smrf_nn_trainer {
    smrf_context_t *context;
    const smrf_nn_train_kernels_t *kernels;
    int count, samples;
    smrf_nn_state_t *layers;
    bool started, frozen;
    float trained_share;              /* see smrf_nn_restrain */
    float momentum_left, square_left; /* Adam's decays, to the power of the steps so far */
    float *work;                      /* the optimiser's: work_size floats a thread */
    size_t work_size;
    int ramp[SMRF_NN_MAX_CHANNELS]; /* 0, 1, 2 and so on */
};

#define SMRF_NN_LEAST_VARIANCE 1e-4f /* added to each, so that a dead channel is not amplified */

/* Row y of a sample, in a layer's values or gradients. NULL stays NULL. */
static inline float *smrf_nn_state_row(const smrf_nn_state_t *state, float *floats, int sample,
                                       int y)
{
    const smrf_nn_layout_t *layout = &state->layout;
    return floats ? floats + (size_t)sample * layout->size + layout->origin +
                        (ptrdiff_t)y * layout->stride
                  : NULL;
}

static inline bool smrf_nn_uses_batch(const smrf_nn_trainer_t *trainer,
                                      const smrf_nn_state_t *state)
{
    return !trainer->frozen && state->node->layer.activation == SMRF_NN_RELU;
}

/* One layer's part of a pass. */
typedef struct {
    const smrf_nn_trainer_t *trainer;
    smrf_nn_state_t *to, *from, *with;
} smrf_nn_job_t;

/* convolution.c */
void smrf_nn_conv_forward(smrf_nn_job_t *job);
void smrf_nn_conv_backward(smrf_nn_job_t *job);

/* quantise.c: takes over the node's trained channels; makes effective and transposed. */
void smrf_nn_dequantise(const smrf_nn_state_t *state);
void smrf_nn_publish_weights(const smrf_nn_state_t *state, bool rounded);

/* optimiser.c: makes each channel's weights of length 1; the work space that a layer takes. */
void smrf_nn_normalise_weights(const smrf_nn_state_t *state);
size_t smrf_nn_update_floats(const smrf_nn_node_t *node);

#endif
