#include "host/catalog/new_model.h"

#include "host/catalog/model_load.h"

#include <stdio.h>
#include <stdlib.h>

smrf_status_t smrf_model_begin(smrf_model_t **model, smrf_error_t *error,
                               const smrf_class_map_t *classes, const char *backbone,
                               const smrf_model_t *parent)
{
    smrf_model_t *fresh = *model = smrf_model_create(), *built_in = NULL;
    if (!fresh)
        return smrf_fail_memory(error);
    smrf_class_map_to_model(fresh, classes);
    snprintf(fresh->net.backbone_name, sizeof fresh->net.backbone_name, "%s", backbone);
    smrf_status_t status = smrf_model_find_backbone(fresh, error);
    if (status == SMRF_OK && !parent)
        status = smrf_model_read_default(&built_in, error);
    if (status == SMRF_OK && !smrf_model_copy_stereo(fresh, parent ? parent : built_in))
        status = smrf_fail_memory(error);
    smrf_model_destroy(built_in);
    return status;
}

smrf_status_t smrf_model_finish(smrf_model_t **saved, smrf_buffer_t *file, smrf_error_t *error,
                                const smrf_model_t *model)
{
    size_t size;
    uint8_t *bytes = smrf_model_write(&size, model);
    *saved = NULL;
    if (!bytes)
        return smrf_fail_memory(error);
    smrf_buffer_append(file, bytes, size);
    const smrf_status_t status = smrf_model_read(saved, error, bytes, size);
    free(bytes);
    return status == SMRF_OK ? smrf_buffer_check(file, error) : status;
}
