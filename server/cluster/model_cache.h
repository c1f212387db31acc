/* The models that a worker has fetched from gateways, of which it keeps the last few. Any thread.
 */
#ifndef SMRF_CLUSTER_MODEL_CACHE_H
#define SMRF_CLUSTER_MODEL_CACHE_H

#include "host/catalog/registry.h"

#include <pthread.h>

typedef struct smrf_cached_model smrf_cached_model_t;

/* Zero-initialise. */
typedef struct {
    pthread_mutex_t lock;
    smrf_cached_model_t *models; /* the last used first */
} smrf_model_cache_t;

/* Both lend a model until it is returned. Borrowing gives NULL where the cache has none. */
const smrf_held_model_t *smrf_model_cache_borrow(smrf_model_cache_t *cache, const char *name,
                                                 const char *version);
smrf_status_t smrf_model_cache_add(const smrf_held_model_t **held, smrf_error_t *error,
                                   smrf_model_cache_t *cache, const char *name, smrf_bytes_t file);

/* Accepts NULL. */
void smrf_model_cache_return(smrf_model_cache_t *cache, const smrf_held_model_t *held);

void smrf_model_cache_release(smrf_model_cache_t *cache);

#endif
