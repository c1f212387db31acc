#ifndef SMRF_OBJECTS_WINDOW_KERNEL_H
#define SMRF_OBJECTS_WINDOW_KERNEL_H

#include "core/objects/window.h"
#include "core/simd/dispatch.h"

typedef struct {
    /* Writes the object net's input. */
    void (*fill)(const smrf_nn_tensor_t *input, const smrf_window_source_t *source,
                 const smrf_window_t *window);
} smrf_object_window_kernels_t;

SMRF_DECLARE_KERNELS(smrf_object_window_kernels_t, smrf_object_window_kernels);

#endif
