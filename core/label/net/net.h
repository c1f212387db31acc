/* The learned node potential: a small convolutional net, run in 8-bit integers.
 *
 * A trunk of 3x3 convolutions looks at the scene at four scales. Each piece of a segment then gets
 * a column of features: the means of the input and of the first layer over its pixels, and the
 * coarser layers interpolated at its centre (Hariharan et al., "Hypercolumns", CVPR 2015). A head
 * of fully connected layers turns the column into a score for each class.
 *
 * A byte q of the input stands for (q - SMRF_NET_ZERO) / SMRF_NET_ONE, and a byte of a layer for
 * q / SMRF_NET_ONE. Both run from 0 to SMRF_NET_TOP, so clipping is the only non-linearity.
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
#define SMRF_NET_LANES 16 /* every layer's width is a multiple of this; the first's is just this   \
                           */
#define SMRF_NET_MAX_WIDTH 96
#define SMRF_NET_MAX_FAN_IN (9 * SMRF_NET_MAX_WIDTH)
#define SMRF_NET_MAX_WEIGHTS 400000
#define SMRF_NET_MAX_UNITS 1024

/* A unit's value is scale * (its weights . its input bytes) + bias. */
typedef struct {
    uint32_t uses_depth; /* 0 where training saw no stereo pair */
    float scales[SMRF_NET_MAX_UNITS], biases[SMRF_NET_MAX_UNITS];
    int8_t weights[SMRF_NET_MAX_WEIGHTS]; /* a layer's are [fan_in / 4][outputs][4] */
} smrf_net_t;

typedef struct {
    int outputs, stride, dilation;
    bool in_column;
    int inputs, fan_in; /* the channels that it reads, and those times its taps */
    int shrink;         /* how many of the scene's pixels lie between two of its own */
    int first_weight, first_unit;
} smrf_layer_t;

typedef struct {
    smrf_layer_t layers[SMRF_NET_LAYERS];
    int column_width, weight_count, unit_count;
} smrf_net_shape_t;

smrf_net_shape_t smrf_net_shape(int class_count);

/* Where a trunk layer's values lie in a buffer of size elements: pixel by pixel, inside a border
 * of zeros as wide as any tap reaches. */
typedef struct {
    int width, height, channels, stride, origin, size;
} smrf_grid_t;

/* Grid 0 is the input's, and grid l + 1 is what layer l writes. */
void smrf_net_grids(smrf_grid_t grids[SMRF_NET_TRUNK + 1], const smrf_net_shape_t *shape, int width,
                    int height);

static inline int smrf_grid_at(const smrf_grid_t *grid, int x, int y)
{
    return grid->origin + y * grid->stride + x * grid->channels;
}

/* How far a trunk layer's input number k lies from the pixel at the centre of its taps. */
static inline int smrf_layer_tap(const smrf_layer_t *layer, const smrf_grid_t *input, int k)
{
    const int tap = k / layer->inputs, dx = tap % 3 - 1, dy = tap / 3 - 1;
    return layer->dilation * (dy * input->stride + dx * input->channels) + k % layer->inputs;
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

typedef struct smrf_scene smrf_scene_t;

/* Writes a row of class_count energies (minus the scores) for each of the scene's segments.
 * Memory comes from the context's scratch arena; false when that runs out. */
bool smrf_net_energies(float *energies, smrf_context_t *context, const smrf_net_t *net,
                       int class_count, const smrf_scene_t *scene);

#endif
