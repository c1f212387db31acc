/* The learned node potential: a small convolutional net, run in 8-bit integers.
 *
 * A trunk of 3x3 convolutions looks at the image at four scales. Each piece of a segment then gets
 * a column of features: its depth cues, the mean of the first layer over its pixels, and coarser
 * layers interpolated at its centre (Hariharan et al., "Hypercolumns", CVPR 2015). A head of fully
 * connected layers turns the column into a score for each class. The trunk sees no depth, so that
 * it learns as much from a lone image as from a pair.
 *
 * A byte q of the input or of a cue stands for (q - SMRF_NET_ZERO) / SMRF_NET_ONE, and a byte of a
 * layer for q / SMRF_NET_ONE. Both run from 0 to SMRF_NET_TOP, so clipping is the only
 * non-linearity.
 */
#ifndef SMRF_LABEL_NET_H
#define SMRF_LABEL_NET_H

#include "core/base/context.h"
#include "core/base/numbers.h"

#define SMRF_NET_ZERO 64
#define SMRF_NET_ONE 32
#define SMRF_NET_TOP 127
#define SMRF_NET_MAX_WEIGHT 63 /* so that four products add up within 16 bits */

#define SMRF_NET_TRUNK 8
#define SMRF_NET_LAYERS (SMRF_NET_TRUNK + 3)

/* Every layer's width is a multiple of this, and the first's is just this. */
#define SMRF_NET_LANES 16
#define SMRF_NET_MAX_WIDTH 64
#define SMRF_NET_MAX_COLUMN 176
#define SMRF_NET_MAX_FAN_IN (9 * SMRF_NET_MAX_WIDTH)
#define SMRF_NET_MAX_WEIGHTS 170000
#define SMRF_NET_MAX_UNITS 528

/* The input byte for a value from -1 to 1. */
static inline uint8_t smrf_input_byte(float value)
{
    return (uint8_t)(SMRF_NET_ZERO + 0.5f + 63 * smrf_clampf(value, -1, 1));
}

/* A unit's value is its layer's scale * (its weights . its input bytes) + its bias. */
typedef struct {
    uint32_t uses_depth; /* 0 where training saw no stereo pair */
    float scales[SMRF_NET_LAYERS], biases[SMRF_NET_MAX_UNITS];
    int8_t weights[SMRF_NET_MAX_WEIGHTS]; /* a layer's are [fan_in / 4][outputs][4] */
} smrf_net_t;

/* The grids of values: the input, the trunk's layers, the columns, the head's layers. */
#define SMRF_NET_COLUMNS (SMRF_NET_TRUNK + 1)
#define SMRF_NET_GRIDS (SMRF_NET_LAYERS + 2)

typedef struct {
    int outputs, stride, dilation; /* the head's dilation is 0 */
    bool in_column;
    int from;                 /* the grid that it reads; it writes the next */
    int inputs, taps, fan_in; /* the last is the product of the others */
    int offset_inputs;        /* this many of fan_in are bytes whose zero is SMRF_NET_ZERO */
    int shrink;               /* how many of the scene's pixels lie between two of its own */
    int first_weight, first_unit;
} smrf_layer_t;

typedef struct {
    smrf_layer_t layers[SMRF_NET_LAYERS];
    int weight_count, unit_count;
} smrf_net_shape_t;

smrf_net_shape_t smrf_net_shape(int class_count);

/* Where values lie in a buffer of size elements: pixel by pixel, inside a border of zeros as wide
 * as any tap reaches. The head's grids have no border, and their pixels are the pieces in order,
 * with a few blanks at the end. */
typedef struct {
    int width, height, channels, stride, origin, size;
} smrf_grid_t;

/* Training cuts a grid into this many bands of equal height, and a buffer has room for that. */
#define SMRF_NET_BANDS 4

typedef struct smrf_scene smrf_scene_t;

void smrf_net_grids(smrf_grid_t grids[SMRF_NET_GRIDS], const smrf_net_shape_t *shape,
                    const smrf_scene_t *scene);

static inline int smrf_grid_at(const smrf_grid_t *grid, int x, int y)
{
    return grid->origin + y * grid->stride + x * grid->channels;
}

/* How far one of a layer's taps lies from the pixel at their centre. */
static inline int smrf_layer_tap(const smrf_layer_t *layer, const smrf_grid_t *input, int tap)
{
    return layer->dilation * ((tap / 3 - 1) * input->stride + (tap % 3 - 1) * input->channels);
}

/* Four pixels of a grid, with weights that sum to 256. */
typedef struct {
    int at[4], weight[4];
} smrf_corners_t;

/* Bilinear interpolation at the scene's point (x, y). */
static inline smrf_corners_t smrf_grid_corners(const smrf_grid_t *grid, int shrink, float x,
                                               float y)
{
    const float sixteenths = 16.0f / (float)shrink;
    const int u = smrf_clamp((int)(x * sixteenths + 0.5f), 0, 16 * (grid->width - 1));
    const int v = smrf_clamp((int)(y * sixteenths + 0.5f), 0, 16 * (grid->height - 1));
    const int at = smrf_grid_at(grid, u >> 4, v >> 4), a = u & 15, b = v & 15;
    return (smrf_corners_t){
        {at, at + grid->channels, at + grid->stride, at + grid->stride + grid->channels},
        {(16 - a) * (16 - b), a * (16 - b), (16 - a) * b, a * b},
    };
}

/* What the net made of a scene. The last grid holds the scores, and the others bytes. */
typedef struct {
    smrf_net_shape_t shape;
    smrf_grid_t grids[SMRF_NET_GRIDS];
    uint8_t *values[SMRF_NET_GRIDS - 1];
    float *scores;
} smrf_net_pass_t;

/* Memory comes from the context's scratch arena; false when that runs out. */
bool smrf_net_run(smrf_net_pass_t *pass, smrf_context_t *context, const smrf_net_t *net,
                  int class_count, const smrf_scene_t *scene);

/* Writes a row of class_count energies (minus the scores) for each of the scene's segments.
 * Memory comes from the context's scratch arena; false when that runs out. */
bool smrf_net_energies(float *energies, smrf_context_t *context, const smrf_net_t *net,
                       int class_count, const smrf_scene_t *scene);

#endif
