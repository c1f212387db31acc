/* Deflate, through ISA-L. */
#ifndef SMRF_PROTO_BYTES_DEFLATE_H
#define SMRF_PROTO_BYTES_DEFLATE_H

#include "proto/bytes/buffer.h"

#include <isa-l/igzip_lib.h>

typedef struct {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_MEDIUM];
} smrf_deflater_t;

/* The most that this many bytes deflate to. */
size_t smrf_deflated_room(size_t size);

/* Appends blocks that refer to nothing before them; the same bytes always give the same blocks.
 * bytes is not empty, and room holds smrf_deflated_room(bytes.size) to work in. */
void smrf_deflate_append(smrf_buffer_t *out, smrf_deflater_t *deflater, uint8_t *room,
                         smrf_bytes_t bytes, bool last);

/* Appends a gzip file of bytes, which are not empty. */
void smrf_gzip_write(smrf_buffer_t *out, smrf_bytes_t bytes);

/* Appends what a gzip file or a zlib stream holds. Stops, with out->size past max_bytes, if that is
 * more. False unless it was whole and its checksum was right. */
bool smrf_inflate(smrf_buffer_t *out, smrf_bytes_t bytes, bool gzip, size_t max_bytes);

#endif
