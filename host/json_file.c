#include "host/json_file.h"

#include "host/file.h"
#include "host/timestamp.h"

#include <libgen.h>

#define MAX_FILE_BYTES (16 << 20)
#define STORED (SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE)

smrf_status_t smrf_json_file_read(json_t **root, smrf_error_t *error, const char *path)
{
    smrf_buffer_t file = {0};
    *root = NULL;
    smrf_status_t status = smrf_file_read(&file, error, path, MAX_FILE_BYTES);
    if (status == SMRF_OK)
        status = smrf_json_parse(root, error, path, smrf_buffer_bytes(&file));
    smrf_buffer_release(&file);
    return status == SMRF_MALFORMED
               ? smrf_fail(error, SMRF_INTERNAL, "file_damaged", "%s", error->detail)
               : status;
}

smrf_status_t smrf_stored_file_write(smrf_error_t *error, const char *path, smrf_bytes_t bytes)
{
    char copy[PATH_MAX];
    smrf_status_t status = smrf_path_format(copy, error, "%s", path);
    if (status == SMRF_OK)
        status = smrf_folder_create(error, dirname(copy), STORED);
    return status == SMRF_OK ? smrf_file_write(error, path, bytes, STORED) : status;
}

smrf_status_t smrf_json_file_write(smrf_error_t *error, const char *path, json_t *root)
{
    smrf_buffer_t text = {0};
    smrf_json_write(&text, json_incref(root));
    smrf_status_t status = smrf_buffer_check(&text, error);
    if (status == SMRF_OK)
        status = smrf_stored_file_write(error, path, smrf_buffer_bytes(&text));
    smrf_buffer_release(&text);
    return status;
}

json_t *smrf_json_now(void)
{
    char now[SMRF_TIMESTAMP_SIZE];
    smrf_timestamp_format(now, smrf_timestamp_now_ms() * 1000000);
    return json_string(now);
}

const char *smrf_json_string_of(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}
