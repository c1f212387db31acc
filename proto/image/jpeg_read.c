/* JPEG through libjpeg-turbo. The picture is turned as its EXIF orientation says, as browsers,
 * annotation tools and OpenCV do, so that maps fit what people see. */
#include "proto/bytes/limits.h"
#include "proto/image/raster.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#define EXIF_MARKER (JPEG_APP0 + 1)
#define EXIF_ORIENTATION 0x0112

typedef struct {
    struct jpeg_decompress_struct jpeg; /* first, so that callbacks can cast */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    smrf_image_file_t file;
    smrf_error_t *error;
} decoder_t;

static void on_error(j_common_ptr jpeg)
{
    decoder_t *decoder = (decoder_t *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        smrf_fail_memory(decoder->error);
    else
        smrf_fail_damaged(decoder->error, decoder->file, "JPEG", message);
    longjmp(decoder->escape, 1);
}

/* libjpeg only warns when it makes up pixels for missing data. These few warnings lose none. */
static void on_message(j_common_ptr jpeg, int level)
{
    const int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg)
{
    decoder_t *decoder = (decoder_t *)jpeg;
    if (decoder->jpeg.input_scan_number <= SMRF_MAX_JPEG_SCANS)
        return;
    smrf_error_set(decoder->error, SMRF_TOO_LARGE, "image_too_large",
                   "%s is a JPEG with more than the limit of %d scans", decoder->file.name,
                   SMRF_MAX_JPEG_SCANS);
    longjmp(decoder->escape, 1);
}

/* A number in a TIFF structure, whose first byte gives the byte order; 0 past its end. */
static size_t tiff_number(smrf_bytes_t tiff, size_t at, size_t size)
{
    size_t value = 0;
    for (size_t i = 0; i < size && at + size <= tiff.size; i++)
        value = value << 8 | tiff.data[at + (tiff.data[0] == 'M' ? i : size - 1 - i)];
    return value;
}

/* From 1, upright, to 8. From 5 on, rows and columns change places. */
static int find_orientation(const struct jpeg_decompress_struct *jpeg)
{
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        const smrf_bytes_t exif = {marker->data, marker->data_length};
        if (!smrf_bytes_start_with(exif, "Exif"))
            continue;
        const smrf_bytes_t tiff = smrf_bytes_after(exif, 6);
        const size_t directory = tiff_number(tiff, 4, 4), count = tiff_number(tiff, directory, 2);
        for (size_t i = 0; i < count; i++) {
            const size_t entry = directory + 2 + 12 * i, value = tiff_number(tiff, entry + 8, 2);
            if (tiff_number(tiff, entry, 2) == EXIF_ORIENTATION && value >= 1 && value <= 8)
                return (int)value;
        }
        break;
    }
    return 1;
}

/* Puts row y of the file where it belongs in the upright raster. */
static void place_row(const smrf_raster_t *raster, const uint8_t *row, int y, int orientation)
{
    const bool mirror_x = orientation % 4 >= 2;
    const bool mirror_y = orientation == 3 || orientation == 4 || orientation >= 7;
    const bool transposed = orientation >= 5;
    const ptrdiff_t right = mirror_x ? -raster->channels : raster->channels;
    const ptrdiff_t down = mirror_y ? -raster->stride : raster->stride;
    uint8_t *start = SMRF_ROW(*raster, mirror_y ? raster->height - 1 : 0) +
                     (ptrdiff_t)(mirror_x ? raster->width - 1 : 0) * raster->channels +
                     y * (transposed ? right : down);
    for (ptrdiff_t x = 0; x < (transposed ? raster->height : raster->width); x++)
        memcpy(start + x * (transposed ? down : right), row + x * raster->channels,
               (size_t)raster->channels);
}

/* With no arena, stops once the raster has its shape. */
static smrf_status_t run(smrf_raster_t *raster, decoder_t *decoder, smrf_arena_t *arena)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (setjmp(decoder->escape))
        return decoder->error->status;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg_mem_src(jpeg, decoder->file.bytes.data, decoder->file.bytes.size);
    jpeg_save_markers(jpeg, EXIF_MARKER, 0xffff);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->num_components != 1 && jpeg->num_components != 3)
        return smrf_fail(decoder->error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is a JPEG of %d channels, such as CMYK; save it as RGB or grey",
                         decoder->file.name, jpeg->num_components);
    const int orientation = find_orientation(jpeg);
    *raster = (smrf_raster_t){
        .width = (int)(orientation >= 5 ? jpeg->image_height : jpeg->image_width),
        .height = (int)(orientation >= 5 ? jpeg->image_width : jpeg->image_height),
        .channels = jpeg->num_components,
        .sample_bytes = 1,
        .max_value = 255,
    };
    if (!arena)
        return SMRF_OK;

    uint8_t *spare = SMRF_NEW(arena, uint8_t, 3 * jpeg->image_width);
    if (!spare || !smrf_raster_allocate(raster, arena))
        return smrf_fail_memory(decoder->error);
    jpeg_start_decompress(jpeg);
    for (int y = 0; y < (int)jpeg->image_height; y++) {
        uint8_t *row = orientation == 1 ? SMRF_ROW(*raster, y) : spare;
        jpeg_read_scanlines(jpeg, &row, 1);
        if (orientation != 1)
            place_row(raster, spare, y, orientation);
    }
    jpeg_finish_decompress(jpeg);
    return SMRF_OK;
}

smrf_status_t smrf_jpeg_read(smrf_raster_t *raster, smrf_error_t *error, smrf_arena_t *arena,
                             smrf_image_file_t file)
{
    decoder_t decoder = {.progress.progress_monitor = on_progress, .file = file, .error = error};
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;
    const smrf_status_t status = run(raster, &decoder, arena);
    jpeg_destroy_decompress(&decoder.jpeg);
    return status;
}

smrf_status_t smrf_jpeg_probe(smrf_image_header_t *header, smrf_error_t *error,
                              smrf_image_file_t file)
{
    smrf_raster_t shape = {0};
    const smrf_status_t status = smrf_jpeg_read(&shape, error, NULL, file);
    header->width = shape.width;
    header->height = shape.height;
    /* A progressive file keeps two bytes of coefficients for each sample, in whole blocks. */
    header->decode_bytes =
        3 * (size_t)shape.channels * (size_t)(shape.width + 32) * (size_t)(shape.height + 32);
    return status;
}
