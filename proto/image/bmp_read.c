/* BMP through stb_image, of which only that reader is compiled. It makes up pixels for a file that
 * is cut short, and for an index past the palette's end, so both are seen to here. */
#include "proto/image/raster.h"

#include <stdlib.h>
#include <string.h>

#define STB_IMAGE_STATIC
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#endif
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition) (void)0
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image.h>

#define FILE_HEADER_BYTES 14
#define LEAST_INFO_BYTES 40 /* OS/2's header is shorter */
#define PALETTE_BYTES ((size_t)256 * 4)

/* Where the header's fields are. */
enum {
    AT_PIXELS = 10,
    AT_INFO_BYTES = 14,
    AT_WIDTH = 18,
    AT_HEIGHT = 22, /* negative where the top row comes first */
    AT_BITS = 28,
    AT_COMPRESSION = 30,
};

enum {
    UNCOMPRESSED = 0,
    BIT_FIELDS = 3,
};

static size_t field(smrf_image_file_t file, int at)
{
    return smrf_little_endian_32(file.bytes.data + at);
}

smrf_status_t smrf_bmp_probe(smrf_image_header_t *header, smrf_error_t *error,
                             smrf_image_file_t file)
{
    if (file.bytes.size < FILE_HEADER_BYTES + LEAST_INFO_BYTES)
        return smrf_fail_damaged(error, file, "BMP", "it has no header");
    const size_t compression = field(file, AT_COMPRESSION), start = field(file, AT_PIXELS);
    if (field(file, AT_INFO_BYTES) < LEAST_INFO_BYTES ||
        (compression != UNCOMPRESSED && compression != BIT_FIELDS))
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is a compressed or an OS/2 BMP; save it uncompressed, or as PNG",
                         file.name);
    const size_t width = field(file, AT_WIDTH), bits = field(file, AT_BITS) & 0xffff;
    const size_t height = (size_t)llabs((int32_t)field(file, AT_HEIGHT));
    header->width = (int)width;
    header->height = (int)height;
    if (width > 2 * SMRF_MAX_SIDE || height > SMRF_MAX_SIDE)
        return SMRF_OK; /* the caller names the limit */
    header->decode_bytes = file.bytes.size + PALETTE_BYTES + 2 * (4 * width) * height;
    /* Rows are padded to four bytes, but the last one's padding may be missing. */
    const size_t row_bytes = (width * bits + 31) / 32 * 4;
    if (start < FILE_HEADER_BYTES + field(file, AT_INFO_BYTES) ||
        start + row_bytes * height > file.bytes.size + row_bytes - (width * bits + 7) / 8)
        return smrf_fail_damaged(error, file, "BMP", "it is cut short");
    return SMRF_OK;
}

/* A copy of the file whose palette is filled up with black, where it is short. */
static bool fill_palette(smrf_bytes_t *bytes, smrf_arena_t *arena, smrf_image_file_t file)
{
    const size_t start = field(file, AT_PIXELS);
    const size_t full = FILE_HEADER_BYTES + field(file, AT_INFO_BYTES) + PALETTE_BYTES;
    *bytes = file.bytes;
    if ((field(file, AT_BITS) & 0xffff) >= 16 || start == full)
        return true;
    const smrf_bytes_t pixels = smrf_bytes_after(file.bytes, start);
    uint8_t *copy = SMRF_ZERO(arena, uint8_t, full + pixels.size);
    if (!copy)
        return false;
    memcpy(copy, file.bytes.data, start < full ? start : full);
    memcpy(copy + full, pixels.data, pixels.size);
    for (int i = 0; i < 4; i++)
        copy[AT_PIXELS + i] = (uint8_t)(full >> 8 * i);
    *bytes = (smrf_bytes_t){copy, full + pixels.size};
    return true;
}

smrf_status_t smrf_bmp_read(smrf_raster_t *raster, smrf_error_t *error, smrf_arena_t *arena,
                            smrf_image_file_t file)
{
    smrf_bytes_t bytes;
    if (!fill_palette(&bytes, arena, file))
        return smrf_fail_memory(error);
    *raster = (smrf_raster_t){.sample_bytes = 1, .max_value = 255};
    uint8_t *pixels = stbi_load_from_memory(bytes.data, (int)bytes.size, &raster->width,
                                            &raster->height, &raster->channels, 0);
    if (!pixels)
        return strcmp(stbi_failure_reason(), "outofmem") == 0
                   ? smrf_fail_memory(error)
                   : smrf_fail_damaged(error, file, "BMP", stbi_failure_reason());
    raster->has_alpha = raster->channels == 4;
    if (smrf_raster_allocate(raster, arena))
        memcpy(raster->data, pixels, (size_t)raster->stride * (size_t)raster->height);
    stbi_image_free(pixels);
    if (!raster->data)
        return smrf_fail_memory(error);
    smrf_raster_drop_idle_colour(raster);
    return SMRF_OK;
}
