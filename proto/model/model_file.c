#include "proto/model/model_file.h"

#include "core/base/error.h"
#include "proto/model/model_body.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "SMRFMODL"

typedef struct {
    char magic[8];
    uint32_t format, body_size;
    uint8_t checksum[32]; /* BLAKE2b of the body */
} header_t;

static header_t header_for(const uint8_t *file, size_t size, uint32_t format)
{
    header_t header = {.format = format, .body_size = (uint32_t)(size - sizeof header)};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    crypto_generichash(header.checksum, sizeof header.checksum, file + sizeof header,
                       header.body_size, NULL, 0);
    return header;
}

void smrf_model_seal(uint8_t *file, size_t size, int format)
{
    if (size < sizeof(header_t))
        return;
    const header_t header = header_for(file, size, (uint32_t)format);
    memcpy(file, &header, sizeof header);
}

static smrf_status_t read_header(header_t *header, smrf_error_t *error, const uint8_t *file,
                                 size_t size)
{
    if (size < sizeof *header || memcmp(file, MAGIC, sizeof header->magic) != 0)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_model",
                         "this is not a model file; `stereomrf train` writes one");
    memcpy(header, file, sizeof *header);
    if (header->format < 1 || header->format > SMRF_MODEL_FORMAT)
        return smrf_fail(
            error, SMRF_UNUSABLE, "unknown_model_format",
            "the model is in format %u and this program reads up to format %d; use the "
            "version of stereomrf that trained it, or train it again",
            header->format, SMRF_MODEL_FORMAT);
    if (header->body_size != size - sizeof *header)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_model",
                         "the model has %zu bytes but should have %zu; it is cut short or damaged",
                         size, header->body_size + sizeof *header);
    const header_t due = header_for(file, size, header->format);
    if (memcmp(header->checksum, due.checksum, sizeof due.checksum) != 0)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_model",
                         "the model's checksum is wrong; the file is damaged");
    return SMRF_OK;
}

smrf_status_t smrf_model_read(smrf_model_t **model, smrf_error_t *error, const void *data,
                              size_t size)
{
    *model = NULL;
    header_t header;
    const smrf_status_t status = read_header(&header, error, data, size);
    if (status != SMRF_OK)
        return status;
    smrf_model_t *read = smrf_model_create();
    if (!read)
        return smrf_fail_memory(error);
    smrf_stream_t stream = {.in = (const uint8_t *)data + sizeof header, .size = header.body_size};
    (header.format == 1 ? smrf_format1_read : smrf_sections_read)(&stream, read);
    sodium_bin2hex(read->version, sizeof read->version, header.checksum, sizeof read->version / 2);
    if (stream.fault || !smrf_model_make_view(read)) {
        smrf_model_destroy(read);
        if (stream.no_memory || !stream.fault)
            return smrf_fail_memory(error);
        return smrf_fail(error, SMRF_UNUSABLE, "bad_model", "the model is not valid: %s",
                         stream.fault);
    }
    *model = read;
    return SMRF_OK;
}

uint8_t *smrf_model_write(size_t *size, const smrf_model_t *model)
{
    smrf_stream_t counter = {.at = sizeof(header_t)};
    smrf_sections_write(&counter, model);
    smrf_stream_t stream = {.out = malloc(counter.at), .at = sizeof(header_t)};
    if (!stream.out)
        return NULL;
    smrf_sections_write(&stream, model);
    *size = stream.at;
    smrf_model_seal(stream.out, *size, SMRF_MODEL_FORMAT);
    return stream.out;
}
