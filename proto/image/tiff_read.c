/* The first page of a TIFF, through libtiff. Grey and RGB samples of 8 or 16 bits, and floats, are
 * taken as they are stored. libtiff turns the other kinds, such as palettes, into 8-bit RGBA. */
#include "core/base/numbers.h"
#include "proto/image/exif.h"
#include "proto/image/raster.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tiffio.h>

#define SPARE_BLOCK_BYTES                                                                          \
    ((uint64_t)1 << 24) /* a tile may be this large however small the image                        \
                         */

typedef struct {
    smrf_image_file_t file;
    uint64_t position;
    TIFF *tiff;
    smrf_raster_t shape; /* as stored, before the orientation is applied */
    bool as_stored, lossy;
    uint16_t orientation;
    uint32_t block_width, block_height; /* of a tile or a strip */
    size_t block_bytes;
} reader_t;

static tmsize_t on_read(thandle_t handle, void *to, tmsize_t size)
{
    reader_t *reader = handle;
    const smrf_bytes_t rest = smrf_bytes_after(reader->file.bytes, reader->position);
    const size_t count = (size_t)size < rest.size ? (size_t)size : rest.size;
    memcpy(to, rest.data, count);
    reader->position += count;
    return (tmsize_t)count;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    reader_t *reader = handle;
    const uint64_t from = whence == SEEK_CUR   ? reader->position
                          : whence == SEEK_END ? reader->file.bytes.size
                                               : 0;
    return reader->position = from + offset;
}

static toff_t on_size(thandle_t handle)
{
    return ((const reader_t *)handle)->file.bytes.size;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* With the file mapped, libtiff copies nothing and checks every offset against its size. */
static int on_map(thandle_t handle, void **base, toff_t *size)
{
    *base = (void *)((const reader_t *)handle)->file.bytes.data;
    *size = on_size(handle);
    return 1;
}

/* Before 4.5 libtiff has one pair of handlers for the whole program, and they print. */
static void silence_libtiff(void)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
}

/* Without its messages, only errno tells that libtiff ran out of memory. */
static smrf_status_t fail(smrf_error_t *error, const reader_t *reader, const char *reason)
{
    return errno == ENOMEM ? smrf_fail_memory(error)
                           : smrf_fail_damaged(error, reader->file, "TIFF", reason);
}

static uint16_t short_field(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

/* The codecs whose memory and time follow from the size of a block. */
static bool is_known_compression(int compression)
{
    static const int known[] = {COMPRESSION_NONE,      COMPRESSION_LZW,  COMPRESSION_ADOBE_DEFLATE,
                                COMPRESSION_DEFLATE,   COMPRESSION_JPEG, COMPRESSION_PACKBITS,
                                COMPRESSION_CCITTFAX4, COMPRESSION_ZSTD};
    for (int i = 0; i < SMRF_COUNT(known); i++)
        if (compression == known[i])
            return TIFFIsCODECConfigured((uint16_t)compression);
    return false;
}

static smrf_status_t read_kind(reader_t *reader, smrf_error_t *error)
{
    TIFF *tiff = reader->tiff;
    const int bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE);
    const int samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    const int format = short_field(tiff, TIFFTAG_SAMPLEFORMAT);
    const int colour = short_field(tiff, TIFFTAG_PHOTOMETRIC);
    const int compression = short_field(tiff, TIFFTAG_COMPRESSION);
    const bool floats = format == SAMPLEFORMAT_IEEEFP && bits == 32 && samples == 1;
    const bool whole = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    const bool grey = colour == PHOTOMETRIC_MINISBLACK || colour == PHOTOMETRIC_CFA;
    /* Where a palette has been cut off, libtiff calls the indices grey. */
    const smrf_bytes_t bytes = reader->file.bytes;
    if (colour != PHOTOMETRIC_PALETTE &&
        smrf_exif_value(bytes, smrf_exif_first_directory(bytes), TIFFTAG_PHOTOMETRIC, 2) ==
            PHOTOMETRIC_PALETTE)
        return fail(error, reader, "its palette is missing");
    reader->lossy = compression == COMPRESSION_JPEG;
    reader->as_stored =
        (floats || (whole && (bits == 8 || bits == 16))) &&
        (grey ? samples <= 2 : colour == PHOTOMETRIC_RGB && (samples == 3 || samples == 4)) &&
        (samples == 1 || short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG);
    char reason[1024];
    if (!is_known_compression(compression) || samples < 1 || samples > 4 ||
        !(reader->as_stored || (whole && TIFFRGBAImageOK(tiff, reason))))
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is a kind of TIFF that is not read (%d samples of %d bits, sample "
                         "format %d, compression %d); save it as grey or RGB of 8 or 16 bits, with "
                         "LZW or Deflate",
                         reader->file.name, samples, bits, format, compression);
    reader->shape.channels = reader->as_stored ? samples : 4;
    reader->shape.sample_bytes = reader->as_stored ? bits / 8 : 1;
    reader->shape.max_value = reader->shape.sample_bytes == 2 ? UINT16_MAX : 255;
    reader->shape.has_alpha = samples % 2 == 0;
    return SMRF_OK;
}

