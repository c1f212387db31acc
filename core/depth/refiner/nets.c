/* The architectures. A net's pixel is a block of 8x8 image pixels for the surface nets, and a cell
 * of 2x2 for the choice nets. In layers' names, a number is the shrink. */
#include "core/depth/refiner/nets.h"

#define UP(layer)                                                                                  \
    {                                                                                              \
        SMRF_NN_UPSAMPLE, .from = (layer)                                                          \
    }

enum {
    INPUT,
    STEM,
    DOWN_2,
    WIDE_2,
    DOWN_4,
    WIDE_4,
    DOWN_8,
    WIDE_8,
    NARROW_8,
    UP_4,
    MIXED_4,
    NARROW_4,
    UP_2,
    MIXED_2,
    UP_1,
    MIXED_1,
    OUTPUT,
    U_NET_LAYERS,
};

/* Channels by shrink: 32, 48, 64 and deepest. */
#define U_NET(features, deepest, output)                                                           \
    {                                                                                              \
        [INPUT] = SMRF_NN_INPUT_OF(features, 1), [STEM] = SMRF_NN_CONV1(INPUT, 32),                \
        [DOWN_2] = SMRF_NN_DOWN(STEM, 48), [WIDE_2] = SMRF_NN_CONV3(DOWN_2, 48, 1),                \
        [DOWN_4] = SMRF_NN_DOWN(WIDE_2, 64), [WIDE_4] = SMRF_NN_CONV3(DOWN_4, 64, 1),              \
        [DOWN_8] = SMRF_NN_DOWN(WIDE_4, deepest), [WIDE_8] = SMRF_NN_CONV3(DOWN_8, deepest, 2),    \
        [NARROW_8] = SMRF_NN_CONV1(WIDE_8, 64), [UP_4] = UP(NARROW_8),                             \
        [MIXED_4] = SMRF_NN_CONV3(WIDE_4, 64, 1, .with = UP_4),                                    \
        [NARROW_4] = SMRF_NN_CONV1(MIXED_4, 32), [UP_2] = UP(NARROW_4),                            \
        [MIXED_2] = SMRF_NN_CONV3(WIDE_2, 32, 1, .with = UP_2), [UP_1] = UP(MIXED_2),              \
        [MIXED_1] = SMRF_NN_CONV3(STEM, 32, 1, .with = UP_1),                                      \
        [OUTPUT] = SMRF_NN_CONV1(MIXED_1, SMRF_REFINER_OUTPUTS, .activation = (output)),           \
    }

static const smrf_nn_layer_t surface[] = U_NET(SMRF_SURFACE_FEATURES, 64, SMRF_NN_LINEAR);
static const smrf_nn_layer_t large_choice[] = U_NET(SMRF_LARGE_CHOICE_FEATURES, 96, SMRF_NN_LOGITS);
static const smrf_nn_layer_t small_choice[] = {
    [INPUT] = SMRF_NN_INPUT_OF(SMRF_SMALL_CHOICE_FEATURES, 1),
    [STEM] = SMRF_NN_CONV1(INPUT, 32),
    SMRF_NN_CONV1(STEM, 32),
    SMRF_NN_CONV1(STEM + 1, SMRF_REFINER_OUTPUTS, .activation = SMRF_NN_LOGITS),
};

static const struct {
    const smrf_nn_layer_t *layers;
    int count;
} tables[SMRF_REFINER_NETS] = {
    [SMRF_FIRST_SURFACE_NET] = {surface, U_NET_LAYERS},
    [SMRF_SMALL_CHOICE_NET] = {small_choice, SMRF_COUNT(small_choice)},
    [SMRF_LARGE_CHOICE_NET] = {large_choice, U_NET_LAYERS},
    [SMRF_SECOND_SURFACE_NET] = {surface, U_NET_LAYERS},
};

smrf_nn_t *smrf_refiner_net_create(smrf_refiner_net_t which)
{
    return smrf_nn_create(tables[which].layers, tables[which].count, NULL);
}

bool smrf_refiner_net_fits(const smrf_nn_t *net, smrf_refiner_net_t which)
{
    const smrf_nn_layer_t *layers = tables[which].layers;
    const smrf_nn_node_t *first = net->nodes, *last = first + net->count - 1;
    const bool by_rows = which == SMRF_SMALL_CHOICE_NET; /* so it must not look at neighbours */
    for (const smrf_nn_node_t *node = first + 1; node <= last; node++)
        if (node->layer.op == SMRF_NN_INPUT ||
            (by_rows && (node->shrink != 1 || node->layer.size > 1)))
            return false;
    return first->layer.op == SMRF_NN_INPUT && first->channels == layers->channels &&
           first->shrink == 1 && last->layer.op == SMRF_NN_CONV && last->shrink == 1 &&
           last->channels == SMRF_REFINER_OUTPUTS &&
           last->layer.activation == layers[tables[which].count - 1].activation;
}

void smrf_refiner_stream_nets(smrf_stream_t *stream, smrf_nn_t *nets[SMRF_REFINER_NETS])
{
    for (smrf_refiner_net_t which = 0; which < SMRF_REFINER_NETS && !stream->fault; which++) {
        smrf_stream_net(stream, &nets[which]);
        smrf_stream_require(stream, nets[which] && smrf_refiner_net_fits(nets[which], which),
                            "a depth net is missing, or has the wrong inputs or outputs");
    }
}
