#include "host/catalog/folder.h"

#include "host/log.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void smrf_folder_each(const char *folder, const char *wanted,
                      void (*visit)(void *data, const char *stem), void *data)
{
    struct dirent **files = NULL;
    const int count = scandir(folder, &files, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char *name = files[i]->d_name, *extension = strrchr(name, '.');
        const bool candidate = *name != '.' && files[i]->d_type != DT_DIR;
        if (candidate && extension && strcmp(extension, wanted) == 0) {
            *extension = 0;
            visit(data, name);
        } else if (candidate) {
            smrf_log(SMRF_LOG_WARNING, "model_ignored", "%s/%s does not end in %s", folder, name,
                     wanted);
        }
        free(files[i]);
    }
    free((void *)files);
}
