/* A pack is one line of JSON, its head, followed by the bytes of the parts that the head lists:
 *
 *   {"format": 1, ..., "parts": [["left", "0001.png", 812345], ...]}
 *
 * A job's inputs are stored as one, and every message of a cluster is one. */
#ifndef SMRF_PROTO_API_PACK_H
#define SMRF_PROTO_API_PACK_H

#include "proto/api/parts.h"
#include "proto/bytes/json.h"

/* Zero-initialise. */
typedef struct {
    json_t *head;       /* owned */
    smrf_parts_t parts; /* borrowed from the bytes that were parsed */
} smrf_pack_t;

/* Appends the head, with its format and parts (which may be NULL), and takes the reference. */
void smrf_pack_write_head(smrf_buffer_t *out, json_t *head, const smrf_parts_t *parts);

/* The same, and then the parts. */
void smrf_pack_write(smrf_buffer_t *out, json_t *head, const smrf_parts_t *parts);

/* Release the pack on failure too. */
smrf_status_t smrf_pack_parse(smrf_pack_t *pack, smrf_error_t *error, smrf_bytes_t bytes);
void smrf_pack_release(smrf_pack_t *pack);

/* A string of the head, or "". */
const char *smrf_pack_text(const smrf_pack_t *pack, const char *name);

#endif
