/* The versions that jobs use, in DATA_DIR/models/archive, each file named by its version. */
#include "host/catalog/entry.h"
#include "host/catalog/folder.h"
#include "host/file.h"
#include "host/json_file.h"
#include "proto/model/model_file.h"

#include <string.h>
#include <unistd.h>

static smrf_status_t folder_of(char path[PATH_MAX], smrf_error_t *error,
                               const smrf_registry_t *registry)
{
    return smrf_path_format(path, error, "%s/archive", registry->folder);
}

smrf_status_t smrf_fail_unknown_version(smrf_error_t *error, const char *version)
{
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_model",
                     "there is no model of version \"%.80s\"", version);
}

static smrf_status_t path_of(char path[PATH_MAX], smrf_error_t *error,
                             const smrf_registry_t *registry, const char *version)
{
    if (!smrf_name_is_valid(version))
        return smrf_fail_unknown_version(error, version);
    return smrf_path_format(path, error, "%s/archive/%s" SMRF_MODEL_EXTENSION, registry->folder,
                            version);
}

/* A hold on a loaded model of this version, and unless it is NULL this name; or NULL. */
static smrf_model_entry_t *hold_loaded(smrf_registry_t *registry, const char *name,
                                       const char *version)
{
    smrf_model_entry_t *entry = NULL;
    pthread_mutex_lock(&registry->lock);
    LIST_FOREACH(entry, &registry->loaded, link)
    {
        if (!strcmp(entry->held.version, version) && (!name || !strcmp(entry->held.name, name))) {
            entry->references++;
            break;
        }
    }
    pthread_mutex_unlock(&registry->lock);
    return entry;
}

/* Keeps it loaded for a while, since a backlog asks for the same version many times. The caller
 * holds the lock `changing`. */
static smrf_status_t keep(smrf_registry_t *registry, smrf_error_t *error, const char *name,
                          smrf_bytes_t file)
{
    smrf_model_entry_t *entry = NULL;
    const smrf_status_t status = smrf_model_entry_create(&entry, error, registry, name, file);
    if (status != SMRF_OK)
        return status;
    smrf_model_entry_t **slot = &registry->cached[registry->next_cached];
    registry->next_cached = (registry->next_cached + 1) % SMRF_CACHED_VERSIONS;
    smrf_registry_release((smrf_held_model_t *)*slot);
    *slot = entry;
    return SMRF_OK;
}

smrf_status_t smrf_registry_add_version(const smrf_held_model_t **held, smrf_error_t *error,
                                        smrf_registry_t *registry, const char *name,
                                        const char *version, smrf_bytes_t file)
{
    pthread_mutex_lock(&registry->changing);
    *held = (smrf_held_model_t *)hold_loaded(registry, name, version);
    const smrf_status_t status = *held ? SMRF_OK : keep(registry, error, name, file);
    if (status == SMRF_OK && !*held)
        *held = (smrf_held_model_t *)hold_loaded(registry, name, version);
    pthread_mutex_unlock(&registry->changing);
    return status == SMRF_OK && !*held ? smrf_fail_unknown_version(error, version) : status;
}

smrf_status_t smrf_registry_hold_version(const smrf_held_model_t **held, smrf_error_t *error,
                                         smrf_registry_t *registry, const char *name,
                                         const char *version)
{
    *held = (smrf_held_model_t *)hold_loaded(registry, name, version);
    if (*held)
        return SMRF_OK;
    char path[PATH_MAX];
    smrf_buffer_t file = {0};
    smrf_status_t status = path_of(path, error, registry, version);
    if (status == SMRF_OK)
        status = smrf_file_read(&file, error, path, SMRF_MODEL_MAX_BYTES);
    if (status == SMRF_NOT_FOUND && smrf_version_path(path, error, registry, version) == SMRF_OK)
        status = smrf_file_read(&file, error, path, SMRF_MODEL_MAX_BYTES);
    if (status == SMRF_OK)
        status = smrf_registry_add_version(held, error, registry, name, version,
                                           smrf_buffer_bytes(&file));
    smrf_buffer_release(&file);
    return status == SMRF_NOT_FOUND ? smrf_fail_unknown_version(error, version) : status;
}

smrf_status_t smrf_registry_archive(smrf_registry_t *registry, smrf_error_t *error,
                                    const smrf_held_model_t *held)
{
    smrf_model_entry_t *entry = (smrf_model_entry_t *)held;
    if (atomic_load(&entry->archived))
        return SMRF_OK;
    char path[PATH_MAX];
    pthread_mutex_lock(&registry->changing);
    smrf_status_t status = path_of(path, error, registry, held->version);
    if (status == SMRF_OK && access(path, F_OK) != 0)
        status = smrf_stored_file_write(error, path, (smrf_bytes_t){held->file, held->file_size});
    atomic_store(&entry->archived, status == SMRF_OK);
    pthread_mutex_unlock(&registry->changing);
    return status;
}

typedef struct {
    smrf_registry_t *registry;
    bool (*in_use)(void *data, const char *version);
    void *data;
} pruning_t;

/* Holds first: a job is recorded before the hold that made it is released. */
static void prune_version(void *data, const char *version)
{
    const pruning_t *pruning = data;
    const smrf_model_entry_t *loaded = hold_loaded(pruning->registry, NULL, version);
    char path[PATH_MAX];
    smrf_error_t ignored;
    if (!loaded && !pruning->in_use(pruning->data, version) &&
        path_of(path, &ignored, pruning->registry, version) == SMRF_OK)
        unlink(path);
    smrf_registry_release((const smrf_held_model_t *)loaded);
}

void smrf_registry_prune(smrf_registry_t *registry, bool (*in_use)(void *data, const char *version),
                         void *data)
{
    char folder[PATH_MAX];
    smrf_error_t ignored;
    pthread_mutex_lock(&registry->changing);
    for (int i = 0; i < SMRF_CACHED_VERSIONS; i++) {
        smrf_registry_release((smrf_held_model_t *)registry->cached[i]);
        registry->cached[i] = NULL;
    }
    if (folder_of(folder, &ignored, registry) == SMRF_OK)
        smrf_folder_each(folder, SMRF_MODEL_EXTENSION, prune_version,
                         &(pruning_t){registry, in_use, data});
    pthread_mutex_unlock(&registry->changing);
}
