/* What the readers of each format have in common: samples as the file stores them. */
#ifndef SMRF_PROTO_IMAGE_RASTER_H
#define SMRF_PROTO_IMAGE_RASTER_H

#include "proto/image/image.h"

typedef struct {
    uint8_t *data;
    int width, height;
    int channels;     /* grey or an index, grey and alpha, RGB, or RGB and alpha */
    int sample_bytes; /* 1, or 2 with the high byte first, or 4 for this machine's floats */
    ptrdiff_t stride; /* in bytes */
    int max_value;    /* of white */
    bool has_palette, has_alpha;
    uint8_t palette[256][4]; /* RGB and alpha */
    bool has_key;
    uint16_t key[3]; /* the one colour that is transparent */
} smrf_raster_t;

/* A probe reads no pixels. A reader is called only for a file whose probe has passed the limits. */
typedef smrf_status_t smrf_probe_fn(smrf_image_header_t *header, smrf_error_t *error,
                                    smrf_image_file_t file);
typedef smrf_status_t smrf_raster_read_fn(smrf_raster_t *raster, smrf_error_t *error,
                                          smrf_arena_t *arena, smrf_image_file_t file);

smrf_probe_fn smrf_png_probe, smrf_jpeg_probe, smrf_pnm_probe, smrf_tiff_probe, smrf_webp_probe,
    smrf_bmp_probe;
smrf_raster_read_fn smrf_png_read, smrf_jpeg_read, smrf_pnm_read, smrf_tiff_read, smrf_webp_read,
    smrf_bmp_read;

/* Any format, after its probe. */
smrf_raster_read_fn smrf_raster_read;

/* Reads the kinds of PNG that cameras write, at twice libpng's speed. False for every other kind
 * and for every fault: libpng has the last word on those. */
bool smrf_png_read_plain(smrf_raster_t *raster, smrf_arena_t *arena, smrf_bytes_t file);

/* Allocates data, with no gaps between rows, for the shape that the raster has. */
bool smrf_raster_allocate(smrf_raster_t *raster, smrf_arena_t *arena);

/* For formats that store grey as colour: makes an opaque 8-bit raster grey, if every pixel is. */
void smrf_raster_drop_idle_colour(smrf_raster_t *raster);

/* Orientations are TIFF's and EXIF's: from 1, upright, to 8. From 5 on, rows and columns change
 * places. One puts row y of a file where it belongs in the upright raster; the other replaces a
 * whole raster by an upright one, and is false when memory runs out. */
void smrf_raster_place_row(const smrf_raster_t *raster, const uint8_t *row, int y, int orientation);
bool smrf_raster_orient(smrf_raster_t *raster, smrf_arena_t *arena, int orientation);

static inline smrf_status_t smrf_fail_damaged(smrf_error_t *error, smrf_image_file_t file,
                                              const char *format, const char *reason)
{
    return smrf_fail(error, SMRF_MALFORMED, "bad_image", "%s is a damaged %s file: %s", file.name,
                     format, reason);
}

static inline uint32_t smrf_big_endian_32(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static inline uint32_t smrf_little_endian_32(const uint8_t *bytes)
{
    return __builtin_bswap32(smrf_big_endian_32(bytes));
}

#define SMRF_JPEG_SIGNATURE "\xff\xd8\xff"
#define SMRF_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
#define SMRF_PNG_HEADER_BYTES 33 /* the signature and the IHDR chunk */

#endif
