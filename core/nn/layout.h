/* Where a layer's values lie, in inference and in training alike: pixel by pixel, inside a border
 * as wide as any tap reaches, so that a convolution needs no test for the edges. */
#ifndef SMRF_NN_LAYOUT_H
#define SMRF_NN_LAYOUT_H

#include "core/nn/nn.h"

/* stride, origin and size count elements. */
typedef struct {
    int width, height, stride, origin;
    size_t size;
} smrf_nn_layout_t;

static inline smrf_nn_layout_t smrf_nn_layout(const smrf_nn_node_t *node, int width, int height)
{
    width = node->shrink ? smrf_div_up(width, node->shrink) : 1;
    height = node->shrink ? smrf_div_up(height, node->shrink) : 1;
    const int stride = (width + 2 * node->border) * node->channels;
    return (smrf_nn_layout_t){width, height, stride, node->border * (stride + node->channels),
                              (size_t)(height + 2 * node->border) * (size_t)stride};
}

/* How far one of a convolution's fan_in values lies from the pixel at the centre of its taps. */
static inline int smrf_nn_tap(const smrf_nn_layer_t *layer, int channels, int stride, int input)
{
    const int tap = input / channels, reach = layer->size / 2;
    const int dx = tap % layer->size - reach, dy = tap / layer->size - reach;
    return layer->dilation * (dy * stride + dx * channels) + input % channels;
}

/* The byte that lies past a layer's edges. */
static inline int smrf_nn_padding(const smrf_nn_node_t *node)
{
    return node->layer.op == SMRF_NN_INPUT ? SMRF_NN_ZERO : 0;
}

#endif
