/* Under DATA_DIR/models, a version is versions/VERSION.smrf with its card, versions/VERSION.json,
 * and a name's history is history/NAME.json. */
#include "host/catalog/versions.h"

#include "host/catalog/entry.h"
#include "host/file.h"
#include "host/json_file.h"
#include "host/log.h"
#include "host/timestamp.h"
#include "proto/api/fields.h"

#include <string.h>
#include <unistd.h>

#define JSON_EXTENSION ".json"

static smrf_status_t path_of(char path[PATH_MAX], smrf_error_t *error,
                             const smrf_registry_t *registry, const char *folder, const char *stem,
                             const char *extension)
{
    if (!smrf_name_is_valid(stem))
        return smrf_fail_unknown_version(error, stem);
    return smrf_path_format(path, error, "%s/%s/%s%s", registry->folder, folder, stem, extension);
}

smrf_status_t smrf_version_path(char path[PATH_MAX], smrf_error_t *error,
                                const smrf_registry_t *registry, const char *version)
{
    return path_of(path, error, registry, "versions", version, SMRF_MODEL_EXTENSION);
}

smrf_status_t smrf_version_card(json_t **card, smrf_error_t *error, const smrf_registry_t *registry,
                                const char *version)
{
    char path[PATH_MAX];
    *card = NULL;
    smrf_status_t status = path_of(path, error, registry, "versions", version, JSON_EXTENSION);
    if (status == SMRF_OK)
        status = smrf_json_file_read(card, error, path);
    return status == SMRF_NOT_FOUND ? smrf_fail_unknown_version(error, version) : status;
}

bool smrf_version_is_non_commercial(const smrf_registry_t *registry, const char *version)
{
    static const char *const names[] = {SMRF_DEFAULT_MODEL_NAME, SMRF_LARGE_MODEL_NAME};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(registry->built_in[smrf_built_in_find(names[i])]->held.version, version) == 0)
            return true;
    json_t *card;
    smrf_error_t ignored;
    smrf_version_card(&card, &ignored, registry, version);
    const bool bound = json_is_true(json_object_get(card, "non_commercial"));
    json_decref(card);
    return bound;
}

json_t *smrf_model_reference(const smrf_held_model_t *held)
{
    return held ? json_pack("{ss ss}", "name", held->name, "version", held->version) : json_null();
}

static json_t *make_card(const smrf_registry_t *registry, const smrf_held_model_t *held,
                         const smrf_held_model_t *parent, json_t *members)
{
    const bool bound = smrf_version_is_non_commercial(registry, held->version) ||
                       (parent && smrf_version_is_non_commercial(registry, parent->version)) ||
                       json_is_true(json_object_get(members, "non_commercial"));
    json_t *card = json_pack("{ss so so sb}", "version", held->version, "kept_at", smrf_json_now(),
                             "parent", smrf_model_reference(parent), "non_commercial", bound);
    if (members && json_object_update_missing(card, members) != 0) {
        json_decref(card);
        return NULL;
    }
    return card;
}

/* The card comes last, so a version that has one is whole. */
smrf_status_t smrf_version_keep(smrf_error_t *error, smrf_registry_t *registry,
                                const smrf_held_model_t *held, const smrf_held_model_t *parent,
                                json_t *members)
{
    char file[PATH_MAX], card_path[PATH_MAX];
    smrf_status_t status = smrf_version_path(file, error, registry, held->version);
    if (status == SMRF_OK)
        status = path_of(card_path, error, registry, "versions", held->version, JSON_EXTENSION);
    if (status == SMRF_OK && parent)
        status = smrf_version_keep(error, registry, parent, NULL, NULL);
    if (status == SMRF_OK && access(file, F_OK) != 0)
        status = smrf_stored_file_write(error, file, (smrf_bytes_t){held->file, held->file_size});
    if (status != SMRF_OK || access(card_path, F_OK) == 0)
        return status;
    json_t *card = make_card(registry, held, parent, members);
    status = smrf_json_file_write(error, card_path, card);
    json_decref(card);
    return status;
}

/* The newest entry with this version, or with NULL the newest of all. */
static const json_t *find_entry(const json_t *history, const char *version)
{
    for (size_t i = json_array_size(history); i-- > 0;) {
        const json_t *entry = json_array_get(history, i);
        if (!version || strcmp(smrf_json_string_of(entry, "version"), version) == 0)
            return entry;
    }
    return NULL;
}

