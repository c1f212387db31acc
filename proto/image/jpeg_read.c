/* JPEG through libjpeg-turbo. The picture is turned as its EXIF orientation says, as browsers,
 * annotation tools and OpenCV do, so that maps fit what people see. */
#include "proto/bytes/limits.h"
#include "proto/image/exif.h"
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
    smrf_status_t status; /* of the failure that escapes */
} decoder_t;

static void on_error(j_common_ptr jpeg)
{
    decoder_t *decoder = (decoder_t *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        decoder->status = smrf_fail_memory(decoder->error);
    else
        decoder->status = smrf_fail_damaged(decoder->error, decoder->file, "JPEG", message);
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
    decoder->status = smrf_fail(decoder->error, SMRF_TOO_LARGE, "image_too_large",
                                "%s is a JPEG with more than the limit of %d scans",
                                decoder->file.name, SMRF_MAX_JPEG_SCANS);
    longjmp(decoder->escape, 1);
}

smrf_bytes_t smrf_jpeg_find_segment(smrf_bytes_t file, int marker, const char *name)
{
    const size_t name_size = name ? strlen(name) + 1 : 0;
    const bool is_jpeg = smrf_bytes_start_with(file, SMRF_JPEG_SIGNATURE);
    for (size_t at = 2; is_jpeg && at + 4 + name_size <= file.size;) {
        const uint8_t *head = file.data + at;
        if (head[0] != 0xff || head[1] == 0xff || head[1] == 0)
            at++;
        else if (head[1] == marker && (!name || memcmp(head + 4, name, name_size) == 0))
            return smrf_bytes_after(file, at + 4 + name_size);
        else if (head[1] == SMRF_JPEG_START_OF_SCAN)
            break;
        else
            at += 2 + ((size_t)head[2] << 8 | head[3]);
    }
    return (smrf_bytes_t){0};
}

static int find_orientation(smrf_bytes_t file)
{
    const smrf_bytes_t segment = smrf_jpeg_find_segment(file, EXIF_MARKER, "Exif");
    if (!segment.size)
        return 1;
    const smrf_bytes_t exif = smrf_bytes_after(segment, 1); /* the name has a second zero */
    const size_t value =
        smrf_exif_value(exif, smrf_exif_first_directory(exif), EXIF_ORIENTATION, 2);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

/* With no arena, stops once the raster has its shape. */
static smrf_status_t run(smrf_raster_t *raster, decoder_t *decoder, smrf_arena_t *arena)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (setjmp(decoder->escape))
        return decoder->status;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg_mem_src(jpeg, decoder->file.bytes.data, decoder->file.bytes.size);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->num_components != 1 && jpeg->num_components != 3)
        return smrf_fail(decoder->error, SMRF_UNSUPPORTED, "unsupported_image",
                         "%s is a JPEG of %d channels, such as CMYK; save it as RGB or grey",
                         decoder->file.name, jpeg->num_components);
    const int orientation = find_orientation(decoder->file.bytes);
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
            smrf_raster_place_row(raster, spare, y, orientation);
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
    header->lossy = true;
    header->width = shape.width;
    header->height = shape.height;
    /* A progressive file keeps two bytes of coefficients for each sample, in whole blocks. */
    header->decode_bytes =
        3 * (size_t)shape.channels * (size_t)(shape.width + 32) * (size_t)(shape.height + 32);
    return status;
}
