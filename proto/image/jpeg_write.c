#include "proto/image/jpeg_write.h"

#include "core/base/arena.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#define CHUNK_BYTES 65536

typedef struct {
    struct jpeg_compress_struct jpeg; /* first, so that callbacks can cast */
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf escape;
    smrf_buffer_t *out;
} encoder_t;

static void on_error(j_common_ptr jpeg)
{
    encoder_t *encoder = (encoder_t *)jpeg;
    encoder->out->failed = true;
    longjmp(encoder->escape, 1);
}

static void begin_chunk(j_compress_ptr jpeg)
{
    jpeg->dest->next_output_byte = smrf_buffer_reserve(((encoder_t *)jpeg)->out, CHUNK_BYTES);
    jpeg->dest->free_in_buffer = CHUNK_BYTES;
    if (!jpeg->dest->next_output_byte)
        on_error((j_common_ptr)jpeg);
}

static boolean next_chunk(j_compress_ptr jpeg)
{
    ((encoder_t *)jpeg)->out->size += CHUNK_BYTES;
    begin_chunk(jpeg);
    return TRUE;
}

static void end_chunk(j_compress_ptr jpeg)
{
    ((encoder_t *)jpeg)->out->size += CHUNK_BYTES - jpeg->dest->free_in_buffer;
}

static void encode(encoder_t *encoder, smrf_image_t image, int quality)
{
    if (setjmp(encoder->escape))
        return;
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    jpeg_create_compress(jpeg);
    jpeg->dest = &encoder->destination;
    jpeg->image_width = (JDIMENSION)image.width;
    jpeg->image_height = (JDIMENSION)image.height;
    jpeg->input_components = image.channels;
    jpeg->in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    for (int y = 0; y < image.height; y++)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){SMRF_ROW(image, y)}, 1);
    jpeg_finish_compress(jpeg);
}

void smrf_jpeg_write(smrf_buffer_t *out, smrf_image_t image, int quality)
{
    encoder_t encoder = {.destination = {NULL, 0, begin_chunk, next_chunk, end_chunk}, .out = out};
    encoder.jpeg.err = jpeg_std_error(&encoder.errors);
    encoder.errors.error_exit = on_error;
    encode(&encoder, image, quality);
    jpeg_destroy_compress(&encoder.jpeg);
}
