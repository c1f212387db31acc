/* The backbones of large models: files NAME.onnx in one folder, run by the libonnxruntime.so beside
 * them. docs/large-model.md gives their contract. ONNX Runtime has one environment a process, so
 * these are the process's too, and stay loaded until it ends. */
#ifndef SMRF_HOST_BACKBONES_H
#define SMRF_HOST_BACKBONES_H

#include "core/model/backbone.h"
#include "host/settings.h"

/* Call it before any thread starts; it loads nothing. An empty folder is the one that `make large`
 * fills by default. */
void smrf_backbones_configure(const char *folder, smrf_provider_t provider);

/* The backbone of this name, which need not be installed yet, and cannot run until it is loaded.
 * NULL when memory runs out. */
const smrf_backbone_t *smrf_backbone_named(const char *name);

/* Whether it is loaded or its files are there. The error says how to get them. Never waits for a
 * load. This and the next accept NULL, which a model with no backbone has. */
smrf_status_t smrf_backbone_check(smrf_error_t *error, const smrf_backbone_t *backbone);

/* Call it on each thread before reading the backbone's members. A failure is not remembered. */
smrf_status_t smrf_backbone_load(smrf_error_t *error, const smrf_backbone_t *backbone);

#endif
