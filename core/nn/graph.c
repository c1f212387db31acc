/* From a table of layers to a net: checking the graph, and giving its weights their memory. */
#include "core/nn/layout.h"
#include "core/nn/winograd_kernel.h"

#include <stdlib.h>
#include <string.h>

static bool is_readable(const smrf_nn_node_t *nodes, int reader, int layer)
{
    return layer >= 0 && layer < reader && nodes[layer].layer.activation == SMRF_NN_RELU;
}

static bool is_width(int channels, int multiple)
{
    return channels > 0 && channels <= SMRF_NN_MAX_CHANNELS && channels % multiple == 0;
}

static const char *shape_input(smrf_nn_node_t *node)
{
    node->channels = node->layer.channels;
    node->shrink = node->layer.stride;
    if (node->shrink < 1 || (node->shrink & (node->shrink - 1)))
        return "an input's shrink is no power of 2";
    return NULL;
}

static const char *shape_conv(smrf_nn_node_t *node, smrf_nn_node_t *from,
                              const smrf_nn_node_t *with)
{
    const smrf_nn_layer_t *layer = &node->layer;
    if ((layer->size != 1 && layer->size != 3) || (layer->stride != 1 && layer->stride != 2) ||
        layer->dilation < 1 || layer->dilation > SMRF_NN_MAX_DILATION)
        return "a convolution's size, stride or dilation is not allowed";
    node->channels = layer->channels;
    node->shrink = from->shrink * layer->stride;
    node->fan_in = layer->size * layer->size * from->channels;
    from->border = smrf_max(from->border, layer->size / 2 * layer->dilation);
    if (layer->with && (layer->activation != SMRF_NN_RELU || with->channels != node->channels ||
                        with->shrink != node->shrink))
        return "a convolution adds a layer of another shape, or adds to an output";
    return NULL;
}

static const char *shape(smrf_nn_node_t *nodes, int index)
{
    smrf_nn_node_t *node = &nodes[index];
    const smrf_nn_layer_t *layer = &node->layer;
    if ((unsigned)layer->activation > (layer->op == SMRF_NN_CONV ? SMRF_NN_LOGITS : SMRF_NN_RELU))
        return "a layer has an activation that it cannot have";
    if (layer->op == SMRF_NN_INPUT)
        return layer->from || layer->with ? "an input reads a layer" : shape_input(node);
    if (!is_readable(nodes, index, layer->from) || !is_readable(nodes, index, layer->with))
        return "a layer reads a later one, or an output";

    smrf_nn_node_t *from = &nodes[layer->from];
    const smrf_nn_node_t *with = &nodes[layer->with];
    node->channels = from->channels;
    node->shrink = from->shrink;
    switch (layer->op) {
    case SMRF_NN_CONV:
        return shape_conv(node, from, with);
    case SMRF_NN_ADD:
        return with->channels == from->channels && with->shrink == from->shrink
                   ? NULL
                   : "two layers of different shapes are added";
    case SMRF_NN_CONCAT:
        node->channels += with->channels;
        return from->channels % SMRF_NN_LANES == 0 &&
                       (with->shrink == from->shrink || !with->shrink)
                   ? NULL
                   : "two layers of different sizes are concatenated";
    case SMRF_NN_UPSAMPLE:
        node->shrink /= 2;
        return node->shrink ? NULL : "a layer is upsampled past the full size";
    case SMRF_NN_GLOBAL_POOL:
        node->shrink = 0;
        return NULL;
    default:
        return "a layer is of an unknown kind";
    }
}

static const char *shape_all(smrf_nn_t *net, const smrf_nn_layer_t *layers)
{
    int64_t weights = 0;
    for (int i = 0; i < net->count; i++) {
        smrf_nn_node_t *node = &net->nodes[i];
        node->layer = layers[i];
        const char *fault = shape(net->nodes, i);
        if (fault)
            return fault;
        if (!is_width(node->channels, SMRF_NN_LANES / (layers[i].op == SMRF_NN_INPUT ? 2 : 1)))
            return "a layer's channels are too many, or no multiple of 16";
        if (node->shrink > SMRF_NN_MAX_SHRINK)
            return "a layer is shrunk over 256 times";
        weights += (int64_t)node->fan_in * node->channels;
    }
    return weights > SMRF_NN_MAX_WEIGHTS ? "a net has over 2^25 weights" : NULL;
}