/* Going back to a version also goes back to the one before it, so that rollbacks do not cycle. */
static smrf_status_t append(json_t *history, smrf_error_t *error, const char *version,
                            const char *reason, const char *by, json_t *served_at)
{
    const bool back = strcmp(reason, SMRF_REASON_ROLLBACK) == 0;
    json_t *previous = back ? json_object_get(find_entry(history, version), "previous")
                            : json_object_get(find_entry(history, NULL), "version");
    json_t *entry =
        json_pack("{ss so ss? ss sO?}", "version", version, "served_at", served_at, "served_by",
                  by && *by ? by : NULL, "reason", reason, "previous", previous);
    return json_array_append_new(history, entry) == 0 ? SMRF_OK : smrf_fail_memory(error);
}

/* The history may lack what is served: a built-in model, or a file that was copied in. */
smrf_status_t smrf_history_read(json_t **history, smrf_error_t *error,
                                const smrf_registry_t *registry, const char *name,
                                const smrf_held_model_t *served)
{
    char path[PATH_MAX];
    *history = NULL;
    smrf_status_t status = path_of(path, error, registry, "history", name, JSON_EXTENSION);
    if (status == SMRF_OK && served)
        status = smrf_json_file_read(history, error, path);
    if (status != SMRF_OK && status != SMRF_NOT_FOUND)
        return status;
    if (!json_is_array(*history)) {
        json_decref(*history);
        *history = json_array();
    }
    if (!served ||
        !strcmp(smrf_json_string_of(find_entry(*history, NULL), "version"), served->version))
        return *history ? SMRF_OK : smrf_fail_memory(error);
    return append(*history, error, served->version, served->built_in ? "built_in" : "file", NULL,
                  json_null());
}

void smrf_history_write(const smrf_registry_t *registry, json_t *history, const char *name,
                        const char *version, const smrf_deployment_t *deployment)
{
    char path[PATH_MAX];
    smrf_error_t error;
    if (strcmp(smrf_json_string_of(find_entry(history, NULL), "version"), version) == 0)
        return;
    if (append(history, &error, version, deployment->reason, deployment->by, smrf_json_now()) !=
            SMRF_OK ||
        path_of(path, &error, registry, "history", name, JSON_EXTENSION) != SMRF_OK ||
        smrf_json_file_write(&error, path, history) != SMRF_OK)
        smrf_log(SMRF_LOG_ERROR, "history_failed", "%s: %s", name, error.detail);
}

void smrf_history_remove(const smrf_registry_t *registry, const char *name)
{
    char path[PATH_MAX];
    smrf_error_t ignored;
    if (path_of(path, &ignored, registry, "history", name, JSON_EXTENSION) == SMRF_OK)
        unlink(path);
}

smrf_status_t smrf_registry_history(json_t **history, smrf_error_t *error,
                                    smrf_registry_t *registry, const char *name)
{
    const smrf_held_model_t *served = NULL;
    *history = NULL;
    pthread_mutex_lock(&registry->changing);
    smrf_status_t status = smrf_registry_hold(&served, error, registry, name);
    if (status == SMRF_OK)
        status = smrf_history_read(history, error, registry, name, served);
    pthread_mutex_unlock(&registry->changing);
    smrf_registry_release(served);
    return status;
}

static smrf_status_t choose_version(const char **version, smrf_error_t *error,
                                    const json_t *history, const char *name)
{
    if (*version && !find_entry(history, *version))
        return smrf_fail(error, SMRF_NOT_FOUND, "unknown_version",
                         "%s has never served version \"%.80s\"; GET /v1/models/%s/versions lists "
                         "those that it has",
                         name, *version, name);
    if (!*version)
        *version = json_string_value(json_object_get(find_entry(history, NULL), "previous"));
    return *version ? SMRF_OK
                    : smrf_fail(error, SMRF_CONFLICT, "no_earlier_version",
                                "%s has no earlier version to go back to", name);
}

smrf_status_t smrf_registry_roll_back(const smrf_held_model_t **held, smrf_error_t *error,
                                      smrf_registry_t *registry, const char *name,
                                      const char *version, const char *by)
{
    json_t *history;
    const smrf_held_model_t *earlier = NULL;
    *held = NULL;
    smrf_status_t status = smrf_registry_history(&history, error, registry, name);
    if (status == SMRF_OK)
        status = choose_version(&version, error, history, name);
    if (status == SMRF_OK)
        status = smrf_registry_hold_version(&earlier, error, registry, name, version);
    const smrf_deployment_t deployment = {
        .reason = SMRF_REASON_ROLLBACK,
        .by = by,
        .replacing = smrf_json_string_of(find_entry(history, NULL), "version")};
    bool replaced;
    if (status == SMRF_OK)
        status = smrf_registry_put(held, &replaced, error, registry, name,
                                   (smrf_bytes_t){earlier->file, earlier->file_size}, &deployment);
    smrf_registry_release(earlier);
    json_decref(history);
    return status;
}
