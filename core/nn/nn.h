/* Convolutional nets in 8-bit integers: a graph of layers, its weights, and running it. Nothing
 * here knows what the numbers mean. core/nn/train.h makes the weights.
 *
 * An architecture is a table of layers, each of which reads earlier ones by their index:
 *
 *     enum { IMAGE, STEM, DOWN, UP, MIXED, SCORES };
 *     static const smrf_nn_layer_t layers[] = {
 *         [IMAGE] = SMRF_NN_INPUT_OF(8, 1),
 *         [STEM] = SMRF_NN_CONV3(IMAGE, 16, 1),
 *         [DOWN] = SMRF_NN_DOWN(STEM, 32),
 *         [UP] = {SMRF_NN_UPSAMPLE, .from = DOWN},
 *         [MIXED] = SMRF_NN_CONV1(STEM, 32, .with = UP),
 *         [SCORES] = SMRF_NN_CONV1(MIXED, 16, .activation = SMRF_NN_LINEAR),
 *     };
 *
 * A byte q stands for q / SMRF_NN_ONE and runs from 0 to SMRF_NN_TOP, so clipping is the only
 * non-linearity. An input should centre on SMRF_NN_ZERO, which is also what lies past its edges;
 * past the edges of other layers lies 0.
 *
 * A layer of shrink s has ceil(width / s) by ceil(height / s) pixels, and its pixel (x, y) lies at
 * pixel (s x, s y) of a layer of shrink 1.
 */
#ifndef SMRF_NN_NN_H
#define SMRF_NN_NN_H

#include "core/base/context.h"
#include "core/base/numbers.h"

#define SMRF_NN_ZERO 64
#define SMRF_NN_ONE 32
#define SMRF_NN_TOP 127
#define SMRF_NN_MAX_WEIGHT 63 /* so that four products add up within 16 bits */
#define SMRF_NN_LANES 16      /* channels come in multiples of this; an input's, of half of it */

/* A byte q of SMRF_NN_LOGITS stands for (q - SMRF_NN_LOGIT_ZERO) / SMRF_NN_LOGIT_ONE. */
#define SMRF_NN_LOGIT_ZERO 128
#define SMRF_NN_LOGIT_ONE 8

/* Bounds on any net, which smrf_nn_create checks. */
#define SMRF_NN_MAX_LAYERS 256
#define SMRF_NN_MAX_CHANNELS 2048
#define SMRF_NN_MAX_DILATION 16
#define SMRF_NN_MAX_SHRINK 256
#define SMRF_NN_MAX_WEIGHTS (32 << 20)

/* Model files store the values of these two. */
typedef enum {
    SMRF_NN_INPUT,       /* channels, and its shrink as stride */
    SMRF_NN_CONV,        /* of from; layer with, unless 0, is added before a ReLU */
    SMRF_NN_ADD,         /* from + with, clipped */
    SMRF_NN_CONCAT,      /* from's channels, then with's; with may be a global pool */
    SMRF_NN_UPSAMPLE,    /* bilinear, to half the shrink */
    SMRF_NN_GLOBAL_POOL, /* one pixel: each channel's mean */
} smrf_nn_op_t;

typedef enum {
    SMRF_NN_RELU,   /* clipped bytes; batch-normalised in training */
    SMRF_NN_LINEAR, /* an output, as floats */
    SMRF_NN_LOGITS, /* an output, as bytes */
} smrf_nn_activation_t;

typedef struct {
    smrf_nn_op_t op;
    int from, with;
    int channels;               /* of an input or a convolution; the others' follow */
    int size, stride, dilation; /* of a convolution: 1 or 3; 1 or 2; from 1 */
    smrf_nn_activation_t activation;
} smrf_nn_layer_t;

/* Rows of a table. Further fields, such as .with, may follow the arguments. */
#define SMRF_NN_INPUT_OF(count, shrink)                                                            \
    {                                                                                              \
        SMRF_NN_INPUT, .channels = (count), .stride = (shrink)                                     \
    }
#define SMRF_NN_CONV1(input, ...)                                                                  \
    {                                                                                              \
        SMRF_NN_CONV, .from = (input), .size = 1, .stride = 1, .dilation = 1,                      \
                      .channels = __VA_ARGS__                                                      \
    }
#define SMRF_NN_CONV3(input, count, ...) /* then the dilation */                                   \
    {                                                                                              \
        SMRF_NN_CONV, .from = (input), .size = 3, .stride = 1, .channels = (count),                \
                      .dilation = __VA_ARGS__                                                      \
    }
