#include "host/model_path.h"

#include "host/file.h"

smrf_status_t smrf_model_read_file(smrf_model_t **model, smrf_error_t *error, const char *path)
{
    *model = NULL;
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_file_read(&file, error, path, SMRF_MODEL_MAX_BYTES);
    smrf_error_t cause;
    if (status == SMRF_OK && smrf_model_read(model, &cause, file.data, file.size) != SMRF_OK)
        status = smrf_fail(error, cause.status, cause.code, "%s: %s", path, cause.detail);
    smrf_buffer_release(&file);
    return status;
}
