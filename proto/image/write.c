/* PNG is written here, with ISA-L's deflate, because libpng's zlib takes longer over one disparity
 * map than the matcher does. Rows are filtered against the row above, which turns planes and flat
 * regions into short repeats. Bands of rows are deflated apart, so that threads can share them, and
 * joined into one zlib stream (RFC 1950). */
#include "proto/image/write.h"

#include "core/base/numbers.h"
#include "core/simd/dispatch.h"
#include "proto/bytes/deflate.h"
#include "proto/image/raster.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FILTER_UP 2
#define BAND_BYTES (128 << 10) /* deflate finds this much in the cache */
#define LEAST_BAND_ROWS 32     /* each band also fetches the row above it */
#define ADLER_MODULUS 65521

typedef struct {
    smrf_buffer_t deflated;
    uint32_t size, adler; /* before deflating */
} band_t;

typedef struct {
    smrf_rows_t rows;
    int row_bytes, band_rows, band_count;
    band_t *bands;
} png_job_t;

typedef struct {
    smrf_deflater_t deflater;
    uint8_t bytes[]; /* two rows, the filtered band, and the deflated band */
} encoder_t;

/* rows has room for two, each with a byte to spare. */
static void filter_band(uint8_t *to, uint8_t *rows, const png_job_t *job, int first, int end)
{
    uint8_t *const row[2] = {rows, rows + job->row_bytes + 1};
    if (first)
        job->rows.fetch(row[~first & 1], &job->rows, first - 1);
    else
        memset(row[1], 0, (size_t)job->row_bytes);
    for (int y = first; y < end; y++, to += 1 + job->row_bytes) {
        job->rows.fetch(row[y & 1], &job->rows, y);
        *to = FILTER_UP;
        job->rows.kernels->subtract(to + 1, row[y & 1], row[~y & 1], job->row_bytes);
    }
}

static void deflate_band(void *argument, int index, int thread)
{
    (void)thread;
    const png_job_t *job = argument;
    band_t *band = &job->bands[index];
    const int first = index * job->band_rows;
    const int end = smrf_min(first + job->band_rows, job->rows.height);
    const size_t pitch = (size_t)job->row_bytes + 1, size = pitch * (size_t)(end - first);
    encoder_t *encoder = malloc(sizeof *encoder + 2 * pitch + size + smrf_deflated_room(size));
    band->deflated.failed = !encoder;
    if (!encoder)
        return;
    uint8_t *filtered = encoder->bytes + 2 * pitch;
    filter_band(filtered, encoder->bytes, job, first, end);
    band->size = (uint32_t)size;
    band->adler = isal_adler32(1, filtered, size);

    smrf_deflate_append(&band->deflated, &encoder->deflater, filtered + size,
                        (smrf_bytes_t){filtered, size}, end == job->rows.height);
    free(encoder);
}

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
    smrf_isa_clear_registers();
    out->size += 4;
}

static void write_header(smrf_buffer_t *out, const smrf_rows_t *rows)
{
    uint8_t header[13] = {[8] = (uint8_t)rows->bits, [9] = rows->channels == 3 ? 2 : 0};
    put_32(header, (size_t)rows->width);
    put_32(header + 4, (size_t)rows->height);
    smrf_buffer_puts(out, SMRF_PNG_SIGNATURE);
    const size_t chunk = begin_chunk(out, "IHDR");
    smrf_buffer_append(out, header, sizeof header);
    end_chunk(out, chunk);
}

/* Releases the bands. The checksum's low half is 1 plus the sum of the bytes, and its high half the
 * sum of the low half after each byte. */
static void join_bands(smrf_buffer_t *out, const png_job_t *job)
{
    size_t total = 256; /* the chunks' frames */
    for (int i = 0; i < job->band_count; i++)
        total += job->bands[i].deflated.size;
    smrf_buffer_reserve(out, total);
    const size_t chunk = begin_chunk(out, "IDAT");
    smrf_buffer_puts(out, "\x78\x01");
    uint64_t sum = 0, high = 0;
    for (band_t *band = job->bands; band < job->bands + job->band_count; band++) {
        high = (high + (band->adler >> 16) + sum * band->size) % ADLER_MODULUS;
        sum = (sum + (band->adler & 0xffff) + ADLER_MODULUS - 1) % ADLER_MODULUS;
        out->failed |= band->deflated.failed;
        smrf_buffer_append(out, band->deflated.data, band->deflated.size);
        smrf_buffer_release(&band->deflated);
    }
    uint8_t adler[4];
    put_32(adler, high << 16 | (sum + 1) % ADLER_MODULUS);
    smrf_buffer_append(out, adler, sizeof adler);
    end_chunk(out, chunk);
}

void smrf_png_write(smrf_buffer_t *out, const smrf_context_t *context, smrf_rows_t rows)
{
    rows.kernels = smrf_png_kernels(context ? context->isa : smrf_isa_choose(SMRF_ISA_BEST));
    png_job_t job = {.rows = rows, .row_bytes = rows.width * rows.channels * rows.bits / 8};
    job.band_rows = smrf_max(BAND_BYTES / (job.row_bytes + 1), LEAST_BAND_ROWS);
    job.band_count = smrf_div_up(rows.height, job.band_rows);
    job.bands = calloc((size_t)job.band_count, sizeof *job.bands);
    out->failed |= !job.bands;
    if (!job.bands)
        return;
    if (context)
        smrf_pool_run(context->pool, job.band_count, deflate_band, &job);
    for (int i = 0; i < job.band_count && !context; i++)
        deflate_band(&job, i, 0);
    write_header(out, &rows);
    join_bands(out, &job);
    end_chunk(out, begin_chunk(out, "IEND"));
    free(job.bands);
}

static void fetch_image(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const smrf_image_t *image = rows->source;
    memcpy(row, SMRF_ROW(*image, y), (size_t)image->width * (size_t)image->channels);
}

static void fetch_u8(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    memcpy(row, SMRF_ROW(*(const smrf_map_u8_t *)rows->source, y), (size_t)rows->width);
}

static void fetch_u16(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    rows->kernels->swap(row, SMRF_ROW(*(const smrf_map_u16_t *)rows->source, y), rows->width);
}

static void fetch_scaled(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const smrf_map_f32_t *map = rows->source;
    rows->kernels->quantise(row, SMRF_ROW(*map, y), rows->width, rows->scale);
}

smrf_rows_t smrf_rows_of_image(const smrf_image_t *image)
{
    return (smrf_rows_t){image->width, image->height,  image->channels, 8,
                         fetch_image,  .source = image};
}

smrf_rows_t smrf_rows_of_u8(const smrf_map_u8_t *map)
{
    return (smrf_rows_t){map->width, map->height, 1, 8, fetch_u8, .source = map};
}

smrf_rows_t smrf_rows_of_u16(const smrf_map_u16_t *map)
{
    return (smrf_rows_t){map->width, map->height, 1, 16, fetch_u16, .source = map};
}

smrf_rows_t smrf_rows_of_scaled(const smrf_map_f32_t *map, float scale)
{
    return (smrf_rows_t){map->width, map->height, 1, 16, fetch_scaled, map, .scale = scale};
}

smrf_rows_t smrf_rgb_rows(int width, int height, smrf_row_fn *fetch, const void *source)
{
    return (smrf_rows_t){width, height, 3, 8, fetch, .source = source};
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
            const float value = SMRF_ROW(map, y)[x] != 0 ? SMRF_ROW(map, y)[x] : INFINITY;
            memcpy(to, &value, sizeof value);
        }
    out->size += size;
}
