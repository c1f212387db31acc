/* Training a net of core/nn/nn.h, in floats, on batches of one size. A step is:
 *
 *     smrf_nn_set_input for each input and sample
 *     smrf_nn_forward
 *     read smrf_nn_outputs, and write the loss's gradient to smrf_nn_output_gradients
 *     smrf_nn_backward
 *     smrf_nn_update
 *
 * Different samples may be set, read and written from different threads. The result is the same for
 * every number of threads and instruction set.
 */
#ifndef SMRF_NN_TRAIN_H
#define SMRF_NN_TRAIN_H

#include "core/nn/nn.h"

typedef struct smrf_nn_trainer smrf_nn_trainer_t;

typedef struct {
    int samples, width, height;
} smrf_nn_batch_t;

/* Starts from the net's trained channels, and from seeded random weights for the others. The net
 * and the context are borrowed, and the trainer lives in the arena. NULL when that runs out. */
smrf_nn_trainer_t *smrf_nn_trainer_make(smrf_arena_t *arena, smrf_context_t *context,
                                        const smrf_nn_t *net, smrf_nn_batch_t batch, uint64_t seed);

/* From now on the trainer computes what the finished net will: it rounds the weights, and
 * normalises by the running statistics and not the batch's. Call it for the last twentieth of a
 * training, or from the start to tune a trained net on few frames. */
void smrf_nn_freeze(smrf_nn_trainer_t *trainer);

/* The channels that came trained learn at this share of the rate, so that they keep what they knew
 * while new ones learn. */
void smrf_nn_restrain(smrf_nn_trainer_t *trainer, float share);

/* Exempts one channel of a layer from that. */
void smrf_nn_unrestrain(smrf_nn_trainer_t *trainer, int layer, int channel);

/* The tensor has the layer's size, as in a pass of the batch's size. */
void smrf_nn_set_input(smrf_nn_trainer_t *trainer, int layer, int sample,
                       const smrf_nn_tensor_t *bytes);

void smrf_nn_forward(smrf_nn_trainer_t *trainer);

/* An output layer's floats, in the units that it stands for, with no gaps between rows; and the
 * derivatives of the loss by them, which smrf_nn_forward sets to 0. */
smrf_nn_tensor_t smrf_nn_outputs(const smrf_nn_trainer_t *trainer, int layer, int sample);
smrf_nn_tensor_t smrf_nn_output_gradients(const smrf_nn_trainer_t *trainer, int layer, int sample);

void smrf_nn_backward(smrf_nn_trainer_t *trainer);

/* The learning rate is the share of its length by which a hidden channel's weights move: about 0.02
 * at the peak of a training from nothing, and 0.002 for tuning. The scale of the loss is of no
 * matter. */
void smrf_nn_update(smrf_nn_trainer_t *trainer, float learning_rate);

/* The usual schedule, as a share of the peak: a brief rise, then a straight fall to nothing. */
float smrf_nn_schedule(int step, int steps);

/* Writes the weights so far into a net of the trainer's layers, or of the first of them, such as
 * the one that it started from. Needs one smrf_nn_forward before it. */
void smrf_nn_quantise(smrf_nn_t *net, const smrf_nn_trainer_t *trainer);

#endif
