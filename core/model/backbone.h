/* A pretrained net that someone else runs, whose features a large model takes as further input. */
#ifndef SMRF_MODEL_BACKBONE_H
#define SMRF_MODEL_BACKBONE_H

#include "core/nn/nn.h"

typedef struct smrf_backbone smrf_backbone_t;

struct smrf_backbone {
    int channels; /* a multiple of SMRF_NN_LANES */
    int patch_px; /* the side of the square of pixels that has one column of features */
    /* Fills in features, which the caller has sized to one pixel a patch, from an RGB image whose
     * sides are multiples of patch_px. Bytes centre on SMRF_NN_ZERO, with a standard deviation of
     * about 16, and go up to SMRF_NN_TOP. Any number of threads may call it at once. */
    smrf_status_t (*run)(const smrf_backbone_t *backbone, smrf_error_t *error,
                         const smrf_nn_tensor_t *features, smrf_image_t image, int threads);
};

#endif