static size_t direct_bytes(const smrf_nn_node_t *node)
{
    return (size_t)node->channels * ((size_t)node->fan_in + 2 * sizeof(float));
}

/* The weights, the scales and the biases, which lie together in that order; then their Winograd
 * form. */
static size_t parameter_bytes(const smrf_nn_node_t *node)
{
    const size_t winograd = smrf_winograd_weights(node) + smrf_winograd_start_bytes(node) +
                            5 * sizeof(float) * (size_t)node->channels;
    return direct_bytes(node) + (smrf_winograd_suits(node) ? winograd : 0);
}

static bool allocate(smrf_nn_node_t *node)
{
    void *memory;
    if (posix_memalign(&memory, SMRF_ALIGN, parameter_bytes(node)) != 0)
        return false;
    node->weights = memset(memory, 0, parameter_bytes(node));
    node->scales = (float *)memory + (ptrdiff_t)node->channels * node->fan_in / 4;
    node->biases = node->scales + node->channels;
    if (!smrf_winograd_suits(node))
        return true;
    node->winograd.scales = node->biases + node->channels;
    node->winograd.biases = node->winograd.scales + node->channels;
    node->winograd.weights = (int8_t *)(node->winograd.biases + 4 * (ptrdiff_t)node->channels);
    node->winograd.starts = node->winograd.weights + smrf_winograd_weights(node);
    return true;
}

smrf_nn_t *smrf_nn_create(const smrf_nn_layer_t *layers, int count, const char **fault)
{
    const char *ignored;
    fault = fault ? fault : &ignored;
    *fault = count < 1 || count > SMRF_NN_MAX_LAYERS ? "a net does not have 1 to 256 layers" : NULL;
    smrf_nn_t *net = *fault ? NULL : calloc(1, sizeof *net + (size_t)count * sizeof *net->nodes);
    if (!net)
        return NULL;
    net->count = count;
    bool ok = (*fault = shape_all(net, layers)) == NULL;
    for (int i = 0; ok && i < count; i++)
        ok = !net->nodes[i].fan_in || allocate(&net->nodes[i]);
    if (ok)
        return net;
    smrf_nn_destroy(net);
    return NULL;
}

void smrf_nn_destroy(smrf_nn_t *net)
{
    for (int i = 0; net && i < net->count; i++)
        free(net->nodes[i].weights);
    free(net);
}

void smrf_nn_copy_weights(const smrf_nn_node_t *to, const smrf_nn_node_t *from)
{
    if (from->fan_in)
        memcpy(to->weights, from->weights, parameter_bytes(from));
}

void smrf_nn_transform_weights(const smrf_nn_t *net, smrf_isa_t isa)
{
    for (int i = 0; i < net->count; i++)
        if (net->nodes[i].winograd.weights)
            smrf_winograd_kernels(smrf_isa_choose(isa))->transform(&net->nodes[i]);
}

smrf_nn_t *smrf_nn_copy(const smrf_nn_t *net, int count)
{
    smrf_nn_layer_t layers[SMRF_NN_MAX_LAYERS] = {0};
    for (int i = 0; i < count; i++)
        layers[i] = net->nodes[i].layer;
    smrf_nn_t *copy = smrf_nn_create(layers, count, NULL);
    for (int i = 0; copy && i < count; i++)
        smrf_nn_copy_weights(&copy->nodes[i], &net->nodes[i]);
    return copy;
}

double smrf_nn_multiplies(const smrf_nn_t *net, int width, int height)
{
    double total = 0;
    for (int i = 0; i < net->count; i++) {
        const smrf_nn_node_t *node = &net->nodes[i];
        const smrf_nn_layout_t layout = smrf_nn_layout(node, width, height);
        total += (double)layout.width * layout.height * node->fan_in * node->channels;
    }
    return total;
}

size_t smrf_nn_bytes(const smrf_nn_t *net, int width, int height)
{
    size_t total = 0;
    for (int i = 0; i < net->count; i++) {
        const smrf_nn_node_t *node = &net->nodes[i];
        const size_t element = node->layer.activation == SMRF_NN_LINEAR ? sizeof(float) : 1;
        const size_t tables = (size_t)node->fan_in + 8 * (size_t)SMRF_ALIGN;
        total +=
            smrf_nn_layout(node, width, height).size * element + tables + sizeof(smrf_nn_tensor_t);
    }
    return total;
}
