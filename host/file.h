/* Whole files in and out, for the command line and the daemon's stores. Errors name the path. */
#ifndef SMRF_HOST_FILE_H
#define SMRF_HOST_FILE_H

#include "proto/bytes/buffer.h"

#include <limits.h>

/* Appends the file, or pipe, and a zero byte that size does not count. SMRF_NOT_FOUND if there is
 * none; SMRF_TOO_LARGE past max_bytes. */
smrf_status_t smrf_file_read(smrf_buffer_t *out, smrf_error_t *error, const char *path,
                             size_t max_bytes);

enum {
    SMRF_FILE_DURABLE = 1 << 0, /* on return the file and its name survive a power cut */
    SMRF_FILE_PRIVATE = 1 << 1, /* only its owner, which root takes from its folder, can read it */
};

/* Writes a hidden file beside path and renames it, so path holds the old bytes or all the new.
 * SMRF_NO_SPACE on a full disk or quota. */
smrf_status_t smrf_file_write(smrf_error_t *error, const char *path, smrf_bytes_t bytes,
                              unsigned flags);

/* Removes the hidden files that killed writers have left in a folder. */
void smrf_folder_remove_partial(const char *path);

/* Durably. SMRF_NOT_FOUND if there is none. */
smrf_status_t smrf_file_remove(smrf_error_t *error, const char *path);

/* Makes the folder and its parents where they are missing. Takes the same flags. */
smrf_status_t smrf_folder_create(smrf_error_t *error, const char *path, unsigned flags);

/* Formats a path, or fails where it is too long. */
smrf_status_t smrf_path_format(char path[PATH_MAX], smrf_error_t *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The error for errno, as in "cannot read PATH: No such file or directory". */
smrf_status_t smrf_fail_file(smrf_error_t *error, const char *verb, const char *path);

#endif
