#include "core/learn/label/architecture.h"

#include "core/base/exp_log.h"
#include "core/label/net/hypercolumn.h"
#include "core/label/surface/depth_cues.h"

#include <string.h>

#define NEW_HEIR_LAG 5.0f /* in logits */
#define FEATURE_SHRINK 8  /* of the layer that learns a backbone's features */

#define IMAGE_INPUT SMRF_NN_INPUT_OF(SMRF_IN_CHANNELS, 1)
#define DEPTH_INPUT SMRF_NN_INPUT_OF(SMRF_DEPTH_CUES, SMRF_NET_BLOCK)
#define LOGITS_OF(layer, class_count)                                                              \
    SMRF_NN_CONV1(layer, 4 * smrf_net_logit_step(class_count), .activation = SMRF_NN_LOGITS)

/* A residual U-Net. A layer's name has its shrink. Depth joins late, so that a lone image teaches
 * as much as a pair. */
static smrf_nn_t *fast_net(int class_count)
{
    enum {
        IMAGE,
        DEPTH,
        DOWN_2,
        FINE_2,
        DOWN_4,
        INNER_4,
        BLOCK_4,
        DOWN_8,
        INNER_8,
        BLOCK_8,
        DOWN_16,
        INNER_16,
        BLOCK_16,
        WIDE_16,
        CONTEXT_16,
        THIN_16,
        UP_8,
        JOINED_8,
        MIXED_8,
        THIN_8,
        UP_4,
        BOTH_4,
        JOINED_4,
        MIXED_4,
        THIN_4,
        UP_2,
        JOINED_2,
        MIXED_2,
        LOGITS,
        COUNT,
    };
    const smrf_nn_layer_t layers[COUNT] = {
        [IMAGE] = IMAGE_INPUT,
        [DEPTH] = DEPTH_INPUT,
        [DOWN_2] = SMRF_NN_DOWN(IMAGE, 32),
        [FINE_2] = SMRF_NN_CONV3(DOWN_2, 32, 1),
        [DOWN_4] = SMRF_NN_DOWN(FINE_2, 64),
        [INNER_4] = SMRF_NN_CONV3(DOWN_4, 64, 1),
        [BLOCK_4] = SMRF_NN_CONV3(INNER_4, 64, 1, .with = DOWN_4),
        [DOWN_8] = SMRF_NN_DOWN(BLOCK_4, 128),
        [INNER_8] = SMRF_NN_CONV3(DOWN_8, 96, 1),
        [BLOCK_8] = SMRF_NN_CONV3(INNER_8, 128, 1, .with = DOWN_8),
        [DOWN_16] = SMRF_NN_DOWN(BLOCK_8, 128),
        [INNER_16] = SMRF_NN_CONV3(DOWN_16, 128, 1),
        [BLOCK_16] = SMRF_NN_CONV3(INNER_16, 128, 1, .with = DOWN_16),
        [WIDE_16] = SMRF_NN_CONV3(BLOCK_16, 64, 2),
        [CONTEXT_16] = SMRF_NN_CONV3(WIDE_16, 128, 1, .with = BLOCK_16),
        [THIN_16] = SMRF_NN_CONV1(CONTEXT_16, 128),
        [UP_8] = {SMRF_NN_UPSAMPLE, .from = THIN_16},
        [JOINED_8] = SMRF_NN_CONV1(BLOCK_8, 128, .with = UP_8),
        [MIXED_8] = SMRF_NN_CONV3(JOINED_8, 128, 1),
        [THIN_8] = SMRF_NN_CONV1(MIXED_8, 64),
        [UP_4] = {SMRF_NN_UPSAMPLE, .from = THIN_8},
        [BOTH_4] = {SMRF_NN_CONCAT, .from = BLOCK_4, .with = DEPTH},
        [JOINED_4] = SMRF_NN_CONV1(BOTH_4, 64, .with = UP_4),
        [MIXED_4] = SMRF_NN_CONV3(JOINED_4, 64, 1),
        [THIN_4] = SMRF_NN_CONV1(MIXED_4, 32),
        [UP_2] = {SMRF_NN_UPSAMPLE, .from = THIN_4},
        [JOINED_2] = SMRF_NN_CONV1(FINE_2, 32, .with = UP_2),
        [MIXED_2] = SMRF_NN_CONV3(JOINED_2, 48, 1),
        [LOGITS] = LOGITS_OF(MIXED_2, class_count),
    };
    return smrf_nn_create(layers, COUNT, NULL);
}

