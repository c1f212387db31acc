/* A small net with every kind of layer, and its definition in plain arithmetic. */
#ifndef SMRF_TESTS_EVERY_LAYER_H
#define SMRF_TESTS_EVERY_LAYER_H

#include "core/base/random.h"
#include "core/nn/nn.h"

enum {
    IMAGE,
    SIDE,
    STEM,
    DOWN,
    DILATED,
    JOINED,
    DEEP,
    POOL,
    CONTEXT,
    MIXED,
    UP,
    RESIDUAL,
    SUM,
    UP_AGAIN,
    SCORES,
    LOGITS,
    LAYERS,
};

/* Untrained. The caller destroys it. */
smrf_nn_t *every_layer_net(void);

void fill_randomly(const smrf_nn_tensor_t *tensor, smrf_random_t *random);

/* What a layer holds at a place, before rounding, given the bytes of the layers that it reads. */
double defined_value(const smrf_nn_pass_t *pass, int layer, int x, int y, int channel);

#endif
