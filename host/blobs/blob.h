/* A blob is a named run of bytes that never changes: a job's inputs, or its result. */
#ifndef SMRF_HOST_BLOBS_BLOB_H
#define SMRF_HOST_BLOBS_BLOB_H

#include "proto/bytes/json.h"

#include <isa-l/crc64.h>

/* What a reader needs to fetch a blob and to know that it is whole. */
typedef struct {
    char name[64];
    int64_t size; /* negative where neither it nor the checksum is known */
    int64_t checksum;
} smrf_blob_t;

/* CRC-64/XZ, as the signed number that SQLite and JSON hold. Start from 0, or go on from the
 * checksum of the bytes before. */
static inline int64_t smrf_checksum(int64_t before, smrf_bytes_t bytes)
{
    return bytes.size ? (int64_t)crc64_ecma_refl((uint64_t)before, bytes.data, bytes.size) : before;
}

static inline bool smrf_blob_matches(const smrf_blob_t *blob, smrf_bytes_t bytes)
{
    return blob->size == (int64_t)bytes.size && blob->checksum == smrf_checksum(0, bytes);
}

/* [size, checksum], as the nodes of a cluster tell them to each other. */
static inline json_t *smrf_blob_to_json(const smrf_blob_t *blob)
{
    return json_pack("[II]", (json_int_t)blob->size, (json_int_t)blob->checksum);
}

static inline void smrf_blob_from_json(smrf_blob_t *blob, const json_t *pair)
{
    blob->size = json_integer_value(json_array_get(pair, 0));
    blob->checksum = json_integer_value(json_array_get(pair, 1));
}

#endif