#define SMRF_NN_DOWN(input, ...)                                                                   \
    {                                                                                              \
        SMRF_NN_CONV, .from = (input), .size = 3, .stride = 2, .dilation = 1,                      \
                      .channels = __VA_ARGS__                                                      \
    }

/* A layer, with what follows from the graph. In the units of its bytes or floats, a convolution's
 * channel c is scales[c] * (its weights . the input's bytes) + biases[c] + with's byte, clipped
 * and rounded down. A scale of 0 marks a channel that has not been trained. */
typedef struct {
    smrf_nn_layer_t layer;
    int channels;
    int shrink;      /* 0 for a global pool */
    int border;      /* how far its readers reach past its edges */
    int fan_in;      /* taps, row by row, times input channels; 0 where it is no convolution */
    int8_t *weights; /* see smrf_nn_weight */
    float *scales, *biases;
    struct { /* NULLs unless it is a plain 3x3 convolution; see smrf_nn_transform_weights */
        int8_t *weights, *starts;
        float *scales; /* a channel each */
        float *biases; /* a channel each, for each pixel of a tile */
    } winograd;
} smrf_nn_node_t;

/* Any number of threads may run one net. */
typedef struct {
    int count;
    smrf_nn_node_t nodes[];
} smrf_nn_t;

/* An untrained net, owned by the caller. NULL where memory runs out or the table is no valid graph;
 * then *fault, if given, is NULL for the first and static text for the second. */
smrf_nn_t *smrf_nn_create(const smrf_nn_layer_t *layers, int count, const char **fault);
void smrf_nn_destroy(smrf_nn_t *net);

/* A copy of the first count layers with their weights, owned by the caller; NULL without memory. */
smrf_nn_t *smrf_nn_copy(const smrf_nn_t *net, int count);

/* Between two layers of one shape. */
void smrf_nn_copy_weights(const smrf_nn_node_t *to, const smrf_nn_node_t *from);

/* Brings the weights' Winograd form up to date, for whoever has written weights, scales or biases
 * directly. The result is the same on every instruction set. */
void smrf_nn_transform_weights(const smrf_nn_t *net, smrf_isa_t isa);

/* Weights lie as [fan_in / 4][channels][4]. */
static inline int8_t *smrf_nn_weight(const smrf_nn_node_t *node, int input, int channel)
{
    return node->weights + ((ptrdiff_t)(input / 4) * node->channels + channel) * 4 + input % 4;
}

/* What a run of this size costs: multiply-adds, and an upper bound on its memory. */
double smrf_nn_multiplies(const smrf_nn_t *net, int width, int height);
size_t smrf_nn_bytes(const smrf_nn_t *net, int width, int height);

/* A layer's values, pixel by pixel. It has floats where its activation is linear, else bytes. */
typedef struct {
    int width, height, channels;
    int stride;     /* elements from one row to the next */
    uint8_t *bytes; /* pixel (0, 0) */
    float *floats;
} smrf_nn_tensor_t;

static inline ptrdiff_t smrf_nn_at(const smrf_nn_tensor_t *tensor, int x, int y)
{
    return (ptrdiff_t)y * tensor->stride + (ptrdiff_t)x * tensor->channels;
}

/* The input byte for a value from -1 to 1. */
static inline uint8_t smrf_nn_input_byte(float value)
{
    return (uint8_t)(SMRF_NN_ZERO + 0.5f + 63 * smrf_clampf(value, -1, 1));
}

/* A net made ready for one size. */
typedef struct {
    const smrf_nn_t *net;      /* borrowed */
    smrf_nn_tensor_t *tensors; /* one a layer */
    int **taps;                /* a convolution each: where its input's groups of four lie */
    /* Set it to do the plain 3x3 convolutions in about 0.6 of the time, with two to three times the
     * rounding noise. */
    bool winograd;
} smrf_nn_pass_t;

/* False when the arena runs out. Then fill the pixels of the inputs' tensors with bytes up to
 * SMRF_NN_TOP, run, and read any tensor. A pass can be filled and run again. */
bool smrf_nn_prepare(smrf_nn_pass_t *pass, smrf_arena_t *arena, const smrf_nn_t *net, int width,
                     int height);
void smrf_nn_run(const smrf_nn_pass_t *pass, smrf_context_t *context);

#endif
