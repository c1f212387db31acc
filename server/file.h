/* Whole files in the data folder. These block: never call them on the loop. */
#ifndef SMRF_SERVER_FILE_H
#define SMRF_SERVER_FILE_H

#include "core/stereomrf.h"

#include <limits.h>

/* "folder/name" followed by suffix. */
smrf_status_t smrf_path_join(char path[PATH_MAX], smrf_error_t *error, const char *folder,
                             const char *name, const char *suffix);

/* Makes a folder and its parents, for their owner alone, so that they survive a power cut. */
smrf_status_t smrf_folder_make(smrf_error_t *error, const char *path);

/* Replaces a file, for its owner alone. On success it survives a power cut; otherwise the old
 * content stands. A full disk is SMRF_NO_SPACE. */
smrf_status_t smrf_durable_write(smrf_error_t *error, const char *path, const void *data,
                                 size_t size);

/* Removes a file for good. A missing one is SMRF_NOT_FOUND. */
smrf_status_t smrf_durable_remove(smrf_error_t *error, const char *path);

/* Whether text can name a model, camera or token, and so a file: 1 to SMRF_NAME_MAX letters,
 * digits, '.', '_' and '-', the first a letter or digit. kind names it in the message. */
#define SMRF_NAME_MAX 64
smrf_status_t smrf_name_check(smrf_error_t *error, const char *kind, const char *text);

#endif
