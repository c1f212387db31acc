#include "core/objects/net.h"

#include "core/base/embed.h"
#include "core/base/exp_log.h"
#include "core/objects/window.h"

#include <pthread.h>

#define MAX_WINDOW_MULTIPLIES 1e9
#define MAX_WINDOW_BYTES ((size_t)1 << 20)

SMRF_EMBED_SYMBOLS(object_net, "config/models/objects.net");

/* A U-Net. A layer's name has its shrink. */
smrf_nn_t *smrf_object_net_untrained(void)
{
    enum {
        WINDOW,
        FINE_1,
        DOWN_2,
        BLOCK_2,
        DOWN_4,
        BLOCK_4,
        DOWN_8,
        BLOCK_8,
        WIDE_8,
        THIN_8,
        UP_4,
        JOINED_4,
        THIN_4,
        UP_2,
        JOINED_2,
        THIN_2,
        UP_1,
        JOINED_1,
        JUDGED_16,
        SCORES,
        MASK,
        COUNT,
    };
    static const smrf_nn_layer_t layers[COUNT] = {
        [WINDOW] = SMRF_NN_INPUT_OF(SMRF_WINDOW_CHANNELS, 1),
        [FINE_1] = SMRF_NN_CONV3(WINDOW, 16, 1),
        [DOWN_2] = SMRF_NN_DOWN(FINE_1, 32),
        [BLOCK_2] = SMRF_NN_CONV3(DOWN_2, 32, 1, .with = DOWN_2),
        [DOWN_4] = SMRF_NN_DOWN(BLOCK_2, 48),
        [BLOCK_4] = SMRF_NN_CONV3(DOWN_4, 48, 1, .with = DOWN_4),
        [DOWN_8] = SMRF_NN_DOWN(BLOCK_4, 64),
        [BLOCK_8] = SMRF_NN_CONV3(DOWN_8, 64, 1, .with = DOWN_8),
        [WIDE_8] = SMRF_NN_CONV3(BLOCK_8, 64, 1, .with = BLOCK_8),
        [THIN_8] = SMRF_NN_CONV1(WIDE_8, 48),
        [UP_4] = {SMRF_NN_UPSAMPLE, .from = THIN_8},
        [JOINED_4] = SMRF_NN_CONV1(BLOCK_4, 48, .with = UP_4),
        [THIN_4] = SMRF_NN_CONV3(JOINED_4, 32, 1),
        [UP_2] = {SMRF_NN_UPSAMPLE, .from = THIN_4},
        [JOINED_2] = SMRF_NN_CONV1(BLOCK_2, 32, .with = UP_2),
        [THIN_2] = SMRF_NN_CONV3(JOINED_2, 16, 1),
        [UP_1] = {SMRF_NN_UPSAMPLE, .from = THIN_2},
        [JOINED_1] = SMRF_NN_CONV1(FINE_1, 16, .with = UP_1),
        [JUDGED_16] = SMRF_NN_DOWN(WIDE_8, 32),
        [SCORES] = SMRF_NN_CONV1(JUDGED_16, SMRF_NN_LANES, .activation = SMRF_NN_LINEAR),
        [MASK] = SMRF_NN_CONV1(JOINED_1, SMRF_NN_LANES, .activation = SMRF_NN_LOGITS),
    };
    return smrf_nn_create(layers, COUNT, NULL);
}

float smrf_object_score(const smrf_nn_tensor_t *scores, int channel)
{
    float sum = 0;
    for (int y = 0; y < scores->height; y++)
        for (int x = 0; x < scores->width; x++)
            sum += scores->floats[smrf_nn_at(scores, x, y) + channel];
    return 1 / (1 + smrf_exp(-sum / (float)(scores->width * scores->height)));
}

static bool has_right_shape(const smrf_nn_t *net)
{
    bool right = net->count > 2;
    for (int i = 0; right && i < net->count; i++)
        right = (net->nodes[i].layer.op == SMRF_NN_INPUT) == (i == 0);
    if (!right)
        return false;
    const smrf_nn_node_t *mask = &net->nodes[smrf_mask_layer(net)];
    const smrf_nn_node_t *scores = &net->nodes[smrf_score_layer(net)];
    return net->nodes[0].channels == SMRF_WINDOW_CHANNELS && net->nodes[0].shrink == 1 &&
           mask->fan_in && mask->shrink == 1 && mask->layer.activation == SMRF_NN_LOGITS &&
           scores->fan_in && scores->layer.activation == SMRF_NN_LINEAR &&
           smrf_nn_multiplies(net, SMRF_WINDOW_SIDE, SMRF_WINDOW_SIDE) <= MAX_WINDOW_MULTIPLIES &&
           smrf_nn_bytes(net, SMRF_WINDOW_SIDE, SMRF_WINDOW_SIDE) <= MAX_WINDOW_BYTES;
}

void smrf_object_net_stream(smrf_stream_t *stream, smrf_nn_t **net)
{
    smrf_stream_net(stream, net);
    if (stream->in && *net && !stream->fault)
        smrf_stream_require(stream, has_right_shape(*net),
                            "its object net has the wrong inputs or outputs, or is too large");
}

/* Read on first use, and never changed or freed after that. */
static smrf_nn_t *built_in;
static pthread_mutex_t built_in_lock = PTHREAD_MUTEX_INITIALIZER;

bool smrf_object_net_of(const smrf_nn_t **net, const smrf_model_t *model)
{
    *net = model->object_net;
    if (*net || model->objects_by_depth)
        return true;
    pthread_mutex_lock(&built_in_lock);
    smrf_stream_t stream = {.in = embedded_object_net, .size = SMRF_EMBEDDED_SIZE(object_net)};
    if (!built_in)
        smrf_object_net_stream(&stream, &built_in);
    if (stream.fault) {
        smrf_nn_destroy(built_in);
        built_in = NULL;
    }
    *net = built_in;
    pthread_mutex_unlock(&built_in_lock);
    return !stream.fault;
}