/* The caller closes reader->tiff if it is set, after a failure too. */
static smrf_status_t open_page(reader_t *reader, smrf_error_t *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, silence_libtiff);
    errno = 0;
    TIFF *tiff = reader->tiff =
        TIFFClientOpen("", "r", reader, on_read, on_read, on_seek, on_close, on_size, on_map, NULL);
    if (!tiff)
        return fail(error, reader, "it is cut short, or has no valid directory");
    const uint32_t width = long_field(tiff, TIFFTAG_IMAGEWIDTH);
    const uint32_t height = long_field(tiff, TIFFTAG_IMAGELENGTH);
    const bool tiled = TIFFIsTiled(tiff);
    const uint32_t rows = long_field(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    reader->shape.width = (int)width;
    reader->shape.height = (int)height;
    reader->block_width = tiled ? long_field(tiff, TIFFTAG_TILEWIDTH) : width;
    reader->block_height = tiled || rows < height ? rows : height;
    reader->block_bytes = tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    reader->orientation = short_field(tiff, TIFFTAG_ORIENTATION);
    if (reader->orientation < 1 || reader->orientation > 8)
        reader->orientation = 1;
    return read_kind(reader, error);
}

static smrf_status_t check_blocks(const reader_t *reader, smrf_error_t *error)
{
    const smrf_raster_t *shape = &reader->shape;
    const uint32_t width = reader->block_width, height = reader->block_height;
    if (!width || !height || !reader->block_bytes || width > 2 * SMRF_MAX_SIDE ||
        height > 2 * SMRF_MAX_SIDE)
        return fail(error, reader, "its tiles or strips have no valid size");
    /* Whole tiles are decoded, so a few that are long and thin could cost more than the image. */
    const uint64_t across = ((uint64_t)shape->width + width - 1) / width;
    const uint64_t down = ((uint64_t)shape->height + height - 1) / height;
    const uint64_t pixels = (uint64_t)shape->width * (uint64_t)shape->height;
    if (across * width * down * height > 4 * pixels + SPARE_BLOCK_BYTES / 8)
        return fail(error, reader, "its tiles are far larger than the picture");
    TIFF *tiff = reader->tiff;
    const uint32_t count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const uint64_t size = reader->file.bytes.size;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t bytes = TIFFGetStrileByteCount(tiff, i);
        total += bytes;
        if (!bytes || bytes > size || TIFFGetStrileOffset(tiff, i) > size - bytes || total > size)
            return fail(error, reader, "it is cut short");
    }
    return SMRF_OK;
}

