/* PNG is written here, with ISA-L's deflate, because libpng's zlib takes longer over one disparity
 * map than the matcher does. Rows are filtered against the row above, which turns planes and flat
 * regions into short repeats. */
#include "proto/image/write.h"

#include "core/base/arena.h"
#include "core/base/numbers.h"
#include "proto/image/raster.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FILTER_UP 2
#define STRIP_BYTES (192 << 10) /* filtered at a time, so that deflate finds them in the cache */
#define BLOCK 16                /* loops over whole blocks are vectorised at -O2 */

typedef struct picture picture_t;

struct picture {
    int width, height, channels, bits;
    const void *map;
    float scale;
    void (*fetch)(uint8_t *restrict row, const picture_t *picture, int y); /* as PNG stores it */
};

typedef struct {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_MEDIUM];
    uint8_t strip[STRIP_BYTES + BLOCK];
    uint8_t rows[2][3 * 2 * SMRF_MAX_SIDE + BLOCK];
} encoder_t;

static void put_32(uint8_t *to, size_t value)
{
    const uint32_t big = htobe32((uint32_t)value);
    memcpy(to, &big, 4);
}

static size_t begin_chunk(smrf_buffer_t *out, const char *type)
{
    smrf_buffer_printf(out, "size%s", type);
    return out->size - 8;
}

static void end_chunk(smrf_buffer_t *out, size_t start)
{
    uint8_t *end = smrf_buffer_reserve(out, 4);
    if (!end)
        return;
    const size_t size = out->size - start - 8;
    put_32(out->data + start, size);
    put_32(end, crc32_gzip_refl(0, out->data + start + 4, size + 4));
    out->size += 4;
}

static void deflate_strip(smrf_buffer_t *out, encoder_t *encoder, size_t size, bool last)
{
    struct isal_zstream *stream = &encoder->stream;
    stream->next_in = encoder->strip;
    stream->avail_in = (uint32_t)size;
    stream->end_of_stream = last;
    do {
        stream->next_out = smrf_buffer_reserve(out, STRIP_BYTES);
        stream->avail_out = STRIP_BYTES;
        if (!stream->next_out || isal_deflate(stream) != COMP_OK) {
            out->failed = true;
            return;
        }
        out->size += STRIP_BYTES - stream->avail_out;
    } while (last ? stream->internal_state.state != ZSTATE_END : stream->avail_in > 0);
}

/* Whole blocks: each buffer has one to spare. */
static void subtract(uint8_t *to, const uint8_t *row, const uint8_t *above, int size)
{
    for (int x = 0; x < size; x += BLOCK) {
        uint8_t a __attribute__((vector_size(BLOCK))), b __attribute__((vector_size(BLOCK)));
        memcpy(&a, row + x, BLOCK);
        memcpy(&b, above + x, BLOCK);
        a -= b;
        memcpy(to + x, &a, BLOCK);
    }
}

static void deflate_rows(smrf_buffer_t *out, encoder_t *encoder, const picture_t *picture)
{
    isal_deflate_init(&encoder->stream);
    encoder->stream.level = 1;
    encoder->stream.level_buf = encoder->tables;
    encoder->stream.level_buf_size = sizeof encoder->tables;
    encoder->stream.gzip_flag = IGZIP_ZLIB;

    const int size = picture->width * picture->channels * picture->bits / 8;
    memset(encoder->rows[1], 0, (size_t)size);
    size_t filled = 0;
    for (int y = 0; y < picture->height; y++) {
        picture->fetch(encoder->rows[y & 1], picture, y);
        encoder->strip[filled] = FILTER_UP;
        subtract(encoder->strip + filled + 1, encoder->rows[y & 1], encoder->rows[~y & 1], size);
        filled += (size_t)size + 1;
        const bool last = y == picture->height - 1;
        if (last || filled + (size_t)size + 1 > STRIP_BYTES) {
            deflate_strip(out, encoder, filled, last);
            filled = 0;
        }
    }
}

