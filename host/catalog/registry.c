/* The names that are served. A model NAME is the file DATA_DIR/models/NAME plus its extension. */
#include "host/catalog/entry.h"
#include "host/catalog/folder.h"
#include "host/catalog/model_load.h"
#include "host/catalog/versions.h"
#include "host/file.h"
#include "host/json_file.h"
#include "host/log.h"
#include "proto/api/fields.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where the name is, or would go. */
static int position(const smrf_registry_t *registry, const char *name)
{
    int i = 0;
    while (i < registry->served_count && strcmp(registry->served[i]->held.name, name) < 0)
        i++;
    return i;
}

static smrf_model_entry_t *find(const smrf_registry_t *registry, const char *name)
{
    const int i = position(registry, name);
    const bool found = i < registry->served_count && !strcmp(registry->served[i]->held.name, name);
    return found ? registry->served[i] : NULL;
}

/* The swap. The name takes a reference of its own to entry; NULL ends the name. */
static void serve(smrf_registry_t *registry, const char *name, smrf_model_entry_t *entry)
{
    pthread_mutex_lock(&registry->lock);
    smrf_model_entry_t *old = find(registry, name);
    const int i = position(registry, name), rest = i + (old != NULL);
    memmove((void *)&registry->served[i + (entry != NULL)], (void *)&registry->served[rest],
            (size_t)(registry->served_count - rest) * sizeof(smrf_model_entry_t *));
    registry->served_count += (entry != NULL) - (old != NULL);
    if (entry) {
        registry->served[i] = entry;
        entry->references++;
    }
    pthread_mutex_unlock(&registry->lock);
    smrf_registry_release((smrf_held_model_t *)old);
}

static smrf_status_t fail_unknown(smrf_error_t *error, const char *name)
{
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_model",
                     "there is no model \"%.80s\"; /v1/models lists them", name);
}

smrf_status_t smrf_registry_hold(const smrf_held_model_t **held, smrf_error_t *error,
                                 smrf_registry_t *registry, const char *name)
{
    const char *wanted = name && *name ? name : registry->default_name;
    pthread_mutex_lock(&registry->lock);
    smrf_model_entry_t *entry = find(registry, wanted);
    if (entry)
        entry->references++;
    pthread_mutex_unlock(&registry->lock);
    *held = (smrf_held_model_t *)entry;
    return entry ? SMRF_OK : fail_unknown(error, wanted);
}

int smrf_registry_hold_all(const smrf_held_model_t *held[SMRF_MAX_MODELS],
                           smrf_registry_t *registry)
{
    pthread_mutex_lock(&registry->lock);
    const int count = registry->served_count;
    for (int i = 0; i < count; i++) {
        registry->served[i]->references++;
        held[i] = &registry->served[i]->held;
    }
    pthread_mutex_unlock(&registry->lock);
    return count;
}

const char *smrf_registry_default_name(const smrf_registry_t *registry)
{
    return registry->default_name;
}

/* False only where it is known to be missing. */
static bool has_file(const smrf_registry_t *registry, const char *name)
{
    char path[PATH_MAX];
    smrf_error_t ignored;
    return smrf_model_path(path, &ignored, registry->data_dir, name) != SMRF_OK ||
           access(path, F_OK) == 0 || errno != ENOENT;
}

static smrf_status_t prepare(smrf_model_entry_t **entry, smrf_error_t *error,
                             smrf_registry_t *registry, const char *name, smrf_bytes_t file)
{
    if (registry->served_count == SMRF_MAX_MODELS && !find(registry, name))
        return smrf_fail(error, SMRF_CONFLICT, "too_many_models",
                         "the daemon holds its limit of %d models; delete one", SMRF_MAX_MODELS);
    return smrf_model_entry_create(entry, error, registry, name, file);
}

/* Serves the entry, or with none reports the error. */
static void serve_or_report(smrf_registry_t *registry, const char *name, smrf_model_entry_t *entry,
                            const smrf_error_t *error)
{
    pthread_mutex_lock(&registry->lock);
    ++*(entry ? &registry->counts.accepted : &registry->counts.refused);
    pthread_mutex_unlock(&registry->lock);
    if (!entry) {
        smrf_log(SMRF_LOG_ERROR, "model_refused", "%s: %s", name, error->detail);
        return;
    }
    serve(registry, name, entry);
    smrf_log(SMRF_LOG_INFO, "model_loaded", "%s, version %s", name, entry->held.version);
}

