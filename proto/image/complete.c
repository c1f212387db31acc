#include "proto/image/complete.h"

#include "proto/image/exif.h"
#include "proto/image/pair.h"
#include "proto/image/raster.h"

#include <string.h>

#define PNG_SIGNATURE_BYTES 8
#define PNG_CHUNK_FRAME_BYTES 12 /* length, type and checksum */

static bool png_is_complete(smrf_bytes_t file)
{
    for (size_t at = PNG_SIGNATURE_BYTES; at + PNG_CHUNK_FRAME_BYTES <= file.size;) {
        const uint8_t *chunk = file.data + at;
        if (memcmp(chunk + 4, "IEND", 4) == 0)
            return true;
        at += PNG_CHUNK_FRAME_BYTES + (size_t)smrf_big_endian_32(chunk);
    }
    return false;
}

/* The segments before the first scan are stepped over, since a thumbnail has an end of its own. */
static bool jpeg_is_complete(smrf_bytes_t file)
{
    const smrf_bytes_t scan = smrf_jpeg_find_segment(file, SMRF_JPEG_START_OF_SCAN, NULL);
    return scan.data && memmem(scan.data, scan.size, "\xff\xd9", 2);
}

smrf_status_t smrf_image_check_complete(smrf_error_t *error, smrf_image_file_t file)
{
    /* The other formats' headers give their size, which the probe checks. */
    smrf_image_header_t header;
    const smrf_status_t status = smrf_image_probe(&header, error, file);
    if (status == SMRF_OK && ((header.format == SMRF_PNG && !png_is_complete(file.bytes)) ||
                              (header.format == SMRF_JPEG && !jpeg_is_complete(file.bytes))))
        return smrf_fail(error, SMRF_MALFORMED, "bad_image", "%s is cut short after %zu bytes",
                         file.name, file.bytes.size);
    return status;
}

smrf_status_t smrf_pair_check_complete(smrf_error_t *error, smrf_image_file_t file)
{
    smrf_image_file_t views[2];
    smrf_status_t status = smrf_pair_split(views, error, file);
    for (int i = 0; i < 2 && status == SMRF_OK && views[i].name; i++)
        status = smrf_image_check_complete(error, views[i]);
    return status;
}
