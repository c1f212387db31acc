/* The models being served, by name, and the older versions that jobs still use. A hold keeps its
 * model alive and unchanged across swaps. Any thread, but where a function says otherwise. */
#ifndef SMRF_HOST_CATALOG_REGISTRY_H
#define SMRF_HOST_CATALOG_REGISTRY_H

#include "core/model/model.h"
#include "host/settings.h"

typedef struct smrf_registry smrf_registry_t;

typedef struct {
    const smrf_model_t *model;
    const char *name, *version;
    const void *file; /* the model file's bytes */
    size_t file_size;
    bool built_in;
} smrf_held_model_t;

/* The built-in models, and those in DATA_DIR/models; a file there that cannot be used is logged and
 * left out. Close *opened even after a failure, once every hold is released. */
smrf_status_t smrf_registry_open(smrf_registry_t **opened, smrf_error_t *error,
                                 const smrf_settings_t *settings);
void smrf_registry_close(smrf_registry_t *registry);

/* Why a name gets a new version, for its history (see versions.h). All borrowed. */
#define SMRF_REASON_ROLLBACK "rollback"
typedef struct {
    const char *reason; /* one word, such as "upload" */
    const char *by;     /* the token's name */
    /* Optional: the version that the name must have at that moment, or "" for none. Otherwise the
     * call is SMRF_CONFLICT. */
    const char *replacing;
    const smrf_held_model_t *parent; /* optional: the model that the file was made from */
} smrf_deployment_t;

/* These three wait for the disk. Reload follows the folder, but where a file cannot be used the
 * old model stays. Put and remove are durable; removing a model that replaced the built-in one
 * brings that back. Put keeps the old version and the new, and gives a hold on the new. */
void smrf_registry_reload(smrf_registry_t *registry);
smrf_status_t smrf_registry_put(const smrf_held_model_t **held, bool *replaced, smrf_error_t *error,
                                smrf_registry_t *registry, const char *name, smrf_bytes_t file,
                                const smrf_deployment_t *deployment);
smrf_status_t smrf_registry_remove(smrf_registry_t *registry, smrf_error_t *error,
                                   const char *name);

const char *smrf_registry_default_name(const smrf_registry_t *registry);

typedef struct {
    int loaded;                 /* in memory now */
    uint64_t accepted, refused; /* files, since the start */
} smrf_registry_counts_t;

smrf_registry_counts_t smrf_registry_counts(smrf_registry_t *registry);

/* The model served under this name now; NULL or "" is the default. Never blocks. */
smrf_status_t smrf_registry_hold(const smrf_held_model_t **held, smrf_error_t *error,
                                 smrf_registry_t *registry, const char *name);

/* Accepts NULL. */
void smrf_registry_release(const smrf_held_model_t *held);

/* An exact version, served, archived or kept, even if its name has been deleted. May read the disk.
 */
smrf_status_t smrf_registry_hold_version(const smrf_held_model_t **held, smrf_error_t *error,
                                         smrf_registry_t *registry, const char *name,
                                         const char *version);

/* The same, of a version whose file came from elsewhere, as from a cluster's gateway. The bytes are
 * copied, and smrf_registry_hold_version finds the last few. SMRF_NOT_FOUND if they are of another
 * version. */
smrf_status_t smrf_registry_add_version(const smrf_held_model_t **held, smrf_error_t *error,
                                        smrf_registry_t *registry, const char *name,
                                        const char *version, smrf_bytes_t file);

/* Keeps this version on disk for smrf_registry_hold_version, whatever becomes of the name or the
 * program. Call it before recording that a job uses it. Only a version's first call writes. */
smrf_status_t smrf_registry_archive(smrf_registry_t *registry, smrf_error_t *error,
                                    const smrf_held_model_t *held);

/* Deletes the archived versions that are neither served, held nor in use. Reads the disk. in_use
 * runs under the lock that archiving takes, so do not archive while holding a lock that it takes.
 */
void smrf_registry_prune(smrf_registry_t *registry, bool (*in_use)(void *data, const char *version),
                         void *data);

/* Holds every served model, in order of name, and returns their number. */
#define SMRF_MAX_MODELS 258 /* the three built in, and 255 more */
int smrf_registry_hold_all(const smrf_held_model_t *held[SMRF_MAX_MODELS],
                           smrf_registry_t *registry);

#endif