/* The backbone says what things are, and a shallow look at the image says where they end. */
static smrf_nn_t *large_net(int class_count, int backbone_channels)
{
    enum {
        IMAGE,
        DEPTH,
        BACKBONE,
        DOWN_2,
        FINE_2,
        DOWN_4,
        SEEN_4,
        KNOWN_4,
        BOTH_4,
        JOINED_4,
        INNER_4,
        MIXED_4,
        THIN_4,
        UP_2,
        JOINED_2,
        INNER_2,
        MIXED_2,
        LOGITS,
        COUNT,
    };
    const smrf_nn_layer_t layers[COUNT] = {
        [IMAGE] = IMAGE_INPUT,
        [DEPTH] = DEPTH_INPUT,
        [BACKBONE] = SMRF_NN_INPUT_OF(backbone_channels, SMRF_NET_BLOCK),
        [DOWN_2] = SMRF_NN_DOWN(IMAGE, 48),
        [FINE_2] = SMRF_NN_CONV3(DOWN_2, 32, 1),
        [DOWN_4] = SMRF_NN_DOWN(FINE_2, 48),
        [SEEN_4] = {SMRF_NN_CONCAT, .from = DOWN_4, .with = DEPTH},
        [KNOWN_4] = SMRF_NN_CONV1(BACKBONE, 128),
        [BOTH_4] = {SMRF_NN_CONCAT, .from = KNOWN_4, .with = SEEN_4},
        [JOINED_4] = SMRF_NN_CONV1(BOTH_4, 96),
        [INNER_4] = SMRF_NN_CONV3(JOINED_4, 64, 1),
        [MIXED_4] = SMRF_NN_CONV3(INNER_4, 96, 1, .with = JOINED_4),
        [THIN_4] = SMRF_NN_CONV1(MIXED_4, 48),
        [UP_2] = {SMRF_NN_UPSAMPLE, .from = THIN_4},
        [JOINED_2] = SMRF_NN_CONV1(FINE_2, 48, .with = UP_2),
        [INNER_2] = SMRF_NN_CONV3(JOINED_2, 32, 1),
        [MIXED_2] = SMRF_NN_CONV3(INNER_2, 48, 1, .with = JOINED_2),
        [LOGITS] = LOGITS_OF(MIXED_2, class_count),
    };
    return smrf_nn_create(layers, COUNT, NULL);
}

smrf_nn_t *smrf_architecture_untrained(const smrf_model_t *model)
{
    const int classes = smrf_model_net_classes(model);
    return model->net.backbone ? large_net(classes, model->net.backbone->channels)
                               : fast_net(classes);
}

static void copy_channel(const smrf_nn_node_t *to, int channel, const smrf_nn_node_t *from,
                         int source)
{
    for (int i = 0; i < to->fan_in; i++)
        *smrf_nn_weight(to, i, channel) = *smrf_nn_weight(from, i, source);
    to->scales[channel] = from->scales[source];
    to->biases[channel] = from->biases[source];
}

