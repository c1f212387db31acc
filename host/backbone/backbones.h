/* The backbones of large models: files NAME.onnx in one folder, run by the libonnxruntime.so beside
 * them. docs/large-model.md gives their contract. ONNX Runtime has one environment a process, so
 * these are the process's too, and stay loaded until it ends. */
#ifndef SMRF_HOST_BACKBONE_BACKBONES_H
#define SMRF_HOST_BACKBONE_BACKBONES_H

#include "core/model/backbone.h"

typedef enum {
    SMRF_PROVIDER_CPU,
    SMRF_PROVIDER_CUDA,
    SMRF_PROVIDER_TENSORRT,
    SMRF_PROVIDER_MIGRAPHX,
} smrf_provider_t;

extern const char *const smrf_provider_names[]; /* ends with NULL */

/* Call it before any thread starts; it loads nothing. An empty folder is the one that `make large`
 * fills by default. */
void smrf_backbones_configure(const char *folder, smrf_provider_t provider);

/* Whether the files are there, without loading them. The error says how to get them. */
smrf_status_t smrf_backbone_check(smrf_error_t *error, const char *name);

/* Loads it, the first time. A failure is not remembered. Any thread. */
smrf_status_t smrf_backbone_get(const smrf_backbone_t **backbone, smrf_error_t *error,
                                const char *name);

#endif