static void write_png(smrf_buffer_t *out, picture_t picture)
{
    encoder_t *encoder = picture.width <= 2 * SMRF_MAX_SIDE ? malloc(sizeof *encoder) : NULL;
    if (!encoder) {
        out->failed = true;
        return;
    }
    uint8_t header[13] = {[8] = (uint8_t)picture.bits, [9] = picture.channels == 3 ? 2 : 0};
    put_32(header, (size_t)picture.width);
    put_32(header + 4, (size_t)picture.height);

    smrf_buffer_puts(out, SMRF_PNG_SIGNATURE);
    size_t chunk = begin_chunk(out, "IHDR");
    smrf_buffer_append(out, header, sizeof header);
    end_chunk(out, chunk);
    chunk = begin_chunk(out, "IDAT");
    deflate_rows(out, encoder, &picture);
    end_chunk(out, chunk);
    end_chunk(out, begin_chunk(out, "IEND"));
    free(encoder);
}

static void fetch_image(uint8_t *restrict row, const picture_t *picture, int y)
{
    const smrf_image_t *image = picture->map;
    memcpy(row, SMRF_ROW(*image, y), (size_t)image->width * (size_t)image->channels);
}

static inline void put_16(uint8_t *to, uint16_t value)
{
    const uint16_t big = htobe16(value);
    memcpy(to, &big, 2);
}

static void fetch_u16(uint8_t *restrict row, const picture_t *picture, int y)
{
    const uint16_t *restrict from = SMRF_ROW(*(const smrf_map_u16_t *)picture->map, y);
    const ptrdiff_t width = picture->width, whole = width & -BLOCK;
    for (ptrdiff_t x = 0; x < whole; x++)
        put_16(row + 2 * x, from[x]);
    for (ptrdiff_t x = whole; x < width; x++)
        put_16(row + 2 * x, from[x]);
}

static inline uint16_t quantise(float value, float scale)
{
    const int level = (int)(value * scale + 0.5f);
    return (uint16_t)(level | ((level == 0) & (value > 0)));
}

static void fetch_scaled(uint8_t *restrict row, const picture_t *picture, int y)
{
    const float *restrict from = SMRF_ROW(*(const smrf_map_f32_t *)picture->map, y);
    const float scale = picture->scale;
    const ptrdiff_t width = picture->width, whole = width & -BLOCK;
    for (ptrdiff_t x = 0; x < whole; x++)
        put_16(row + 2 * x, quantise(from[x], scale));
    for (ptrdiff_t x = whole; x < width; x++)
        put_16(row + 2 * x, quantise(from[x], scale));
}

void smrf_png_write_image(smrf_buffer_t *out, smrf_image_t image)
{
    write_png(out,
              (picture_t){image.width, image.height, image.channels, 8, &image, 1, fetch_image});
}

void smrf_png_write_u8(smrf_buffer_t *out, smrf_map_u8_t map)
{
    smrf_png_write_image(out, (smrf_image_t){map.data, map.width, map.height, 1, map.stride});
}

void smrf_png_write_u16(smrf_buffer_t *out, smrf_map_u16_t map)
{
    write_png(out, (picture_t){map.width, map.height, 1, 16, &map, 1, fetch_u16});
}

void smrf_png_write_scaled(smrf_buffer_t *out, smrf_map_f32_t map, float scale)
{
    write_png(out, (picture_t){map.width, map.height, 1, 16, &map, scale, fetch_scaled});
}

void smrf_pfm_write(smrf_buffer_t *out, smrf_map_f32_t map)
{
    smrf_buffer_printf(out, "Pf\n%d %d\n-1.0\n", map.width, map.height);
    const size_t size = sizeof(float) * (size_t)map.width * (size_t)map.height;
    uint8_t *to = smrf_buffer_reserve(out, size);
    if (!to)
        return;
    for (int y = map.height - 1; y >= 0; y--)
        for (int x = 0; x < map.width; x++, to += sizeof(float)) {
            const float value = SMRF_ROW(map, y)[x] > 0 ? SMRF_ROW(map, y)[x] : INFINITY;
            memcpy(to, &value, sizeof value);
        }
    out->size += size;
}
