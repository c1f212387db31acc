#include "clients/cli/model.h"

#include "proto/fields.h"
#include "proto/file.h"
#include "proto/model_file.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The file's name with no folder or extension, if that is a valid name. */
static void name_after(char name[SMRF_MAX_NAME + 1], const char *path)
{
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    const char *extension = strstr(file, SMRF_MODEL_EXTENSION);
    snprintf(name, SMRF_MAX_NAME + 1, "%.*s", extension ? (int)(extension - file) : INT_MAX, file);
    if (!smrf_name_is_valid(name))
        snprintf(name, SMRF_MAX_NAME + 1, "model");
}

smrf_status_t smrf_cli_load_model(smrf_model_t **model, char name[SMRF_MAX_NAME + 1],
                                  smrf_error_t *error, const char *given, const char *data_dir)
{
    *model = NULL;
    name_after(name, *given ? given : SMRF_DEFAULT_MODEL_NAME);
    if (*given && access(given, F_OK) == 0)
        return smrf_model_read_file(model, error, given);
    char stored[PATH_MAX];
    if (data_dir && smrf_name_is_valid(given) &&
        smrf_path_format(stored, error, "%s/models/%s" SMRF_MODEL_EXTENSION, data_dir, given) ==
            SMRF_OK &&
        access(stored, F_OK) == 0)
        return smrf_model_read_file(model, error, stored);
    if (!*given || strcmp(given, SMRF_DEFAULT_MODEL_NAME) == 0)
        return smrf_model_read_default(model, error);
    return smrf_model_read_file(model, error, given);
}
