/* Binary PGM and PPM, and PFM: a few words of text, one white-space byte, then the samples. */
#include "proto/image/raster.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    smrf_raster_t shape;
    bool little_endian; /* of a PFM */
    const uint8_t *samples;
} layout_t;

/* Passes white space, comments and one word; NaN where that is not a number. */
static double read_number(smrf_bytes_t *rest)
{
    while (rest->size && (isspace(rest->data[0]) || rest->data[0] == '#')) {
        if (rest->data[0] == '#')
            smrf_bytes_split(rest, '\n');
        else
            *rest = smrf_bytes_after(*rest, 1);
    }
    char word[32] = "", *end = NULL;
    for (size_t i = 0; i + 1 < sizeof word && rest->size && rest->data[0] > '#'; i++) {
        word[i] = (char)rest->data[0];
        *rest = smrf_bytes_after(*rest, 1);
    }
    const double value = strtod(word, &end);
    return end > word && !*end ? value : NAN;
}

static bool is_count(double value, double most)
{
    return value >= 1 && value <= most && value == floor(value);
}

static smrf_status_t read_layout(layout_t *layout, smrf_error_t *error, smrf_image_file_t file)
{
    const int kind = file.bytes.data[1];
    const bool floats = tolower(kind) == 'f';
    const char *format = floats ? "PFM" : kind == '5' ? "PGM" : "PPM";
    smrf_bytes_t rest = smrf_bytes_after(file.bytes, 2);
    const double width = read_number(&rest), height = read_number(&rest),
                 range = read_number(&rest);
    if (!is_count(width, 1e9) || !is_count(height, 1e9) || !rest.size || !isspace(rest.data[0]) ||
        (floats ? !isfinite(range) || range == 0 : !is_count(range, 65535)))
        return smrf_fail_damaged(error, file, format, "its header is not three valid numbers");
    layout->shape = (smrf_raster_t){
        .width = (int)width,
        .height = (int)height,
        .channels = kind == '6' || kind == 'F' ? 3 : 1,
        .sample_bytes = floats ? 4 : 1 + (range > 255),
        .max_value = floats ? 1 : (int)range,
    };
    layout->little_endian = range < 0;
    const size_t size = (size_t)width * (size_t)height *
                        (size_t)(layout->shape.channels * layout->shape.sample_bytes);
    /* A header written on Windows ends in two bytes; the file's length tells. */
    const bool crlf = smrf_bytes_start_with(rest, "\r\n") && rest.size >= size + 2;
    rest = smrf_bytes_after(rest, crlf ? 2 : 1);
    layout->samples = rest.data;
    if (rest.size >= size)
        return SMRF_OK;
    char reason[96];
    snprintf(reason, sizeof reason, "it is cut short: %.0fx%.0f needs %zu bytes, and it has %zu",
             width, height, size, rest.size);
    return smrf_fail_damaged(error, file, format, reason);
}

smrf_status_t smrf_pnm_probe(smrf_image_header_t *header, smrf_error_t *error,
                             smrf_image_file_t file)
{
    layout_t layout = {0};
    const smrf_status_t status = read_layout(&layout, error, file);
    header->width = layout.shape.width;
    header->height = layout.shape.height;
    header->decode_bytes = file.bytes.size;
    /* A size past the limits is the more useful thing to be told. */
    return header->width > 2 * SMRF_MAX_SIDE || header->height > SMRF_MAX_SIDE ? SMRF_OK : status;
}

static void copy_floats(uint8_t *to, const uint8_t *from, ptrdiff_t size, bool little_endian)
{
    for (ptrdiff_t i = 0; i < size; i += 4) {
        const uint32_t big = smrf_big_endian_32(from + i);
        const uint32_t bits = little_endian ? __builtin_bswap32(big) : big;
        memcpy(to + i, &bits, 4);
    }
}

smrf_status_t smrf_pnm_read(smrf_raster_t *raster, smrf_error_t *error, smrf_arena_t *arena,
                            smrf_image_file_t file)
{
    layout_t layout = {0};
    const smrf_status_t status = read_layout(&layout, error, file);
    if (status != SMRF_OK)
        return status;
    *raster = layout.shape;
    if (!smrf_raster_allocate(raster, arena))
        return smrf_fail_memory(error);
    for (int y = 0; y < raster->height; y++) {
        const uint8_t *row = layout.samples + y * raster->stride;
        if (raster->sample_bytes == 4) /* a PFM starts with its bottom row */
            copy_floats(SMRF_ROW(*raster, raster->height - 1 - y), row, raster->stride,
                        layout.little_endian);
        else
            memcpy(SMRF_ROW(*raster, y), row, (size_t)raster->stride);
    }
    return SMRF_OK;
}
