#include "proto/image/complete.h"

#include <string.h>

#define PNG_SIGNATURE_BYTES 8
#define PNG_CHUNK_FRAME_BYTES 12 /* length, type and checksum */
#define JPEG_START_OF_SCAN 0xda

static bool png_is_complete(smrf_bytes_t file)
{
    for (size_t at = PNG_SIGNATURE_BYTES; at + PNG_CHUNK_FRAME_BYTES <= file.size;) {
        const uint8_t *chunk = file.data + at;
        if (memcmp(chunk + 4, "IEND", 4) == 0)
            return true;
        at += PNG_CHUNK_FRAME_BYTES +
              ((size_t)chunk[0] << 24 | (size_t)chunk[1] << 16 | (size_t)chunk[2] << 8 | chunk[3]);
    }
    return false;
}

/* The segments before the first scan are stepped over, since a thumbnail has an end of its own. */
static bool jpeg_is_complete(smrf_bytes_t file)
{
    for (size_t at = 2; at + 4 <= file.size;) {
        const uint8_t *marker = file.data + at;
        if (marker[0] != 0xff || marker[1] == 0xff || marker[1] == 0)
            at++;
        else if (marker[1] == JPEG_START_OF_SCAN)
            return memmem(marker, file.size - at, "\xff\xd9", 2) != NULL;
        else
            at += 2 + ((size_t)marker[2] << 8 | marker[3]);
    }
    return false;
}

smrf_status_t smrf_image_check_complete(smrf_error_t *error, smrf_image_file_t file)
{
    /* The header of a PGM, PPM or PFM gives its size, which the probe checks. */
    smrf_image_header_t header;
    if (smrf_image_probe(&header, error, file) != SMRF_OK)
        return error->status;
    if ((header.format == SMRF_PNG && !png_is_complete(file.bytes)) ||
        (header.format == SMRF_JPEG && !jpeg_is_complete(file.bytes)))
        return smrf_fail(error, SMRF_MALFORMED, "bad_image", "%s is cut short after %zu bytes",
                         file.name, file.bytes.size);
    return SMRF_OK;
}
