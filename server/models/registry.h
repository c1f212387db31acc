/* The models being served, by name, and the older versions that jobs still use. A hold keeps its
 * model alive and unchanged across swaps. Any thread, but where a function says otherwise. */
#ifndef SMRF_MODELS_REGISTRY_H
#define SMRF_MODELS_REGISTRY_H

#include "server/server.h"

#include <jansson.h>

typedef struct {
    const smrf_model_t *model;
    const char *name, *version;
    const void *file; /* the model file's bytes */
    size_t file_size;
} smrf_held_model_t;

/* The model served under this name now; NULL or "" is the default. Never blocks. */
smrf_status_t smrf_registry_hold(const smrf_held_model_t **held, smrf_error_t *error,
                                 smrf_registry_t *registry, const char *name);

/* Accepts NULL. */
void smrf_registry_release(const smrf_held_model_t *held);

/* An exact version, served or archived, even if its name has been deleted. May read the disk. */
smrf_status_t smrf_registry_hold_version(const smrf_held_model_t **held, smrf_error_t *error,
                                         smrf_registry_t *registry, const char *name,
                                         const char *version);

/* Keeps this version on disk for smrf_registry_hold_version, whatever becomes of the name or the
 * program. Call it before recording that a job uses it. Only a version's first call writes. */
smrf_status_t smrf_registry_archive(smrf_registry_t *registry, smrf_error_t *error,
                                    const smrf_held_model_t *held);

/* Deletes the archived versions that are neither served, held nor in use. Reads the disk. */
void smrf_registry_prune(smrf_registry_t *registry, bool (*in_use)(void *data, const char *version),
                         void *data);

/* A model file from elsewhere, as a hold that no name serves. The bytes are copied. */
smrf_status_t smrf_registry_parse(const smrf_held_model_t **held, smrf_error_t *error,
                                  const char *name, const void *file, size_t size);

/* Holds every served model, in order of name, and returns their number. */
#define SMRF_MAX_MODELS 256
int smrf_registry_hold_all(const smrf_held_model_t *held[SMRF_MAX_MODELS],
                           smrf_registry_t *registry);

#endif
