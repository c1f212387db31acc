/* The net's architecture. Changing it changes what model files mean: raise SMRF_MODEL_FORMAT. */
#include "core/label/net/scene.h"

#define BORDER 4 /* the largest dilation */

static const smrf_layer_t layers[SMRF_NET_LAYERS] = {
    {.outputs = SMRF_NET_LANES, .stride = 1, .dilation = 1},
    {.outputs = 32, .stride = 2, .dilation = 1},
    {.outputs = 32, .stride = 1, .dilation = 1, .in_column = true},
    {.outputs = 48, .stride = 2, .dilation = 1},
    {.outputs = 48, .stride = 1, .dilation = 1, .in_column = true},
    {.outputs = 64, .stride = 2, .dilation = 1},
    {.outputs = 64, .stride = 1, .dilation = 2},
    {.outputs = 64, .stride = 1, .dilation = 1, .in_column = true},
    {.outputs = 64},
    {.outputs = 32},
    {.outputs = 0}, /* a score for each class */
};

smrf_net_shape_t smrf_net_shape(int class_count)
{
    smrf_net_shape_t shape = {.column_width = SMRF_IN_CHANNELS + SMRF_NET_LANES};
    int inputs = SMRF_IN_TRUNK_CHANNELS, shrink = 1;
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        smrf_layer_t *layer = &shape.layers[l];
        *layer = layers[l];
        if (!layer->outputs)
            layer->outputs = smrf_round_up(class_count, SMRF_NET_LANES);
        layer->inputs = l == SMRF_NET_TRUNK ? shape.column_width : inputs;
        layer->fan_in = l < SMRF_NET_TRUNK ? 9 * layer->inputs : layer->inputs;
        layer->shrink = shrink *= layer->stride;
        layer->first_weight = shape.weight_count;
        layer->first_unit = shape.unit_count;
        shape.weight_count += layer->fan_in * layer->outputs;
        shape.unit_count += layer->outputs;
        shape.column_width += layer->in_column ? layer->outputs : 0;
        inputs = layer->outputs;
    }
    return shape;
}

static smrf_grid_t grid_of(int width, int height, int channels)
{
    const int stride = (width + 2 * BORDER) * channels;
    return (smrf_grid_t){
        .width = width,
        .height = height,
        .channels = channels,
        .stride = stride,
        .origin = BORDER * (stride + channels),
        .size = (height + 2 * BORDER) * stride,
    };
}

void smrf_net_grids(smrf_grid_t grids[SMRF_NET_TRUNK + 1], const smrf_net_shape_t *shape, int width,
                    int height)
{
    grids[0] = grid_of(width, height, SMRF_IN_CHANNELS);
    for (int l = 0; l < SMRF_NET_TRUNK; l++) {
        const smrf_layer_t *layer = &shape->layers[l];
        grids[l + 1] = grid_of(smrf_div_up(width, layer->shrink),
                               smrf_div_up(height, layer->shrink), layer->outputs);
    }
}