smrf_registry_counts_t smrf_registry_counts(smrf_registry_t *registry)
{
    pthread_mutex_lock(&registry->lock);
    const smrf_registry_counts_t counts = registry->counts;
    pthread_mutex_unlock(&registry->lock);
    return counts;
}

/* What a name falls back to without its file. */
static smrf_model_entry_t *fallback(const smrf_registry_t *registry, const char *name)
{
    const int index = smrf_built_in_find(name);
    return index < 0 ? NULL : registry->built_in[index];
}

/* A rollback to the built-in model removes the file, so that the name follows upgrades again. */
static smrf_status_t store(smrf_model_entry_t **entry, smrf_error_t *error,
                           smrf_registry_t *registry, const smrf_deployment_t *deployment)
{
    const smrf_held_model_t *held = &(*entry)->held;
    smrf_model_entry_t *built_in = fallback(registry, held->name);
    char path[PATH_MAX];
    smrf_status_t status = smrf_model_path(path, error, registry->data_dir, held->name);
    if (status != SMRF_OK)
        return status;
    if (strcmp(deployment->reason, SMRF_REASON_ROLLBACK) != 0 || !built_in ||
        strcmp(built_in->held.version, held->version) != 0)
        return smrf_stored_file_write(error, path, (smrf_bytes_t){held->file, held->file_size});
    status = has_file(registry, held->name) ? smrf_file_remove(error, path) : SMRF_OK;
    smrf_registry_release(held);
    pthread_mutex_lock(&registry->lock);
    built_in->references++;
    pthread_mutex_unlock(&registry->lock);
    *entry = built_in;
    return status;
}

static smrf_status_t deploy(smrf_model_entry_t **entry, smrf_error_t *error,
                            smrf_registry_t *registry, const char *name, smrf_bytes_t file,
                            const smrf_deployment_t *deployment)
{
    const smrf_held_model_t *old = (smrf_held_model_t *)find(registry, name);
    json_t *history = NULL;
    smrf_status_t status = smrf_name_check(error, "model", name);
    if (status == SMRF_OK)
        status = prepare(entry, error, registry, name, file);
    if (status == SMRF_OK)
        status = smrf_history_read(&history, error, registry, name, old);
    if (status == SMRF_OK && old)
        status = smrf_version_keep(error, registry, old, NULL, NULL);
    if (status == SMRF_OK)
        status = smrf_version_keep(error, registry, &(*entry)->held, deployment->parent, NULL);
    if (status == SMRF_OK)
        status = store(entry, error, registry, deployment);
    if (status == SMRF_OK)
        smrf_history_write(registry, history, name, (*entry)->held.version, deployment);
    json_decref(history);
    return status;
}

smrf_status_t smrf_registry_put(const smrf_held_model_t **held, bool *replaced, smrf_error_t *error,
                                smrf_registry_t *registry, const char *name, smrf_bytes_t file,
                                const smrf_deployment_t *deployment)
{
    smrf_model_entry_t *entry = NULL;
    smrf_status_t status;
    pthread_mutex_lock(&registry->changing);
    const smrf_model_entry_t *old = find(registry, name);
    *replaced = old;
    if (deployment->replacing && strcmp(deployment->replacing, old ? old->held.version : "") != 0) {
        status = smrf_fail(error, SMRF_CONFLICT, "model_changed",
                           "the model %.80s was changed meanwhile; look at it and try again", name);
    } else {
        status = deploy(&entry, error, registry, name, file, deployment);
        if (status != SMRF_OK) {
            smrf_registry_release((smrf_held_model_t *)entry);
            entry = NULL;
        }
        serve_or_report(registry, name, entry, error);
    }
    pthread_mutex_unlock(&registry->changing);
    *held = (smrf_held_model_t *)entry;
    return status;
}

static smrf_status_t check_removable(smrf_error_t *error, const smrf_registry_t *registry,
                                     const char *name)
{
    const smrf_model_entry_t *entry = find(registry, name);
    if (!entry)
        return fail_unknown(error, name);
    if (entry->held.built_in)
        return smrf_fail(error, SMRF_CONFLICT, "built_in_model",
                         "%s is built in: it can be replaced, but not deleted", name);
    if (strcmp(name, registry->default_name) == 0 && !fallback(registry, name))
        return smrf_fail(error, SMRF_CONFLICT, "default_model",
                         "%s is the daemon's default-model, and stays while it is", name);
    return SMRF_OK;
}