smrf_status_t smrf_tiff_probe(smrf_image_header_t *header, smrf_error_t *error,
                              smrf_image_file_t file)
{
    reader_t reader = {.file = file};
    smrf_status_t status = open_page(&reader, error);
    const smrf_raster_t *shape = &reader.shape;
    const bool within_limits =
        (uint32_t)shape->width <= 2 * SMRF_MAX_SIDE && (uint32_t)shape->height <= 2 * SMRF_MAX_SIDE;
    if (status == SMRF_OK && within_limits)
        status = check_blocks(&reader, error);
    header->width = reader.orientation >= 5 ? shape->height : shape->width;
    header->height = reader.orientation >= 5 ? shape->width : shape->height;
    header->lossy = reader.lossy;
    /* The samples, an upright copy, and up to four planes of a block with their codec's state. */
    header->decode_bytes = 2 * (size_t)shape->width * (size_t)shape->height *
                               (size_t)(shape->channels * shape->sample_bytes) +
                           6 * reader.block_bytes;
    header->more_pages = status == SMRF_OK && TIFFReadDirectory(reader.tiff) &&
                         long_field(reader.tiff, TIFFTAG_IMAGEWIDTH) == (uint32_t)shape->width;
    if (reader.tiff)
        TIFFClose(reader.tiff);
    return status;
}

static bool read_blocks(const smrf_raster_t *raster, uint8_t *block, const reader_t *reader)
{
    TIFF *tiff = reader->tiff;
    const ptrdiff_t pixel_bytes = (ptrdiff_t)raster->channels * raster->sample_bytes;
    const int width = (int)reader->block_width, height = (int)reader->block_height;
    uint32_t index = 0;
    for (int top = 0; top < raster->height; top += height)
        for (int left = 0; left < raster->width; left += width, index++) {
            const int rows = smrf_min(height, raster->height - top);
            const tmsize_t room = (tmsize_t)reader->block_bytes;
            memset(block, 0, reader->block_bytes); /* the JPEG codec may leave some unwritten */
            if ((TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                    tiff, index, block, room) < rows * pixel_bytes * width)
                return false;
            for (int y = 0; y < rows; y++)
                memcpy(SMRF_ROW(*raster, top + y) + left * pixel_bytes,
                       block + y * pixel_bytes * width,
                       (size_t)(smrf_min(width, raster->width - left) * pixel_bytes));
        }
    return true;
}

static smrf_status_t read_page(smrf_raster_t *raster, smrf_error_t *error, smrf_arena_t *arena,
                               const reader_t *reader)
{
    *raster = reader->shape;
    uint8_t *block = SMRF_NEW(arena, uint8_t, reader->as_stored ? reader->block_bytes : 1);
    if (!block || !smrf_raster_allocate(raster, arena))
        return smrf_fail_memory(error);
    const size_t size = (size_t)raster->stride * (size_t)raster->height;
    memset(raster->data, 0, size);
    errno = 0;
    /* Asking for the file's own orientation leaves the rows as they are stored. */
    if (reader->as_stored ? !read_blocks(raster, block, reader)
                          : !TIFFReadRGBAImageOriented(
                                reader->tiff, (uint32_t)raster->width, (uint32_t)raster->height,
                                (uint32_t *)(void *)raster->data, reader->orientation, 1))
        return fail(error, reader, "its pixels cannot be decoded");
    /* libtiff gives this machine's byte order, and every machine that we build for has the low
     * byte first. */
    if (raster->sample_bytes == 2)
        TIFFSwabArrayOfShort((uint16_t *)(void *)raster->data, (tmsize_t)size / 2);
    if (!reader->as_stored)
        smrf_raster_drop_idle_colour(raster);
    return smrf_raster_orient(raster, arena, reader->orientation) ? SMRF_OK
                                                                  : smrf_fail_memory(error);
}

smrf_status_t smrf_tiff_read(smrf_raster_t *raster, smrf_error_t *error, smrf_arena_t *arena,
                             smrf_image_file_t file)
{
    reader_t reader = {.file = file};
    smrf_status_t status = open_page(&reader, error);
    if (status == SMRF_OK)
        status = read_page(raster, error, arena, &reader);
    if (reader.tiff)
        TIFFClose(reader.tiff);
    return status;
}
