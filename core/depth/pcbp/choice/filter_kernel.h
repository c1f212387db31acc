/* The net's inner loops. */
#ifndef SMRF_DEPTH_PCBP_CHOICE_FILTER_KERNEL_H
#define SMRF_DEPTH_PCBP_CHOICE_FILTER_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

/* A layer, ready to be applied to a run of pixels. */
typedef struct {
    int outputs;
    int quads;              /* of neighbouring input bytes that a pixel reads; an even number */
    const int *places;      /* where each quad lies, from the pixel */
    int from_step, to_step; /* from one pixel to the next */
    const int8_t *weights;  /* [quads][outputs][4] */
    float scale;
    const float *biases;
} smrf_filter_t;

typedef struct {
    /* Each writes outputs values for each of count pixels: as bytes, or as unclipped scores. */
    void (*activate)(uint8_t *to, const uint8_t *from, int count, const smrf_filter_t *filter);
    void (*score)(float *to, const uint8_t *from, int count, const smrf_filter_t *filter);
} smrf_net_kernels_t;

SMRF_DECLARE_KERNELS(smrf_net_kernels_t, smrf_net_kernels);

#endif
