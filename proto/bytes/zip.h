/* A zip archive in memory, through libarchive. Entries are stored as they are, with a fixed date.
 */
#ifndef SMRF_PROTO_BYTES_ZIP_H
#define SMRF_PROTO_BYTES_ZIP_H

#include "proto/bytes/buffer.h"

typedef struct {
    struct archive *archive;
    smrf_buffer_t *out; /* borrowed; any failure fails it. Its bytes may be taken between calls */
} smrf_zip_t;

void smrf_zip_init(smrf_zip_t *zip, smrf_buffer_t *out);
void smrf_zip_add(smrf_zip_t *zip, const char *path, smrf_bytes_t bytes);

/* Writes the directory and frees the writer. It must be called, and may be called again. */
void smrf_zip_finish(smrf_zip_t *zip);

#endif
