#include "server/cluster/model_cache.h"

#include <stdlib.h>
#include <string.h>

#define KEPT_MODELS 8

struct smrf_cached_model {
    const smrf_held_model_t *held;
    int borrowers;
    smrf_cached_model_t *next;
};

static void lend(smrf_model_cache_t *cache, smrf_cached_model_t *model)
{
    model->borrowers++;
    model->next = cache->models;
    cache->models = model;
}

const smrf_held_model_t *smrf_model_cache_borrow(smrf_model_cache_t *cache, const char *name,
                                                 const char *version)
{
    pthread_mutex_lock(&cache->lock);
    smrf_cached_model_t **link = &cache->models;
    while (*link &&
           (strcmp((*link)->held->name, name) != 0 || strcmp((*link)->held->version, version) != 0))
        link = &(*link)->next;
    smrf_cached_model_t *found = *link;
    if (found) {
        *link = found->next;
        lend(cache, found);
    }
    pthread_mutex_unlock(&cache->lock);
    return found ? found->held : NULL;
}

smrf_status_t smrf_model_cache_add(const smrf_held_model_t **held, smrf_error_t *error,
                                   smrf_model_cache_t *cache, const char *name, smrf_bytes_t file)
{
    smrf_cached_model_t *model = calloc(1, sizeof *model);
    if (!model)
        return smrf_fail_memory(error);
    if (smrf_registry_parse(&model->held, error, name, file.data, file.size) != SMRF_OK) {
        free(model);
        return error->status;
    }
    *held = model->held;
    pthread_mutex_lock(&cache->lock);
    lend(cache, model);
    pthread_mutex_unlock(&cache->lock);
    return SMRF_OK;
}

static void shrink(smrf_model_cache_t *cache, int kept)
{
    for (smrf_cached_model_t **link = &cache->models; *link;) {
        smrf_cached_model_t *model = *link;
        if (kept-- > 0 || model->borrowers) {
            link = &model->next;
            continue;
        }
        *link = model->next;
        smrf_registry_release(model->held);
        free(model);
    }
}

void smrf_model_cache_return(smrf_model_cache_t *cache, const smrf_held_model_t *held)
{
    pthread_mutex_lock(&cache->lock);
    for (smrf_cached_model_t *model = cache->models; model; model = model->next)
        model->borrowers -= model->held == held;
    shrink(cache, KEPT_MODELS);
    pthread_mutex_unlock(&cache->lock);
}

void smrf_model_cache_release(smrf_model_cache_t *cache)
{
    shrink(cache, 0);
}
