/* Reads the files of a zip or tar archive in memory, one after another, through libarchive. */
#ifndef SMRF_PROTO_BYTES_ARCHIVE_H
#define SMRF_PROTO_BYTES_ARCHIVE_H

#include "proto/bytes/buffer.h"

typedef struct {
    struct archive *reader;
    const char *what; /* borrowed; starts each message, as in "the body" */
    const char *path; /* of the present file, until the next; NULL past the last */
} smrf_archive_t;

/* Goes to the first file. The bytes stay borrowed. Close it on failure too. */
smrf_status_t smrf_archive_open(smrf_archive_t *archive, smrf_error_t *error, const char *what,
                                smrf_bytes_t bytes);
void smrf_archive_close(smrf_archive_t *archive);

/* Passes over folders and links. */
smrf_status_t smrf_archive_next(smrf_archive_t *archive, smrf_error_t *error);

/* Appends the present file, unless it unpacks to more than max_bytes. */
smrf_status_t smrf_archive_read(smrf_buffer_t *out, smrf_error_t *error, smrf_archive_t *archive,
                                size_t max_bytes);

#endif
