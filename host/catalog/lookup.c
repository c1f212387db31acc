#include "host/catalog/lookup.h"

#include "host/catalog/model_load.h"
#include "host/file.h"
#include "host/settings.h"
#include "proto/api/fields.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

smrf_status_t smrf_lookup_request(smrf_lookup_t *found, smrf_error_t *error,
                                  smrf_registry_t *models, smrf_camera_store_t *cameras,
                                  smrf_request_t *request)
{
    smrf_status_t status = smrf_registry_hold(&found->model, error, models, request->options.model);
    if (status == SMRF_OK && *request->options.camera)
        status = smrf_camera_store_get(&found->camera, error, cameras, request->options.camera);
    if (status != SMRF_OK)
        return status;
    request->model = found->model->model;
    request->model_name = found->model->name;
    request->stored_camera = found->camera ? smrf_bytes_of(found->camera) : (smrf_bytes_t){0};
    return SMRF_OK;
}

void smrf_lookup_release(smrf_lookup_t *found)
{
    smrf_registry_release(found->model);
    free(found->camera);
    *found = (smrf_lookup_t){0};
}

/* The file's name with no folder or extension, if that is a valid name. */
static void name_after(char name[SMRF_MAX_NAME + 1], const char *path)
{
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    const char *extension = strstr(file, SMRF_MODEL_EXTENSION);
    snprintf(name, SMRF_MAX_NAME + 1, "%.*s", extension ? (int)(extension - file) : INT_MAX, file);
    if (!smrf_name_is_valid(name))
        snprintf(name, SMRF_MAX_NAME + 1, "model");
}

smrf_status_t smrf_lookup_model(smrf_model_t **model, char name[SMRF_MAX_NAME + 1],
                                smrf_error_t *error, const char *given, const char *data_dir)
{
    *model = NULL;
    name_after(name, *given ? given : SMRF_DEFAULT_MODEL_NAME);
    if (!*given)
        return smrf_model_read_default(model, error);
    struct stat facts;
    if (!smrf_name_is_valid(given) || (stat(given, &facts) == 0 && !S_ISDIR(facts.st_mode)))
        return smrf_model_read_file(model, error, given);

    smrf_setting_text_t folder;
    char stored[PATH_MAX];
    smrf_status_t status = smrf_settings_data_dir(folder, error, data_dir, "");
    if (status == SMRF_OK)
        status = smrf_model_path(stored, error, folder, given);
    if (status != SMRF_OK)
        return status;
    if (stat(stored, &facts) == 0 || errno != ENOENT)
        return smrf_model_read_file(model, error, stored);
    const int built_in = smrf_built_in_find(given);
    if (built_in >= 0)
        return smrf_model_from_bytes(model, error, smrf_built_in_file(built_in));
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_model",
                     "there is no file %s, and no model of that name in %.300s", given, folder);
}

smrf_status_t smrf_lookup_camera(char **text, smrf_error_t *error, const char *name,
                                 const char *data_dir)
{
    *text = NULL;
    if (!*name)
        return SMRF_OK;
    smrf_setting_text_t folder;
    smrf_camera_store_t *store = NULL;
    smrf_status_t status = smrf_settings_data_dir(folder, error, data_dir, "");
    if (status == SMRF_OK)
        status = smrf_camera_store_open(&store, error, folder);
    if (status == SMRF_OK)
        status = smrf_camera_store_get(text, error, store, name);
    smrf_camera_store_close(store);
    return status;
}
