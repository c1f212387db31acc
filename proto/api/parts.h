/* A request's body as named files, whether it came as multipart/form-data or as JSON. */
#ifndef SMRF_PROTO_API_PARTS_H
#define SMRF_PROTO_API_PARTS_H

#include "proto/bytes/buffer.h"
#include "proto/bytes/limits.h"

typedef struct {
    char name[32];
    char filename[256]; /* the client's, or its end; names a frame, never a path. May be empty */
    smrf_bytes_t bytes; /* borrowed from the body, or from the parts' own storage */
} smrf_part_t;

/* Zero-initialise. */
typedef struct {
    int count;
    smrf_part_t items[SMRF_MAX_PARTS];
    smrf_buffer_t storage; /* what was decoded from JSON */
} smrf_parts_t;

/* In JSON a string is base64 or a data URL, an object stands for its own text, and an array gives
 * several parts of one name. content_type may be NULL. Release the parts on failure too. */
smrf_status_t smrf_parts_parse(smrf_parts_t *parts, smrf_error_t *error, const char *content_type,
                               smrf_bytes_t body);

/* Borrows bytes. filename may be NULL. */
smrf_status_t smrf_parts_add(smrf_parts_t *parts, smrf_error_t *error, const char *name,
                             const char *filename, smrf_bytes_t bytes);

/* The first part of this name, or with index 1 the second; NULL where there is none. */
const smrf_part_t *smrf_parts_find(const smrf_parts_t *parts, const char *name, int index);

/* Takes out the first part of this name, for a route that has parts of its own. The bytes stay
 * valid; their data is NULL where there was no such part. */
smrf_bytes_t smrf_parts_take(smrf_parts_t *parts, const char *name);

void smrf_parts_release(smrf_parts_t *parts);

#endif
