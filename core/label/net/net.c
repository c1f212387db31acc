#include "core/label/net/net.h"

#include "core/label/net/hypercolumn.h"
#include "core/label/surface/depth_cues.h"

#include <string.h>

/* Of splitting the segments: their stretches, and describing them again. */
#define BYTES_A_CELL 48
/* Of a backbone's image and features, and of the runtime that runs it. */
#define BYTES_A_PATCH 32768
/* Beside the net's own: the scene, its pieces or classes, and tables. */
#define BYTES_A_SCENE_PIXEL 64

static bool has_layers(const smrf_nn_t *net, const smrf_nn_layer_t *layers, int count)
{
    bool same = net->count == count;
    for (int i = 0; same && i < count; i++)
        same = memcmp(&net->nodes[i].layer, &layers[i], sizeof *layers) == 0;
    return same;
}

static bool is_dense(const smrf_nn_t *net, int class_count, bool large)
{
    const int inputs = large ? SMRF_NET_BACKBONE + 1 : SMRF_NET_BACKBONE;
    const smrf_nn_node_t *nodes = net->nodes, *last = &nodes[net->count - 1];
    bool right = net->count > inputs;
    for (int i = 0; right && i < net->count; i++)
        right = (nodes[i].layer.op == SMRF_NN_INPUT) == (i < inputs) &&
                (i >= inputs || nodes[i].shrink == (i == SMRF_NET_IMAGE ? 1 : SMRF_NET_BLOCK));
    return right && nodes[SMRF_NET_IMAGE].channels == SMRF_IN_CHANNELS &&
           nodes[SMRF_NET_DEPTH].channels == SMRF_DEPTH_CUES && last->shrink == 2 &&
           last->layer.activation == SMRF_NN_LOGITS && last->layer.stride == 1 &&
           last->channels == 4 * smrf_net_logit_step(class_count);
}

const char *smrf_net_fault(const smrf_model_t *model)
{
    const smrf_label_net_t *net = &model->net;
    const bool large = net->backbone_name[0];
    smrf_nn_layer_t head[SMRF_HEAD_LAYERS];
    smrf_hypercolumn_head(head, model->class_count);
    if (!net->trunk)
        return "it has no label net";
    const bool right =
        net->head ? !large && !model->fine.count && has_layers(net->head, head, SMRF_HEAD_LAYERS) &&
                        has_layers(net->trunk, smrf_hypercolumn_trunk, SMRF_TRUNK_LAYERS)
                  : is_dense(net->trunk, smrf_model_net_classes(model), large);
    return right ? NULL : "its label net has the wrong inputs or outputs";
}

smrf_status_t smrf_net_check_backbone(smrf_error_t *error, const smrf_label_net_t *net)
{
    if (!net->backbone_name[0])
        return SMRF_OK;
    if (!net->backbone)
        return smrf_fail(
            error, SMRF_UNUSABLE, "backbone_missing",
            "this is a large model, and its backbone is not loaded; `make large` installs one");
    const int channels =
        net->trunk ? net->trunk->nodes[SMRF_NET_BACKBONE].channels : net->backbone->channels;
    if (channels != net->backbone->channels)
        return smrf_fail(
            error, SMRF_UNUSABLE, "backbone_mismatch",
            "the model was trained on a backbone with %d channels, but the installed one has %d",
            channels, net->backbone->channels);
    return SMRF_OK;
}

static void copy_rows(const smrf_nn_tensor_t *to, const smrf_nn_tensor_t *from)
{
    for (int y = 0; y < to->height; y++)
        memcpy(to->bytes + smrf_nn_at(to, 0, y), from->bytes + smrf_nn_at(from, 0, y),
               (size_t)to->width * (size_t)to->channels);
}

bool smrf_net_run(smrf_nn_pass_t *pass, smrf_context_t *context, const smrf_nn_t *net,
                  const smrf_net_input_t *input)
{
    if (!smrf_nn_prepare(pass, &context->scratch, net, input->scene.width, input->scene.height))
        return false;
    pass->winograd = true;
    const smrf_nn_tensor_t *depth = &pass->tensors[SMRF_NET_DEPTH];
    const smrf_depth_cues_t unknown = smrf_depth_cues_unknown();
    smrf_scene_encode(&pass->tensors[SMRF_NET_IMAGE], context, &input->scene);
    if (input->depth.bytes)
        copy_rows(depth, &input->depth);
    for (int y = 0; !input->depth.bytes && y < depth->height; y++)
        for (int x = 0; x < depth->width; x++)
            memcpy(depth->bytes + smrf_nn_at(depth, x, y), unknown.of, sizeof unknown);
    if (net->nodes[SMRF_NET_BACKBONE].layer.op == SMRF_NN_INPUT)
        copy_rows(&pass->tensors[SMRF_NET_BACKBONE], &input->backbone);
    smrf_nn_run(pass, context);
    return true;
}

static size_t scene_bytes(const smrf_label_net_t *net, int across, int down, int segments)
{
    across += SMRF_NET_BLOCK;
    down += SMRF_NET_BLOCK;
    const size_t pixels = (size_t)across * (size_t)down;
    size_t bytes = smrf_nn_bytes(net->trunk, across, down) + BYTES_A_SCENE_PIXEL * pixels;
    if (net->head) /* a column for each segment, and for each block of the large ones */
        bytes += smrf_nn_bytes(net->head, 1, segments + (int)pixels / 8);
    if (net->backbone_name[0])
        bytes += pixels / SMRF_NET_BLOCK / SMRF_NET_BLOCK * BYTES_A_PATCH;
    return bytes;
}

/* Where fx and fy differ, the scene is not of the frame's shape. The layers' borders make the
 * widest or the tallest scene the costliest. */
size_t smrf_net_bytes(const smrf_model_t *model, int width, int height)
{
    if (!model || !model->net.trunk)
        return 0;
    const smrf_label_net_t *net = &model->net;
    const int most = net->head ? SMRF_HYPERCOLUMN_MAX_PIXELS : SMRF_NET_MAX_PIXELS;
    const int segments = smrf_min(width * height / 32, SMRF_MOST_SEGMENTS);
    const size_t widest = scene_bytes(net, width, smrf_min(most / width, height), segments);
    const size_t tallest = scene_bytes(net, smrf_min(most / height, width), height, segments);
    const size_t cells = (size_t)width * (size_t)height / SMRF_CELL / SMRF_CELL;
    return (widest > tallest ? widest : tallest) + (net->head ? 0 : cells * BYTES_A_CELL);
}
