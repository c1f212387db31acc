/* A model's parts as little-endian bytes. One description of a part serves to read it, to measure
 * it and to write it, so the three cannot disagree. */
#ifndef SMRF_MODEL_STREAM_H
#define SMRF_MODEL_STREAM_H

#include "core/nn/nn.h"

#define SMRF_STREAM_MAX_MAGNITUDE                                                                  \
    1e6f /* of any float, which keeps every sum of products finite                                 \
          */

/* Bounds on what a stored net may cost for each pixel of its input. */
#define SMRF_STREAM_MAX_MULTIPLIES 4e6
#define SMRF_STREAM_MAX_BYTES 4096

/* With in it reads up to size; with out it writes; with neither it only counts. */
typedef struct {
    const uint8_t *in;
    uint8_t *out;
    size_t at, size;
    const char *fault; /* static: the first thing that was wrong */
    bool no_memory;    /* which is that fault */
} smrf_stream_t;

/* Records the fault unless the condition holds. True while there has been none. */
bool smrf_stream_require(smrf_stream_t *stream, bool condition, const char *fault);

void smrf_stream_bytes(smrf_stream_t *stream, void *data, size_t size);
void smrf_stream_floats(smrf_stream_t *stream, float *values, int count, float least);
void smrf_stream_flag(smrf_stream_t *stream, uint32_t *flag);

/* A convolution's integer weights alone. */
void smrf_stream_weights(smrf_stream_t *stream, const smrf_nn_node_t *node);

/* An untrained net for the caller, or NULL and a fault. */
smrf_nn_t *smrf_stream_create_net(smrf_stream_t *stream, const smrf_nn_layer_t *layers, int count);

/* A net's layers and weights, or that it is NULL. In reading, *net starts as NULL, and what it
 * becomes is the caller's even after a fault. */
void smrf_stream_net(smrf_stream_t *stream, smrf_nn_t **net);

typedef void smrf_stream_nets_fn(smrf_stream_t *stream, smrf_nn_t *nets[]);

/* For nets that are built into the program. The first call reads them into the static array, where
 * they then stay unchanged. Any thread may call it. False when memory runs out. */
bool smrf_read_nets_once(smrf_nn_t *nets[], int count, const uint8_t *data, size_t size,
                         smrf_stream_nets_fn *read);

#endif
