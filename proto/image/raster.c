/* Telling the format of a file, and holding it to the limits. */
#include "proto/image/raster.h"

#include "core/base/numbers.h"
#include "proto/bytes/limits.h"

#include <ctype.h>
#include <string.h>

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
    const char *magic; /* a ? stands for any byte */
    size_t magic_size;
    smrf_image_format_t format;
    const char *extension;
    smrf_probe_fn *probe;
    smrf_raster_read_fn *read;
} formats[] = {
    {MAGIC(SMRF_PNG_SIGNATURE), SMRF_PNG, "png", smrf_png_probe, smrf_png_read},
    {MAGIC(SMRF_JPEG_SIGNATURE), SMRF_JPEG, "jpg", smrf_jpeg_probe, smrf_jpeg_read},
    {MAGIC("P5"), SMRF_PNM, "pgm", smrf_pnm_probe, smrf_pnm_read},
    {MAGIC("P6"), SMRF_PNM, "ppm", smrf_pnm_probe, smrf_pnm_read},
    {MAGIC("Pf"), SMRF_PFM, "pfm", smrf_pnm_probe, smrf_pnm_read},
    {MAGIC("PF"), SMRF_PFM, "pfm", smrf_pnm_probe, smrf_pnm_read},
    {MAGIC("II*\0"), SMRF_TIFF, "tif", smrf_tiff_probe, smrf_tiff_read},
    {MAGIC("MM\0*"), SMRF_TIFF, "tif", smrf_tiff_probe, smrf_tiff_read},
    {MAGIC("II+\0"), SMRF_TIFF, "tif", smrf_tiff_probe, smrf_tiff_read},
    {MAGIC("MM\0+"), SMRF_TIFF, "tif", smrf_tiff_probe, smrf_tiff_read},
    {MAGIC("RIFF????WEBP"), SMRF_WEBP, "webp", smrf_webp_probe, smrf_webp_read},
    {MAGIC("BM?????????????\0\0\0"), SMRF_BMP, "bmp", smrf_bmp_probe, smrf_bmp_read},
};

/* What people send instead. */
static const char *const strangers[][2] = {
    {"\x89PNG", "a PNG whose line ends were changed, as by a transfer in text mode"},
    {"iVBOR", "a PNG that is still in base64"},
    {"/9j/", "a JPEG that is still in base64"},
    {"GIF8", "a GIF"},
    {"RIFF", "a video or a sound"},
    {"P2", "a PGM in text form"},
    {"P3", "a PPM in text form"},
    {"<", "an HTML or XML page"},
    {"version https://git-lfs", "a Git LFS pointer"},
};

static int find_format(smrf_bytes_t bytes)
{
    for (int i = 0; i < SMRF_COUNT(formats); i++) {
        const char *magic = formats[i].magic;
        size_t same = 0;
        while (same < formats[i].magic_size && same < bytes.size &&
               (magic[same] == '?' || (uint8_t)magic[same] == bytes.data[same]))
            same++;
        if (same == formats[i].magic_size)
            return i;
    }
    return -1;
}

static smrf_status_t refuse_format(smrf_error_t *error, smrf_image_file_t file)
{
    if (!file.bytes.size)
        return smrf_fail(error, SMRF_MALFORMED, "bad_image", "%s is empty", file.name);
    const char *kind = NULL;
    for (int i = 0; i < SMRF_COUNT(strangers) && !kind; i++)
        kind = smrf_bytes_start_with(file.bytes, strangers[i][0]) ? strangers[i][1] : NULL;
    size_t printable = 0;
    while (printable < file.bytes.size && printable < 256 && isprint(file.bytes.data[printable]))
        printable++;
    if (!kind && printable == file.bytes.size)
        return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is the text \"%.*s\", not an image; with curl, put @ before a path",
                         file.name, SMRF_SHOW(file.bytes));
    return smrf_fail(error, SMRF_UNSUPPORTED, "unsupported_image",
                     "%s is %s; images must be PNG, JPEG, TIFF, WebP, BMP, or binary PGM or PPM",
                     file.name, kind ? kind : "not an image in a known format");
}

