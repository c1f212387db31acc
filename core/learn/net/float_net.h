/* The net of core/label/net/net.h in floating point, as it is trained. */
#ifndef SMRF_LEARN_NET_FLOAT_NET_H
#define SMRF_LEARN_NET_FLOAT_NET_H

#include "core/learn/net/augment.h"

typedef struct {
    smrf_net_shape_t shape;
    int class_count, parameter_count;
    float *parameters; /* each layer's weights as [fan_in][outputs], then every unit's bias */
    float *transposed; /* the weights again, as [tap][outputs][inputs] */
    float class_weights[SMRF_MAX_CLASSES]; /* of a pixel, in the loss */
} smrf_float_net_t;

/* Gives random weights and equal class weights. False when the arena's memory runs out. */
bool smrf_float_net_init(smrf_float_net_t *net, smrf_arena_t *arena, int class_count,
                         smrf_random_t *random);

/* Brings a layer's transposed weights up to date. */
void smrf_float_net_transpose(smrf_float_net_t *net, int layer);

/* Rounds to 8 bits, first adding offsets to the class scores and then multiplying them by gain. */
void smrf_float_net_quantise(smrf_net_t *to, const smrf_float_net_t *net, const float *offsets,
                             float gain);

/* Gives a crop's cross-entropy for each labelled pixel, and its gradient by each parameter. Memory
 * comes from the context's scratch arena; false when that runs out. */
bool smrf_float_net_gradient(float *gradient, float *loss, smrf_context_t *context,
                             const smrf_float_net_t *net, const smrf_crop_t *crop);

#endif
