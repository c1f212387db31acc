#include "host/catalog/model_load.h"

#include "host/backbones.h"
#include "host/file.h"
#include "proto/api/fields.h"
#include "proto/bytes/embed.h"

#include <string.h>

SMRF_EMBED(large_model, "config/models/street-large.smrf");
SMRF_EMBED(starter_model, "config/models/starter.smrf");

const char *const smrf_built_in_names[] = {SMRF_DEFAULT_MODEL_NAME, SMRF_LARGE_MODEL_NAME,
                                           "starter"};

int smrf_built_in_find(const char *name)
{
    int index = SMRF_BUILT_IN_MODELS - 1;
    while (index >= 0 && strcmp(smrf_built_in_names[index], name) != 0)
        index--;
    return index;
}

smrf_bytes_t smrf_built_in_file(int index)
{
    smrf_bytes_t file = index == 1 ? large_model() : starter_model();
    if (index == 0)
        file.data = smrf_model_default_file(&file.size);
    return file;
}

smrf_status_t smrf_model_find_backbone(smrf_model_t *model, smrf_error_t *error)
{
    const char *name = model->net.backbone_name;
    const smrf_status_t status = *name ? smrf_name_check(error, "backbone", name) : SMRF_OK;
    if (!*name || status != SMRF_OK)
        return status;
    smrf_model_attach_backbone(model, smrf_backbone_named(name));
    return model->net.backbone ? SMRF_OK : smrf_fail_memory(error);
}

smrf_status_t smrf_model_from_bytes(smrf_model_t **model, smrf_error_t *error, smrf_bytes_t file)
{
    smrf_status_t status = smrf_model_read(model, error, file.data, file.size);
    if (status == SMRF_OK)
        status = smrf_model_find_backbone(*model, error);
    if (status != SMRF_OK) {
        smrf_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

smrf_status_t smrf_model_read_file(smrf_model_t **model, smrf_error_t *error, const char *path)
{
    *model = NULL;
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_file_read(&file, error, path, SMRF_MODEL_MAX_BYTES);
    smrf_error_t cause;
    if (status == SMRF_OK &&
        smrf_model_from_bytes(model, &cause, smrf_buffer_bytes(&file)) != SMRF_OK)
        status = smrf_fail(error, cause.status, cause.code, "%s: %s", path, cause.detail);
    smrf_buffer_release(&file);
    return status;
}

smrf_status_t smrf_model_path(char path[PATH_MAX], smrf_error_t *error, const char *data_dir,
                              const char *name)
{
    const smrf_status_t status = smrf_name_check(error, "model", name);
    if (status != SMRF_OK)
        return status;
    return smrf_path_format(path, error, "%s/models/%s" SMRF_MODEL_EXTENSION, data_dir, name);
}
