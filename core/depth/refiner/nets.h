/* The refiner's nets: what each reads and gives, and their weights. */
#ifndef SMRF_DEPTH_REFINER_NETS_H
#define SMRF_DEPTH_REFINER_NETS_H

#include "core/model/stream.h"

/* In the order of a model file. stereo=fast needs the first two. */
typedef enum {
    SMRF_FIRST_SURFACE_NET,
    SMRF_SMALL_CHOICE_NET,
    SMRF_LARGE_CHOICE_NET,
    SMRF_SECOND_SURFACE_NET,
    SMRF_EDGE_NET,
    SMRF_REFINER_NETS,
} smrf_refiner_net_t;

/* Input channels. blocks_kernel.c, cells_kernel.c and edges_kernel.c list them. */
enum {
    SMRF_SURFACE_FEATURES = 48,
    SMRF_SMALL_CHOICE_FEATURES = 32,
    SMRF_LARGE_CHOICE_FEATURES = 128,
    SMRF_WINDOW_FEATURES = 41, /* the last of those, from windows_kernel.c */
    SMRF_EDGE_FEATURES = 88,
    SMRF_REFINER_OUTPUTS = 16, /* of every net */
};

#define SMRF_SURFACE_SOURCES 3 /* a block's match, its prior, and the farthest surface in view */
#define SMRF_SURFACE_SWEEPS 3  /* along rows, columns and rows */

/* A surface net's outputs for a block, as floats. */
enum {
    SMRF_OUT_WEIGHT, /* a source each: the log of how much it counts */
    SMRF_OUT_LINK = SMRF_OUT_WEIGHT + SMRF_SURFACE_SOURCES,   /* a sweep each: to the next block */
    SMRF_OUT_STIFFNESS = SMRF_OUT_LINK + SMRF_SURFACE_SWEEPS, /* against slopes in x and in y */
    SMRF_OUT_OFFSET = SMRF_OUT_STIFFNESS + 2,                 /* added to each source, in pixels */
    SMRF_OUT_MATCH_RIGHT,                                     /* these three are log odds */
    SMRF_OUT_SURFACE_RIGHT,
    SMRF_OUT_BLOCK_SKY,
};

/* A choice net's outputs for a cell, as logits. The candidates' scores come first. */
enum {
    SMRF_OUT_CORRECTION = 12, /* in half pixels */
    SMRF_OUT_RIGHT,           /* the log odds that the cell's disparity is right */
    SMRF_OUT_SKY,
};

/* The edge net's first four outputs are logits too: that each of a cell's pixels is on the near
 * side. */

static inline bool smrf_is_trained(const smrf_nn_t *net)
{
    return net->nodes[net->count - 1].scales[0] != 0;
}

static inline bool smrf_is_surface_net(smrf_refiner_net_t which)
{
    return which == SMRF_FIRST_SURFACE_NET || which == SMRF_SECOND_SURFACE_NET;
}

/* The model's nets, or else the built-in ones; model may be NULL. Borrowed. NULL when memory runs
 * out. */
const smrf_nn_t *const *smrf_refiner_nets(const smrf_model_t *model);

/* An untrained net, owned by the caller. NULL when memory runs out. */
smrf_nn_t *smrf_refiner_net_create(smrf_refiner_net_t which);

/* Whether a net, whatever its inner layers, reads and gives what this one must. */
bool smrf_refiner_net_fits(const smrf_nn_t *net, smrf_refiner_net_t which);

/* Reads or writes all the nets, as smrf_stream_net does, and requires that each fits. */
void smrf_refiner_stream_nets(smrf_stream_t *stream, smrf_nn_t *nets[SMRF_REFINER_NETS]);

#endif
