/* The architectures and the built-in weights. A net's pixel is a block of 8x8 image pixels for the
 * surface nets, and a cell of 2x2 for the choice nets. In layers' names, a number is the shrink. */
#include "core/depth/refiner/nets.h"

#include "core/base/embed.h"
#include "core/model/model.h"

/* They are part of the core so that every caller gets the same depth. */
SMRF_EMBED_SYMBOLS(depth_nets, "config/models/depth.nets");

_Static_assert(SMRF_REFINER_NETS == SMRF_DEPTH_NETS, "a model holds all of the refiner's nets");

#define UP(layer)                                                                                  \
    {                                                                                              \
        SMRF_NN_UPSAMPLE, .from = (layer)                                                          \
    }

/* The surface nets' layers. */
enum {
    INPUT,
    STEM,
    DOWN_2,
    WIDE_2,
    DOWN_4,
    WIDE_4,
    DOWN_8,
    WIDE_8,
    UP_4,
    MIXED_4,
    NARROW_4,
    UP_2,
    MIXED_2,
    UP_1,
    MIXED_1,
    OUTPUT,
};

/* Channels by shrink: 32, second, 64 and 64. The last hidden layer has a window of this size. */
#define SURFACE_NET(second, window)                                                                \
    {                                                                                              \
        [INPUT] = SMRF_NN_INPUT_OF(SMRF_SURFACE_FEATURES, 1), [STEM] = SMRF_NN_CONV1(INPUT, 32),   \
        [DOWN_2] = SMRF_NN_DOWN(STEM, second), [WIDE_2] = SMRF_NN_CONV3(DOWN_2, second, 1),        \
        [DOWN_4] = SMRF_NN_DOWN(WIDE_2, 64), [WIDE_4] = SMRF_NN_CONV3(DOWN_4, 64, 1),              \
        [DOWN_8] = SMRF_NN_DOWN(WIDE_4, 64), [WIDE_8] = SMRF_NN_CONV3(DOWN_8, 64, 1),              \
        [UP_4] = UP(WIDE_8), [MIXED_4] = SMRF_NN_CONV3(WIDE_4, 64, 1, .with = UP_4),               \
        [NARROW_4] = SMRF_NN_CONV1(MIXED_4, 32), [UP_2] = UP(NARROW_4),                            \
        [MIXED_2] = SMRF_NN_CONV3(WIDE_2, 32, 1, .with = UP_2), [UP_1] = UP(MIXED_2),              \
        [MIXED_1] = {SMRF_NN_CONV, STEM, UP_1, 32, window, 1, 1, SMRF_NN_RELU},                    \
        [OUTPUT] = SMRF_NN_CONV1(MIXED_1, SMRF_REFINER_OUTPUTS, .activation = SMRF_NN_LINEAR),     \
    }

static const smrf_nn_layer_t first_surface[] = SURFACE_NET(32, 1);
static const smrf_nn_layer_t second_surface[] = SURFACE_NET(48, 3);

static const smrf_nn_layer_t small_choice[] = {
    [INPUT] = SMRF_NN_INPUT_OF(SMRF_SMALL_CHOICE_FEATURES, 1),
    [STEM] = SMRF_NN_CONV1(INPUT, 32),
    SMRF_NN_CONV1(STEM, 32),
    SMRF_NN_CONV1(STEM + 1, SMRF_REFINER_OUTPUTS, .activation = SMRF_NN_LOGITS),
};

/* A wide layer for each cell alone, and beside it a narrow U-Net for what lies around. */
enum {
    OWN = STEM,
    AROUND_1,
    HALVED_2,
    AROUND_2,
    HALVED_4,
    AROUND_4,
    JOINED_4,
    DOUBLED_2,
    JOINED_2,
    DOUBLED_1,
    JOINED_1,
    OWN_AND_AROUND,
};

static const smrf_nn_layer_t large_choice[] = {
    [INPUT] = SMRF_NN_INPUT_OF(SMRF_LARGE_CHOICE_FEATURES, 1),
    [OWN] = SMRF_NN_CONV1(INPUT, 64),
    [AROUND_1] = SMRF_NN_CONV1(OWN, 32),
    [HALVED_2] = SMRF_NN_DOWN(AROUND_1, 32),
    [AROUND_2] = SMRF_NN_CONV3(HALVED_2, 32, 1),
    [HALVED_4] = SMRF_NN_DOWN(AROUND_2, 64),
    [AROUND_4] = SMRF_NN_CONV3(HALVED_4, 64, 1),
    [JOINED_4] = SMRF_NN_CONV3(AROUND_4, 32, 1),
    [DOUBLED_2] = UP(JOINED_4),
    [JOINED_2] = SMRF_NN_CONV3(AROUND_2, 32, 1, .with = DOUBLED_2),
    [DOUBLED_1] = UP(JOINED_2),
    [JOINED_1] = SMRF_NN_CONV3(AROUND_1, 32, 1, .with = DOUBLED_1),
    [OWN_AND_AROUND] = SMRF_NN_CONV1(JOINED_1, 64, .with = OWN),
    SMRF_NN_CONV1(OWN_AND_AROUND, SMRF_REFINER_OUTPUTS, .activation = SMRF_NN_LOGITS),
};

static const smrf_nn_layer_t edge[] = {
    [0] = SMRF_NN_INPUT_OF(SMRF_EDGE_FEATURES, 1),
    [1] = SMRF_NN_CONV1(0, 96),
    [2] = SMRF_NN_CONV1(1, 48),
    [3] = SMRF_NN_CONV1(2, SMRF_REFINER_OUTPUTS, .activation = SMRF_NN_LOGITS),
};

static const struct {
    const smrf_nn_layer_t *layers;
    int count;
} tables[SMRF_REFINER_NETS] = {
    [SMRF_FIRST_SURFACE_NET] = {first_surface, SMRF_COUNT(first_surface)},
    [SMRF_SMALL_CHOICE_NET] = {small_choice, SMRF_COUNT(small_choice)},
    [SMRF_LARGE_CHOICE_NET] = {large_choice, SMRF_COUNT(large_choice)},
    [SMRF_SECOND_SURFACE_NET] = {second_surface, SMRF_COUNT(second_surface)},
    [SMRF_EDGE_NET] = {edge, SMRF_COUNT(edge)},
};

smrf_nn_t *smrf_refiner_net_create(smrf_refiner_net_t which)
{
    return smrf_nn_create(tables[which].layers, tables[which].count, NULL);
}

bool smrf_refiner_net_fits(const smrf_nn_t *net, smrf_refiner_net_t which)
{
    const smrf_nn_layer_t *layers = tables[which].layers;
    const smrf_nn_node_t *first = net->nodes, *last = first + net->count - 1;
    const bool by_cells = which == SMRF_SMALL_CHOICE_NET || which == SMRF_EDGE_NET;
    for (const smrf_nn_node_t *node = first + 1; node <= last; node++)
        if (node->layer.op == SMRF_NN_INPUT ||
            (by_cells && (node->shrink != 1 || node->layer.size > 1)))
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

const smrf_nn_t *const *smrf_refiner_nets(const smrf_model_t *model)
{
    if (model && model->depth_nets[0])
        return (const smrf_nn_t *const *)model->depth_nets;
    static smrf_nn_t *built_in[SMRF_REFINER_NETS];
    const bool ready =
        smrf_read_nets_once(built_in, SMRF_REFINER_NETS, embedded_depth_nets,
                            SMRF_EMBEDDED_SIZE(depth_nets), smrf_refiner_stream_nets);
    return ready ? (const smrf_nn_t *const *)built_in : NULL;
}
