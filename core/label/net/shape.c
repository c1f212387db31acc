/* The net's architecture. Changing it changes what model files mean: raise SMRF_MODEL_FORMAT. */
#include "core/label/net/scene.h"

#define BORDER 4 /* the largest dilation */

static const smrf_layer_t layers[SMRF_NET_LAYERS] = {
    {.outputs = SMRF_NET_LANES, .stride = 1, .dilation = 1},
    {.outputs = 32, .stride = 2, .dilation = 1},
    {.outputs = 32, .stride = 1, .dilation = 1, .in_column = true},
    {.outputs = 48, .stride = 2, .dilation = 1},
    {.outputs = 48, .stride = 1, .dilation = 2, .in_column = true},
    {.outputs = 64, .stride = 2, .dilation = 1},
    {.outputs = 64, .stride = 1, .dilation = 2},
    {.outputs = 64, .stride = 1, .dilation = 4, .in_column = true},
    {.outputs = 64, .stride = 1},
    {.outputs = 32, .stride = 1},
    {.outputs = 0, .stride = 1}, /* a score for each class */
};

smrf_net_shape_t smrf_net_shape(int class_count)
{
    smrf_net_shape_t shape = {0};
    int inputs = SMRF_IN_CHANNELS, column_width = SMRF_DEPTH_CUES + SMRF_NET_LANES, shrink = 1;
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        smrf_layer_t *layer = &shape.layers[l];
        *layer = layers[l];
        if (!layer->outputs)
            layer->outputs = smrf_round_up(class_count, SMRF_NET_LANES);
        layer->from = l < SMRF_NET_TRUNK ? l : l + 1;
        layer->inputs = l == SMRF_NET_TRUNK ? column_width : inputs;
        layer->taps = l < SMRF_NET_TRUNK ? 9 : 1;
        layer->fan_in = layer->taps * layer->inputs;
        layer->shrink = shrink *= layer->stride;
        layer->first_weight = shape.weight_count;
        layer->first_unit = shape.unit_count;
        shape.weight_count += layer->fan_in * layer->outputs;
        shape.unit_count += layer->outputs;
        column_width += layer->in_column ? layer->outputs : 0;
        inputs = layer->outputs;
    }
    shape.layers[0].offset_inputs = shape.layers[0].fan_in;
    shape.layers[SMRF_NET_TRUNK].offset_inputs = SMRF_DEPTH_CUES;
    return shape;
}

/* The border is twice as deep at the bottom, where the last band may overhang. */
static smrf_grid_t grid_of(int width, int height, int channels, int border)
{
    const int stride = (width + 2 * border) * channels;
    return (smrf_grid_t){
        .width = width,
        .height = height,
        .channels = channels,
        .stride = stride,
        .origin = border * (stride + channels),
        .size = (height + 3 * border) * stride,
    };
}

void smrf_net_grids(smrf_grid_t grids[SMRF_NET_GRIDS], const smrf_net_shape_t *shape,
                    const smrf_scene_t *scene)
{
    const int band = smrf_div_up(scene->piece_count, SMRF_NET_BANDS);
    grids[0] = grid_of(scene->width, scene->height, SMRF_IN_CHANNELS, BORDER);
    grids[SMRF_NET_COLUMNS] =
        grid_of(band, SMRF_NET_BANDS, shape->layers[SMRF_NET_TRUNK].inputs, 0);
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        const smrf_layer_t *layer = &shape->layers[l];
        const smrf_grid_t *from = &grids[layer->from];
        grids[layer->from + 1] = grid_of(smrf_div_up(from->width, layer->stride),
                                         smrf_div_up(from->height, layer->stride), layer->outputs,
                                         l < SMRF_NET_TRUNK ? BORDER : 0);
    }
}