static smrf_nn_t *from_hypercolumn(const smrf_model_t *model)
{
    enum {
        TRUNK = 1, /* how much later each of the trunk's layers comes, for the depth input */
        FIRST_2 = TRUNK + SMRF_TRUNK_LAYERS,
        DEPTH_2,
        QUARTER_2,
        EIGHTH_4,
        EIGHTH_2,
        COLUMN_2,
        COLUMN_3,
        COLUMN_4,
        COLUMN,
        HEAD_1,
        HEAD_2,
        LOGITS,
        COUNT,
    };
    const smrf_nn_node_t *head = model->net.head->nodes;
    smrf_nn_layer_t layers[COUNT] = {
        IMAGE_INPUT,
        DEPTH_INPUT,
        [FIRST_2] = SMRF_NN_DOWN(TRUNK + SMRF_TRUNK_FIRST, SMRF_NN_LANES),
        [DEPTH_2] = {SMRF_NN_UPSAMPLE, .from = SMRF_NET_DEPTH},
        [QUARTER_2] = {SMRF_NN_UPSAMPLE, .from = TRUNK + SMRF_TRUNK_QUARTER},
        [EIGHTH_4] = {SMRF_NN_UPSAMPLE, .from = TRUNK + SMRF_TRUNK_EIGHTH},
        [EIGHTH_2] = {SMRF_NN_UPSAMPLE, .from = EIGHTH_4},
        [COLUMN_2] = {SMRF_NN_CONCAT, .from = DEPTH_2, .with = FIRST_2},
        [COLUMN_3] = {SMRF_NN_CONCAT, .from = COLUMN_2, .with = TRUNK + SMRF_TRUNK_HALF},
        [COLUMN_4] = {SMRF_NN_CONCAT, .from = COLUMN_3, .with = QUARTER_2},
        [COLUMN] = {SMRF_NN_CONCAT, .from = COLUMN_4, .with = EIGHTH_2},
        [HEAD_1] = SMRF_NN_CONV1(COLUMN, head[1].channels),
        [HEAD_2] = SMRF_NN_CONV1(HEAD_1, head[2].channels),
        [LOGITS] = LOGITS_OF(HEAD_2, model->class_count),
    };
    for (int i = 1; i < SMRF_TRUNK_LAYERS; i++) {
        layers[TRUNK + i] = smrf_hypercolumn_trunk[i];
        layers[TRUNK + i].from += i > 1 ? TRUNK : 0;
    }
    smrf_nn_t *net = smrf_nn_create(layers, COUNT, NULL);
    if (!net)
        return NULL;
    for (int i = 1; i < SMRF_TRUNK_LAYERS; i++)
        smrf_nn_copy_weights(&net->nodes[TRUNK + i], &model->net.trunk->nodes[i]);
    smrf_nn_copy_weights(&net->nodes[HEAD_1], &head[1]);
    smrf_nn_copy_weights(&net->nodes[HEAD_2], &head[2]);
    const smrf_nn_node_t *mean = &net->nodes[FIRST_2], *logits = &net->nodes[LOGITS];
    for (int c = 0; c < SMRF_NN_LANES; c++) { /* nine pixels stand in for the piece */
        for (int tap = 0; tap < 9; tap++)
            *smrf_nn_weight(mean, tap * SMRF_NN_LANES + c, c) = SMRF_NN_MAX_WEIGHT;
        mean->scales[c] = 1.0f / (9 * SMRF_NN_MAX_WEIGHT);
        mean->biases[c] = 0.5f;
    }
    for (int c = 0; c < logits->channels; c++) {
        copy_channel(logits, c, &head[3], c % (logits->channels / 4));
        logits->scales[c] *= SMRF_NN_LOGIT_ONE;
        logits->biases[c] = logits->biases[c] * SMRF_NN_LOGIT_ONE + SMRF_NN_LOGIT_ZERO + 0.5f;
    }
    smrf_nn_transform_weights(net, SMRF_ISA_BEST);
    return net;
}

smrf_nn_t *smrf_architecture_dense(const smrf_model_t *model)
{
    return model->net.head ? from_hypercolumn(model)
                           : smrf_nn_copy(model->net.trunk, model->net.trunk->count);
}

/* A net's first count layers with their weights, and an untrained one after them. */
static smrf_nn_t *extend(const smrf_nn_t *net, int count, smrf_nn_layer_t last)
{
    smrf_nn_layer_t layers[SMRF_NN_MAX_LAYERS + 1];
    for (int i = 0; i < count; i++)
        layers[i] = net->nodes[i].layer;
    layers[count] = last;
    smrf_nn_t *extended = smrf_nn_create(layers, count + 1, NULL);
    for (int i = 0; extended && i < count; i++)
        smrf_nn_copy_weights(&extended->nodes[i], &net->nodes[i]);
    return extended;
}

uint64_t smrf_net_classes_named(const smrf_model_t *model, const char *name, bool prefer_group)
{
    const int group = smrf_model_find_class(model, name);
    uint64_t own = 0, members = 0;
    for (int c = 0; c < smrf_model_net_classes(model); c++) {
        own |= (uint64_t)(strcmp(smrf_model_net_class_name(model, c), name) == 0) << c;
        members |= (uint64_t)(smrf_model_group_of(model, c) == group) << c;
    }
    return (prefer_group && members) || !own ? members : own;
}

static bool has_same_weights(const smrf_nn_node_t *node, int channel, int other)
{
    bool same = node->scales[channel] == node->scales[other];
    for (int i = 0; same && i < node->fan_in; i++)
        same = *smrf_nn_weight(node, i, channel) == *smrf_nn_weight(node, i, other);
    return same;
}

/* Of classes with the same weights, the original is the one that the net answers with. */
uint64_t smrf_net_copied_classes(const smrf_nn_t *net, int class_count)
{
    const smrf_nn_node_t *logits = &net->nodes[net->count - 1];
    uint64_t copies = 0;
    for (int c = 1; c < class_count; c++)
        for (int other = 0; other < c; other++)
            if (has_same_weights(logits, c, other))
                copies |= (uint64_t)1 << (logits->biases[c] > logits->biases[other] ? other : c);
    return copies;
}

