/* Blobs as files: ROOT/AB/NAME, where AB starts the name. Clients see these errors, so they leave
 * out where the folder is. Any thread. */
#ifndef SMRF_HOST_BLOBS_FOLDER_H
#define SMRF_HOST_BLOBS_FOLDER_H

#include "proto/bytes/buffer.h"

#include <limits.h>
#include <pthread.h>

/* Zero-initialise and set root, which need not exist yet. */
typedef struct {
    char root[PATH_MAX - 80]; /* leaves room for a name */
    pthread_mutex_t creating; /* held from a subfolder's making to its sync */
} smrf_blob_folder_t;

/* Writes the pieces durably, but in place: nothing may rely on the file until this returns. */
smrf_status_t smrf_blob_folder_write(smrf_error_t *error, smrf_blob_folder_t *folder,
                                     const char *name, const smrf_bytes_t *pieces, int count);

/* Appends the blob, and a zero byte that size does not count. SMRF_NOT_FOUND if there is none. */
smrf_status_t smrf_blob_folder_read(smrf_buffer_t *out, smrf_error_t *error,
                                    const smrf_blob_folder_t *folder, const char *name);

bool smrf_blob_folder_has(const smrf_blob_folder_t *folder, const char *name);

/* True once there is no such blob. */
bool smrf_blob_folder_remove(const smrf_blob_folder_t *folder, const char *name);

/* True once every removal so far survives a power cut. */
bool smrf_blob_folder_sync(const smrf_blob_folder_t *folder);

/* Drops the blob from the page cache. */
void smrf_blob_folder_uncache(const smrf_blob_folder_t *folder, const char *name);

/* Calls visit for each name until it returns false, and returns whether it never did. */
bool smrf_blob_folder_each(const smrf_blob_folder_t *folder,
                           bool (*visit)(void *data, const char *name), void *data);

#endif
