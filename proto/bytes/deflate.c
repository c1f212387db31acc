#include "proto/bytes/deflate.h"

#include "core/simd/dispatch.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>

#define INFLATE_STEP_BYTES (1 << 20)

size_t smrf_deflated_room(size_t size)
{
    return size + size / 8 + 1024; /* enough for noise */
}

/* With no history, ISA-L 2.30 hashes the address of its own state, and one file in thousands then
 * has other bytes for the same pixels. So the first byte goes in a stored block, and serves as the
 * history. */
void smrf_deflate_append(smrf_buffer_t *out, smrf_deflater_t *deflater, uint8_t *room,
                         smrf_bytes_t bytes, bool last)
{
    smrf_buffer_append(out, (uint8_t[]){0, 1, 0, 0xfe, 0xff, bytes.data[0]}, 6);
    struct isal_zstream *stream = &deflater->stream;
    memset(stream, 0, sizeof *stream);
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->end_of_stream = last;
    stream->flush = last ? NO_FLUSH : FULL_FLUSH;
    stream->next_in = (uint8_t *)bytes.data + 1;
    stream->avail_in = (uint32_t)bytes.size - 1;
    stream->next_out = room;
    stream->avail_out = (uint32_t)smrf_deflated_room(bytes.size);
    out->failed |= isal_deflate_set_dict(stream, (uint8_t *)bytes.data, 1) != COMP_OK ||
                   isal_deflate(stream) != COMP_OK || stream->avail_in || !stream->avail_out;
    smrf_isa_clear_registers();
    smrf_buffer_append(out, room, stream->total_out);
}

void smrf_gzip_write(smrf_buffer_t *out, smrf_bytes_t bytes)
{
    static const uint8_t header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}; /* RFC 1952, bare */
    smrf_deflater_t *deflater = malloc(sizeof *deflater + smrf_deflated_room(bytes.size));
    out->failed |= !deflater;
    if (!deflater)
        return;
    const uint32_t trailer[] = {htole32(crc32_gzip_refl(0, bytes.data, bytes.size)),
                                htole32((uint32_t)bytes.size)};
    smrf_buffer_append(out, header, sizeof header);
    smrf_deflate_append(out, deflater, (uint8_t *)(deflater + 1), bytes, true);
    smrf_buffer_append(out, trailer, sizeof trailer);
    free(deflater);
}

bool smrf_inflate(smrf_buffer_t *out, smrf_bytes_t bytes, bool gzip, size_t max_bytes)
{
    struct inflate_state *state = calloc(1, sizeof *state);
    out->failed |= !state;
    if (!state)
        return false;
    isal_inflate_init(state);
    state->crc_flag = gzip ? ISAL_GZIP : ISAL_ZLIB;
    state->next_in = (uint8_t *)bytes.data;
    state->avail_in = (uint32_t)bytes.size;
    int code = ISAL_DECOMP_OK;
    while (code == ISAL_DECOMP_OK && state->block_state != ISAL_BLOCK_FINISH &&
           state->avail_out == 0 && out->size <= max_bytes &&
           (state->next_out = smrf_buffer_reserve(out, INFLATE_STEP_BYTES))) {
        state->avail_out = INFLATE_STEP_BYTES;
        code = isal_inflate(state);
        out->size += INFLATE_STEP_BYTES - state->avail_out;
    }
    smrf_isa_clear_registers();
    const bool whole = code == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH;
    free(state);
    return whole;
}
