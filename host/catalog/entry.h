/* What the registry's files share. */
#ifndef SMRF_HOST_CATALOG_ENTRY_H
#define SMRF_HOST_CATALOG_ENTRY_H

#include "host/catalog/model_load.h"
#include "host/catalog/registry.h"
#include "proto/bytes/json.h"

#include <limits.h>
#include <pthread.h>
#include <sys/queue.h>

#define SMRF_CACHED_VERSIONS 8

/* A loaded model. It lives while anything refers to it: a name, the cache or a hold. */
typedef struct smrf_model_entry {
    smrf_held_model_t held;    /* first, so that a hold's address is its entry's */
    smrf_registry_t *registry; /* NULL for one that was only parsed */
    smrf_model_t *model;
    char name[SMRF_MAX_NAME + 1];
    LIST_ENTRY(smrf_model_entry) link; /* under the registry's lock, as is references */
    int references;
    atomic_bool archived;
    uint8_t file[];
} smrf_model_entry_t;

struct smrf_registry {
    char folder[PATH_MAX];
    const char *data_dir, *default_name;
    smrf_model_entry_t *built_in[SMRF_BUILT_IN_MODELS];

    /* Held across the disk work of a change. Its holder may read served without lock. */
    pthread_mutex_t changing;
    smrf_model_entry_t
        *cached[SMRF_CACHED_VERSIONS]; /* the last read from the archive, or fetched */
    int next_cached;

    pthread_mutex_t lock; /* held only briefly; guards all below */
    LIST_HEAD(, smrf_model_entry) loaded;
    smrf_model_entry_t *served[SMRF_MAX_MODELS]; /* in order of name */
    int served_count;
    smrf_registry_counts_t counts;
};

/* The caller gets the one reference. */
smrf_status_t smrf_model_entry_create(smrf_model_entry_t **created, smrf_error_t *error,
                                      smrf_registry_t *registry, const char *name,
                                      smrf_bytes_t file);

smrf_status_t smrf_fail_unknown_version(smrf_error_t *error, const char *version);

/* versions.c */

smrf_status_t smrf_version_path(char path[PATH_MAX], smrf_error_t *error,
                                const smrf_registry_t *registry, const char *version);

/* These three need the lock `changing`. served is NULL for a name that is not in use, whose history
 * is empty. Writing adds an entry for the version; a failure is only logged, since the next reading
 * makes up for it. */
smrf_status_t smrf_history_read(json_t **history, smrf_error_t *error,
                                const smrf_registry_t *registry, const char *name,
                                const smrf_held_model_t *served);
void smrf_history_write(const smrf_registry_t *registry, json_t *history, const char *name,
                        const char *version, const smrf_deployment_t *deployment);
void smrf_history_remove(const smrf_registry_t *registry, const char *name);

#endif
