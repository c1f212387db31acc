#include "host/catalog/entry.h"

#include "host/catalog/model_load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

smrf_status_t smrf_model_entry_create(smrf_model_entry_t **created, smrf_error_t *error,
                                      smrf_registry_t *registry, const char *name,
                                      smrf_bytes_t file)
{
    *created = NULL;
    smrf_model_t *model = NULL;
    const smrf_status_t status = smrf_model_from_bytes(&model, error, file);
    if (status != SMRF_OK)
        return status;
    smrf_model_entry_t *entry = malloc(sizeof *entry + file.size);
    if (!entry) {
        smrf_model_destroy(model);
        return smrf_fail_memory(error);
    }
    *entry = (smrf_model_entry_t){
        .held = {model, entry->name, model->version, entry->file, file.size, false},
        .registry = registry,
        .model = model,
        .references = 1};
    snprintf(entry->name, sizeof entry->name, "%s", name);
    memcpy(entry->file, file.data, file.size);
    if (registry) {
        pthread_mutex_lock(&registry->lock);
        LIST_INSERT_HEAD(&registry->loaded, entry, link);
        registry->counts.loaded++;
        pthread_mutex_unlock(&registry->lock);
    }
    *created = entry;
    return SMRF_OK;
}

void smrf_registry_release(const smrf_held_model_t *held)
{
    smrf_model_entry_t *entry = (smrf_model_entry_t *)held;
    if (!entry)
        return;
    smrf_registry_t *registry = entry->registry;
    if (registry) {
        pthread_mutex_lock(&registry->lock);
        const bool last = --entry->references == 0;
        registry->counts.loaded -= last;
        if (last)
            LIST_REMOVE(entry, link);
        pthread_mutex_unlock(&registry->lock);
        if (!last)
            return;
    }
    smrf_model_destroy(entry->model);
    free(entry);
}