smrf_status_t smrf_image_probe(smrf_image_header_t *header, smrf_error_t *error,
                               smrf_image_file_t file)
{
    const int found = find_format(file.bytes);
    if (found < 0)
        return refuse_format(error, file);
    if (file.bytes.size > SMRF_MAX_IMAGE_BYTES)
        return smrf_fail(error, SMRF_TOO_LARGE, "image_too_large",
                         "%s has %zu bytes; the limit is %d", file.name, file.bytes.size,
                         SMRF_MAX_IMAGE_BYTES);
    *header = (smrf_image_header_t){.format = formats[found].format,
                                    .extension = formats[found].extension};
    const smrf_status_t status = formats[found].probe(header, error, file);
    if (status != SMRF_OK)
        return status;
    if (header->width < 1 || header->height < 1)
        return smrf_fail_damaged(error, file, "image", "its header gives no valid size");
    /* One file may hold two views side by side. */
    if (header->width > 2 * SMRF_MAX_SIDE || header->height > SMRF_MAX_SIDE ||
        header->width * header->height > 2 * SMRF_MAX_PIXELS)
        return smrf_fail_view_too_large(error, file.name, header->width, header->height);
    /* Beside the file's own samples, the largest thing made of them is a map of floats. */
    header->decode_bytes +=
        sizeof(float) * (size_t)(header->width + SMRF_ALIGN) * (size_t)header->height;
    return SMRF_OK;
}

smrf_status_t smrf_raster_read(smrf_raster_t *raster, smrf_error_t *error, smrf_arena_t *arena,
                               smrf_image_file_t file)
{
    smrf_image_header_t header;
    const smrf_status_t status = smrf_image_probe(&header, error, file);
    if (status != SMRF_OK)
        return status;
    *raster = (smrf_raster_t){0};
    return formats[find_format(file.bytes)].read(raster, error, arena, file);
}

bool smrf_raster_allocate(smrf_raster_t *raster, smrf_arena_t *arena)
{
    raster->stride = (ptrdiff_t)raster->width * raster->channels * raster->sample_bytes;
    raster->data = SMRF_NEW(arena, uint8_t, raster->stride * raster->height);
    return raster->data != NULL;
}

void smrf_raster_drop_idle_colour(smrf_raster_t *raster)
{
    const ptrdiff_t count = (ptrdiff_t)raster->width * raster->height, step = raster->channels;
    for (const uint8_t *pixel = raster->data; pixel < raster->data + count * step; pixel += step)
        if (pixel[0] != pixel[1] || pixel[0] != pixel[2] || (step == 4 && pixel[3] != 255))
            return;
    for (ptrdiff_t i = 0; i < count; i++)
        raster->data[i] = raster->data[i * step];
    raster->channels = 1;
    raster->stride = raster->width;
    raster->has_alpha = false;
}

void smrf_raster_place_row(const smrf_raster_t *raster, const uint8_t *row, int y, int orientation)
{
    const bool mirror_x = orientation % 4 >= 2;
    const bool mirror_y = orientation == 3 || orientation == 4 || orientation >= 7;
    const bool transposed = orientation >= 5;
    const ptrdiff_t size = (ptrdiff_t)raster->channels * raster->sample_bytes;
    const ptrdiff_t right = mirror_x ? -size : size;
    const ptrdiff_t down = mirror_y ? -raster->stride : raster->stride;
    uint8_t *start = SMRF_ROW(*raster, mirror_y ? raster->height - 1 : 0) +
                     (mirror_x ? raster->width - 1 : 0) * size + y * (transposed ? right : down);
    for (ptrdiff_t x = 0; x < (transposed ? raster->height : raster->width); x++)
        memcpy(start + x * (transposed ? down : right), row + x * size, (size_t)size);
}

bool smrf_raster_orient(smrf_raster_t *raster, smrf_arena_t *arena, int orientation)
{
    if (orientation == 1)
        return true;
    const smrf_raster_t stored = *raster;
    raster->width = orientation >= 5 ? stored.height : stored.width;
    raster->height = orientation >= 5 ? stored.width : stored.height;
    if (!smrf_raster_allocate(raster, arena))
        return false;
    for (int y = 0; y < stored.height; y++)
        smrf_raster_place_row(raster, SMRF_ROW(stored, y), y, orientation);
    return true;
}

smrf_status_t smrf_fail_view_too_large(smrf_error_t *error, const char *name, int width, int height)
{
    return smrf_fail(error, SMRF_TOO_LARGE, "image_too_large",
                     "%s is %dx%d; the limit for a view is %d pixels, and %d on a side", name,
                     width, height, SMRF_MAX_PIXELS, SMRF_MAX_SIDE);
}
