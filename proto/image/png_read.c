/* Every kind of PNG, through libpng's low-level interface: the simplified one applies gamma, which
 * would change labels and disparities. */
#include "proto/image/raster.h"

#include <errno.h>
#include <png.h>
#include <string.h>

typedef struct {
    smrf_image_file_t file;
    smrf_bytes_t rest;
    smrf_error_t *error;
    smrf_status_t status; /* of the failure that libpng jumps back with */
} source_t;

smrf_status_t smrf_png_probe(smrf_image_header_t *header, smrf_error_t *error,
                             smrf_image_file_t file)
{
    const uint8_t *bytes = file.bytes.data;
    if (file.bytes.size < SMRF_PNG_HEADER_BYTES || memcmp(bytes + 12, "IHDR", 4) != 0)
        return smrf_fail_damaged(error, file, "PNG", "it has no header");
    header->width = (int)smrf_big_endian_32(bytes + 16);
    header->height = (int)smrf_big_endian_32(bytes + 20);
    const int type = bytes[25];
    const size_t channels =
        (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + (type & PNG_COLOR_MASK_ALPHA ? 1 : 0);
    const size_t pixel_bytes = channels * (bytes[24] > 8 ? 2 : 1);
    header->decode_bytes =
        file.bytes.size + ((size_t)header->width * pixel_bytes + 1) * (size_t)header->height;
    return SMRF_OK;
}

static void on_error(png_structp png, const char *message)
{
    source_t *source = png_get_error_ptr(png);
    source->status = errno == ENOMEM
                         ? smrf_fail_memory(source->error)
                         : smrf_fail_damaged(source->error, source->file, "PNG", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void on_read(png_structp png, uint8_t *to, size_t size)
{
    source_t *source = png_get_io_ptr(png);
    if (size > source->rest.size)
        png_error(png, "it is cut short");
    memcpy(to, source->rest.data, size);
    source->rest = smrf_bytes_after(source->rest, size);
}

static void read_colours(smrf_raster_t *raster, png_structp png, png_infop info)
{
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    png_color_16p key = NULL;
    int colour_count = 0, alpha_count = 0;
    const int type = png_get_color_type(png, info);
    const bool transparent = png_get_tRNS(png, info, &alphas, &alpha_count, &key);
    raster->has_alpha = transparent || (type & PNG_COLOR_MASK_ALPHA);
    raster->has_palette = type == PNG_COLOR_TYPE_PALETTE;
    raster->has_key = transparent && !raster->has_palette;
    if (raster->has_key) {
        const bool grey = type == PNG_COLOR_TYPE_GRAY;
        raster->key[0] = grey ? key->gray : key->red;
        raster->key[1] = grey ? key->gray : key->green;
        raster->key[2] = grey ? key->gray : key->blue;
    }
    if (!raster->has_palette)
        return;
    png_get_PLTE(png, info, &colours, &colour_count);
    raster->max_value = 255;
    for (int i = 0; i < 256; i++) {
        if (i < colour_count)
            memcpy(raster->palette[i], &colours[i], 3);
        raster->palette[i][3] = i < alpha_count ? alphas[i] : 255;
    }
}

static smrf_status_t read_pixels(smrf_raster_t *raster, png_structp png, png_infop info,
                                 smrf_arena_t *arena, source_t *source)
{
    if (setjmp(png_jmpbuf(png)))
        return source->status;
    png_set_read_fn(png, source, on_read);
    /* Skips every chunk but IHDR, PLTE, tRNS, IDAT and IEND, so no text or profile is inflated. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    /* Otherwise pixels whose checksum is wrong would only be warned about. */
    png_set_benign_errors(png, 0);

    const int bits = png_get_bit_depth(png, info);
    *raster = (smrf_raster_t){
        .width = (int)png_get_image_width(png, info),
        .height = (int)png_get_image_height(png, info),
        .channels = png_get_channels(png, info),
        .sample_bytes = bits == 16 ? 2 : 1,
        .max_value = (1 << bits) - 1,
    };
    read_colours(raster, png, info);
    png_set_packing(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!smrf_raster_allocate(raster, arena))
        return smrf_fail_memory(source->error);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < raster->height; y++)
            png_read_row(png, SMRF_ROW(*raster, y), NULL);
    png_set_benign_errors(png, 1);
    png_read_end(png, NULL);
    return SMRF_OK;
}

smrf_status_t smrf_png_read(smrf_raster_t *raster, smrf_error_t *error, smrf_arena_t *arena,
                            smrf_image_file_t file)
{
    if (smrf_png_read_plain(raster, arena, file.bytes))
        return SMRF_OK;
    source_t source = {file, file.bytes, error, SMRF_OK};
    errno = 0;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &source, on_error, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    const smrf_status_t status =
        info ? read_pixels(raster, png, info, arena, &source) : smrf_fail_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}
