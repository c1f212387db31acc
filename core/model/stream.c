#include "core/model/stream.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are stored as they lie in memory");
_Static_assert(sizeof(smrf_nn_layer_t) == 32, "a stored layer is eight 32-bit numbers");

#define COSTED_SIDE 256 /* a net's cost for each pixel is taken on a square of this side */

bool smrf_stream_require(smrf_stream_t *stream, bool condition, const char *fault)
{
    if (!condition && !stream->fault)
        stream->fault = fault;
    return !stream->fault;
}

void smrf_stream_bytes(smrf_stream_t *stream, void *data, size_t size)
{
    if (stream->out)
        memcpy(stream->out + stream->at, data, size);
    if (stream->in) {
        if (!smrf_stream_require(stream, size <= stream->size - stream->at, "it ends too soon"))
            return;
        memcpy(data, stream->in + stream->at, size);
    }
    stream->at += size;
}

void smrf_stream_floats(smrf_stream_t *stream, float *values, int count, float least)
{
    smrf_stream_bytes(stream, values, (size_t)count * sizeof *values);
    bool in_range = true;
    for (int i = 0; i < count; i++)
        in_range &= values[i] >= least && values[i] <= SMRF_STREAM_MAX_MAGNITUDE;
    smrf_stream_require(stream, in_range, "a number is out of range");
}

void smrf_stream_flag(smrf_stream_t *stream, uint32_t *flag)
{
    smrf_stream_bytes(stream, flag, sizeof *flag);
    smrf_stream_require(stream, *flag <= 1, "a flag is neither 0 nor 1");
}

void smrf_stream_weights(smrf_stream_t *stream, const smrf_nn_node_t *node)
{
    const int count = node->fan_in * node->channels;
    smrf_stream_bytes(stream, node->weights, (size_t)count);
    uint8_t beyond = 0;
    for (int first = 0; first < count; first += SMRF_NN_LANES)
        for (int i = 0; i < SMRF_NN_LANES; i++)
            beyond |=
                (uint8_t)(node->weights[first + i] + SMRF_NN_MAX_WEIGHT) > 2 * SMRF_NN_MAX_WEIGHT;
    smrf_stream_require(stream, !beyond, "a weight is out of range");
}

smrf_nn_t *smrf_stream_create_net(smrf_stream_t *stream, const smrf_nn_layer_t *layers, int count)
{
    if (stream->fault)
        return NULL;
    const char *fault;
    smrf_nn_t *net = smrf_nn_create(layers, count, &fault);
    stream->no_memory = !net && !fault;
    smrf_stream_require(stream, net != NULL, fault ? fault : "memory ran out");
    return net;
}

static bool is_affordable(const smrf_nn_t *net)
{
    const double pixels = COSTED_SIDE * COSTED_SIDE;
    return smrf_nn_multiplies(net, COSTED_SIDE, COSTED_SIDE) <=
               SMRF_STREAM_MAX_MULTIPLIES * pixels &&
           (double)smrf_nn_bytes(net, COSTED_SIDE, COSTED_SIDE) <= SMRF_STREAM_MAX_BYTES * pixels;
}

void smrf_stream_net(smrf_stream_t *stream, smrf_nn_t **net)
{
    smrf_nn_layer_t layers[SMRF_NN_MAX_LAYERS] = {0};
    int count = *net ? (*net)->count : 0;
    for (int i = 0; i < count; i++)
        layers[i] = (*net)->nodes[i].layer;
    smrf_stream_bytes(stream, &count, sizeof count);
    if (count < 0 || count > SMRF_NN_MAX_LAYERS) {
        smrf_stream_require(stream, false, "a net has over 256 layers");
        return;
    }
    smrf_stream_bytes(stream, layers, (size_t)count * sizeof *layers);
    if (stream->in && count > 0)
        *net = smrf_stream_create_net(stream, layers, count);
    if (!*net)
        return;
    smrf_stream_require(stream, is_affordable(*net),
                        "a net takes over 4 million multiplies or 4,096 bytes a pixel");
    for (const smrf_nn_node_t *node = (*net)->nodes; node < (*net)->nodes + count; node++) {
        if (!node->fan_in)
            continue;
        smrf_stream_weights(stream, node);
        smrf_stream_floats(stream, node->scales, node->channels, -SMRF_STREAM_MAX_MAGNITUDE);
        smrf_stream_floats(stream, node->biases, node->channels, -SMRF_STREAM_MAX_MAGNITUDE);
    }
    if (stream->in && !stream->fault)
        smrf_nn_transform_weights(*net, SMRF_ISA_BEST);
}

bool smrf_read_nets_once(smrf_nn_t *nets[], int count, const uint8_t *data, size_t size,
                         smrf_stream_nets_fn *read)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    smrf_stream_t stream = {.in = data, .size = size};
    pthread_mutex_lock(&lock);
    if (!nets[0])
        read(&stream, nets);
    for (int i = 0; i < count && stream.fault; i++) {
        smrf_nn_destroy(nets[i]);
        nets[i] = NULL;
    }
    pthread_mutex_unlock(&lock);
    return !stream.fault;
}