smrf_status_t smrf_registry_remove(smrf_registry_t *registry, smrf_error_t *error, const char *name)
{
    char path[PATH_MAX];
    pthread_mutex_lock(&registry->changing);
    smrf_status_t status = check_removable(error, registry, name);
    if (status == SMRF_OK)
        status = smrf_model_path(path, error, registry->data_dir, name);
    if (status == SMRF_OK && has_file(registry, name))
        status = smrf_file_remove(error, path);
    if (status == SMRF_OK)
        serve(registry, name, fallback(registry, name));
    if (status == SMRF_OK && !fallback(registry, name))
        smrf_history_remove(registry, name);
    pthread_mutex_unlock(&registry->changing);
    return status;
}

static bool has_content(const smrf_model_entry_t *entry, const smrf_buffer_t *file)
{
    return entry && !entry->held.built_in && entry->held.file_size == file->size &&
           memcmp(entry->file, file->data, file->size) == 0;
}

static void load_file(void *data, const char *name)
{
    smrf_registry_t *registry = data;
    char path[PATH_MAX];
    smrf_error_t error;
    smrf_buffer_t file = {0};
    smrf_model_entry_t *entry = NULL;
    smrf_status_t status = smrf_model_path(path, &error, registry->data_dir, name);
    if (status == SMRF_OK)
        status = smrf_file_read(&file, &error, path, SMRF_MODEL_MAX_BYTES);
    if (status == SMRF_OK && !has_content(find(registry, name), &file))
        status = prepare(&entry, &error, registry, name, smrf_buffer_bytes(&file));
    if (status != SMRF_OK || entry)
        serve_or_report(registry, name, entry, &error);
    smrf_registry_release((smrf_held_model_t *)entry);
    smrf_buffer_release(&file);
}

static void drop_missing(smrf_registry_t *registry)
{
    for (int i = registry->served_count - 1; i >= 0; i--) {
        smrf_error_t ignored;
        const char *name = registry->served[i]->held.name;
        if (!has_file(registry, name) && check_removable(&ignored, registry, name) == SMRF_OK)
            serve(registry, name, fallback(registry, name));
    }
}

void smrf_registry_reload(smrf_registry_t *registry)
{
    pthread_mutex_lock(&registry->changing);
    drop_missing(registry);
    smrf_folder_each(registry->folder, SMRF_MODEL_EXTENSION, load_file, registry);
    pthread_mutex_unlock(&registry->changing);
}

static smrf_status_t serve_built_in(smrf_registry_t *registry, smrf_error_t *error, int index)
{
    smrf_model_entry_t **entry = &registry->built_in[index];
    const char *name = smrf_built_in_names[index];
    const smrf_status_t status =
        smrf_model_entry_create(entry, error, registry, name, smrf_built_in_file(index));
    if (status == SMRF_OK) {
        (*entry)->held.built_in = true;
        serve(registry, name, *entry);
    }
    return status;
}

smrf_status_t smrf_registry_open(smrf_registry_t **opened, smrf_error_t *error,
                                 const smrf_settings_t *settings)
{
    smrf_registry_t *registry = *opened = calloc(1, sizeof *registry);
    if (!registry)
        return smrf_fail_memory(error);
    pthread_mutex_init(&registry->changing, NULL);
    pthread_mutex_init(&registry->lock, NULL);
    registry->data_dir = settings->data_dir;
    registry->default_name = settings->default_model;
    smrf_status_t status =
        smrf_path_format(registry->folder, error, "%s/models", settings->data_dir);
    for (int i = 0; i < SMRF_BUILT_IN_MODELS && status == SMRF_OK; i++)
        status = serve_built_in(registry, error, i);
    if (status != SMRF_OK)
        return status;
    smrf_registry_reload(registry);
    /* The built-in model must not quietly stand in for a replacement that was refused. */
    const smrf_model_entry_t *chosen = find(registry, registry->default_name);
    if (chosen && (!chosen->held.built_in || !has_file(registry, chosen->name)))
        return SMRF_OK;
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_model",
                     "default-model is %s, but %s has no usable %s" SMRF_MODEL_EXTENSION,
                     registry->default_name, registry->folder, registry->default_name);
}

void smrf_registry_close(smrf_registry_t *registry)
{
    if (!registry)
        return;
    for (int i = 0; i < registry->served_count; i++)
        smrf_registry_release(&registry->served[i]->held);
    for (int i = 0; i < SMRF_CACHED_VERSIONS; i++)
        smrf_registry_release((smrf_held_model_t *)registry->cached[i]);
    for (int i = 0; i < SMRF_BUILT_IN_MODELS; i++)
        smrf_registry_release((smrf_held_model_t *)registry->built_in[i]);
    pthread_mutex_destroy(&registry->changing);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}
