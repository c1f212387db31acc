/* A 3x3 convolution by Winograd's minimal filtering; see winograd_kernel.c. */
#ifndef SMRF_NN_WINOGRAD_KERNEL_H
#define SMRF_NN_WINOGRAD_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

enum {
    SMRF_WINOGRAD_TERMS = 16,      /* products that give a tile of 2x2 pixels */
    SMRF_WINOGRAD_MIN_INPUTS = 32, /* channels; with fewer, the transforms eat the gain */
    SMRF_WINOGRAD_MAX_INPUTS = 256,
    SMRF_WINOGRAD_RUN = 16,  /* input channels whose products add up in 16 bits */
    SMRF_WINOGRAD_TILES = 8, /* in a group */
};

/* A layer at work. */
typedef struct {
    const smrf_nn_node_t *node;
    const smrf_nn_tensor_t *to, *from, *with; /* the last may be NULL */
} smrf_nn_winograd_t;

static inline bool smrf_winograd_suits(const smrf_nn_node_t *node)
{
    const smrf_nn_layer_t *layer = &node->layer;
    return layer->op == SMRF_NN_CONV && layer->size == 3 && layer->stride == 1 &&
           layer->dilation == 1 && layer->activation == SMRF_NN_RELU &&
           node->fan_in % (9 * SMRF_WINOGRAD_RUN) == 0 &&
           node->fan_in >= 9 * SMRF_WINOGRAD_MIN_INPUTS &&
           node->fan_in <= 9 * SMRF_WINOGRAD_MAX_INPUTS;
}

static inline size_t smrf_winograd_weights(const smrf_nn_node_t *node)
{
    return (size_t)(node->fan_in / 9) * (size_t)node->channels * SMRF_WINOGRAD_TERMS;
}

/* Four bytes for each channel and term: of the whole sum, and of each run. */
static inline size_t smrf_winograd_start_bytes(const smrf_nn_node_t *node)
{
    const size_t runs = (size_t)node->fan_in / 9 / SMRF_WINOGRAD_RUN;
    return 4 * (1 + runs) * (size_t)node->channels * SMRF_WINOGRAD_TERMS;
}

typedef struct {
    /* Fills in node->winograd. */
    void (*transform)(const smrf_nn_node_t *node);
    /* Computes groups first to end - 1 of the tiles, which are counted row by row. */
    void (*convolve)(const smrf_nn_winograd_t *layer, int first, int end);
} smrf_winograd_kernels_t;

SMRF_DECLARE_KERNELS(smrf_winograd_kernels_t, smrf_winograd_kernels);

#endif