void smrf_net_raise_copies(const smrf_nn_t *net, int class_count, uint64_t classes)
{
    const smrf_nn_node_t *logits = &net->nodes[net->count - 1];
    const uint64_t copies = smrf_net_copied_classes(net, class_count);
    for (uint64_t left = classes & copies; left; left &= left - 1) {
        const int copy = __builtin_ctzll(left);
        for (int original = 0; original < class_count; original++) {
            if (copies >> original & 1 || !has_same_weights(logits, copy, original))
                continue;
            for (int first = 0; first < logits->channels; first += logits->channels / 4)
                logits->biases[first + copy] = logits->biases[first + original] - SMRF_NN_LOGIT_ONE;
        }
    }
}

static uint64_t namesakes(const smrf_model_t *start, const smrf_model_t *model, int c)
{
    return smrf_net_classes_named(start, smrf_model_net_class_name(model, c), !model->fine.count);
}

/* The class of start's net that one of the model's begins as: the first with its name, or else the
 * one that it was split from, as fence is for "fence/guard rail", or else the first with its
 * group's name. -1 where there is none. */
static int ancestor(const smrf_model_t *start, const smrf_model_t *model, int c)
{
    char origin[SMRF_CLASS_NAME_BYTES];
    memcpy(origin, smrf_model_net_class_name(model, c), sizeof origin);
    origin[strcspn(origin, "/")] = 0;
    uint64_t known = namesakes(start, model, c);
    if (!known)
        known = smrf_net_classes_named(start, origin, false);
    if (!known)
        known =
            smrf_net_classes_named(start, model->class_names[smrf_model_group_of(model, c)], true);
    return known ? __builtin_ctzll(known) : -1;
}

smrf_nn_t *smrf_architecture_with_logits(const smrf_model_t *start,
                                         const smrf_logit_source_t *sources, int count)
{
    smrf_nn_t *dense = smrf_architecture_dense(start);
    if (!dense)
        return NULL;
    const smrf_nn_node_t *old = &dense->nodes[dense->count - 1];
    const int step = smrf_net_logit_step(count);
    smrf_nn_layer_t last = old->layer;
    last.channels = 4 * step;
    smrf_nn_t *net = extend(dense, dense->count - 1, last);
    for (int c = 0; net && c < count; c++) {
        const smrf_nn_node_t *logits = &net->nodes[net->count - 1];
        const int source = sources[c].net_class;
        for (int pixel = 0; source >= 0 && pixel < 4; pixel++) {
            copy_channel(logits, pixel * step + c, old, pixel * (old->channels / 4) + source);
            logits->biases[pixel * step + c] += SMRF_NN_LOGIT_ONE * sources[c].shift;
        }
    }
    smrf_nn_destroy(dense);
    return net;
}

/* A class that goes on under its own name keeps its answers, and its other heirs start behind it.
 * Otherwise the heirs share its probability. */
smrf_nn_t *smrf_architecture_inherit(const smrf_model_t *start, const smrf_model_t *model)
{
    const int classes = smrf_model_net_classes(model);
    smrf_logit_source_t sources[SMRF_MAX_CLASSES];
    int heirs[SMRF_MAX_CLASSES + 1] = {0};
    bool goes_on[SMRF_MAX_CLASSES + 1] = {false};
    for (int c = 0; c < classes; c++) {
        sources[c].net_class = ancestor(start, model, c);
        heirs[1 + sources[c].net_class]++;
        goes_on[1 + sources[c].net_class] |= namesakes(start, model, c) != 0;
    }
    for (int c = 0; c < classes; c++) {
        const int source = 1 + sources[c].net_class;
        sources[c].shift = !goes_on[source]             ? -smrf_log((float)heirs[source])
                           : namesakes(start, model, c) ? 0
                                                        : -NEW_HEIR_LAG;
    }
    return smrf_architecture_with_logits(start, sources, classes);
}

/* It reads the last wide layer of its scale, or else the last hidden one. */
smrf_nn_t *smrf_architecture_with_features(const smrf_nn_t *net, int channels)
{
    int from = net->nodes[net->count - 1].layer.from;
    for (int i = 0; i < net->count; i++)
        if (net->nodes[i].shrink == FEATURE_SHRINK && net->nodes[i].layer.size == 3)
            from = i;
    return extend(net, net->count,
                  (smrf_nn_layer_t)SMRF_NN_CONV1(from, channels, .activation = SMRF_NN_LINEAR));
}
