#include "host/catalog/folder.h"

#include "host/log.h"
#include "proto/model/model_file.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

void smrf_model_folder_each(const char *folder, void (*visit)(void *data, const char *stem),
                            void *data)
{
    struct dirent **files = NULL;
    const int count = scandir(folder, &files, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char *name = files[i]->d_name, *extension = strrchr(name, '.');
        const bool candidate = *name != '.' && files[i]->d_type != DT_DIR;
        if (candidate && extension && strcmp(extension, SMRF_MODEL_EXTENSION) == 0) {
            *extension = 0;
            visit(data, name);
        } else if (candidate) {
            smrf_log(SMRF_LOG_WARNING, "model_ignored",
                     "%s/%s does not end in " SMRF_MODEL_EXTENSION, folder, name);
        }
        free(files[i]);
    }
    free((void *)files);
}
