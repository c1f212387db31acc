#ifndef SMRF_LABEL_NET_ENCODE_KERNEL_H
#define SMRF_LABEL_NET_ENCODE_KERNEL_H

#include "core/label/net/scene.h"
#include "core/simd/dispatch.h"

typedef struct {
    /* Writes SMRF_IN_CHANNELS bytes for each pixel of the scene's row y. */
    void (*row)(uint8_t *pixels, const smrf_scene_t *scene, int y);
} smrf_encode_kernels_t;

SMRF_DECLARE_KERNELS(smrf_encode_kernels_t, smrf_encode_kernels);

#endif
