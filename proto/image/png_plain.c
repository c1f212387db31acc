/* PNGs of whole-byte samples with no palette, transparent colour or interlacing. Decoding these is
 * a third of a request, and libpng spends nearly all of it in zlib. So the pixel chunks are joined,
 * inflated in one call to ISA-L, and unfiltered in place (PNG specification, section 9). */
#include "core/base/numbers.h"
#include "core/simd/dispatch.h"
#include "proto/image/raster.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>

enum {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH
};

#define CHUNK_FRAME_BYTES 12 /* length, type and checksum */
#define BLOCK 16
#define MOST_PIXEL_BYTES 8

/* Copies the contents of the IDAT chunks to joined, and returns their size; 0 to give up. */
static size_t join_pixel_chunks(uint8_t *joined, smrf_bytes_t rest)
{
    size_t total = 0;
    for (bool first = true; rest.size >= CHUNK_FRAME_BYTES; first = false) {
        const size_t size = smrf_big_endian_32(rest.data);
        const uint8_t *type = rest.data + 4;
        if (size > rest.size - CHUNK_FRAME_BYTES ||
            crc32_gzip_refl(0, type, size + 4) != smrf_big_endian_32(type + 4 + size))
            return 0;
        if (memcmp(type, "IEND", 4) == 0)
            return total;
        const bool ancillary = type[0] & 0x20;
        if (memcmp(type, "IDAT", 4) == 0) {
            memcpy(joined + total, type + 4, size);
            total += size;
        } else if (first ? size != 13 : !ancillary || memcmp(type, "tRNS", 4) == 0) {
            return 0;
        }
        rest = smrf_bytes_after(rest, size + CHUNK_FRAME_BYTES);
    }
    return 0;
}

/* Of left, above and corner, the nearest to left + above - corner, with no branch to mispredict. */
static inline int paeth(int left, int above, int corner)
{
    const int threshold = 3 * corner - left - above;
    const int low = smrf_min(left, above), high = smrf_max(left, above);
    const int near = high <= threshold ? low : corner;
    return threshold <= low ? high : near;
}

/* Inlined for each filter and pixel size, so that the last pixel stays in registers. */
static inline __attribute__((always_inline)) void
unfilter_along(uint8_t *restrict row, const uint8_t *restrict above, int size, int step, int filter)
{
    int left[MOST_PIXEL_BYTES] = {0}, corner[MOST_PIXEL_BYTES] = {0};
    for (int x = 0; x < size; x += step) {
#pragma GCC unroll 8
        for (int c = 0; c < step; c++) {
            const int up = above[x + c];
            const int guess =
                filter == FILTER_AVERAGE ? (left[c] + up) >> 1 : paeth(left[c], up, corner[c]);
            left[c] = row[x + c] = (uint8_t)(row[x + c] + guess);
            corner[c] = up;
        }
    }
}

static inline __attribute__((always_inline)) void unfilter_pixels(uint8_t *restrict row,
                                                                  const uint8_t *restrict above,
                                                                  int size, int step, int filter)
{
    if (filter == FILTER_AVERAGE)
        unfilter_along(row, above, size, step, FILTER_AVERAGE);
    else
        unfilter_along(row, above, size, step, FILTER_PAETH);
}

static void unfilter_up(uint8_t *restrict row, const uint8_t *restrict above, int size)
{
    const int whole = size & ~15; /* a count that the compiler vectorises at -O2 */
    for (int x = 0; x < whole; x++)
        row[x] += above[x];
    for (int x = whole; x < size; x++)
        row[x] += above[x];
}

typedef uint8_t block_t __attribute__((vector_size(BLOCK), aligned(1), may_alias));

static inline block_t sum_of_four(const uint8_t *at, ptrdiff_t step)
{
    return *(const block_t *)at + *(const block_t *)(at - step) +
           *(const block_t *)(at - 2 * step) + *(const block_t *)(at - 3 * step);
}

/* OpenCV filters every row so. The running sum of the pixels is taken a block at a time: sums of
 * 4 pixels, then of 16, to which the result from 16 pixels back is added. The two spare rows have
 * zeros before them. */
static void unfilter_sub(uint8_t *row, uint8_t *const spare[2], int size, ptrdiff_t step)
{
    uint8_t *sums = spare[0], *fours = spare[1];
    memcpy(sums, row, (size_t)size);
    for (int x = 0; x < size; x += BLOCK)
        *(block_t *)(fours + x) = sum_of_four(sums + x, step);
    for (int x = 0; x < size; x += BLOCK)
        *(block_t *)(sums + x) =
            sum_of_four(fours + x, 4 * step) + *(const block_t *)(sums + x - 16 * step);
    memcpy(row, sums, (size_t)size);
}

static bool unfilter(const smrf_raster_t *raster, smrf_arena_t *arena)
{
    const int step = raster->channels * raster->sample_bytes, size = raster->width * step;
    const ptrdiff_t margin = 16 * (ptrdiff_t)step, pitch = margin + size + BLOCK;
    uint8_t *zeros = SMRF_ZERO(arena, uint8_t, 3 * pitch);
    if (!zeros)
        return false;
    uint8_t *const spare[2] = {zeros + pitch + margin, zeros + 2 * pitch + margin};
    for (int y = 0; y < raster->height; y++) {
        uint8_t *row = SMRF_ROW(*raster, y);
        const uint8_t *above = y ? row - raster->stride : zeros;
        const int filter = row[-1];
        if (filter > FILTER_PAETH)
            return false;
        if (filter == FILTER_NONE)
            continue;
        if (filter == FILTER_UP)
            unfilter_up(row, above, size);
        else if (filter == FILTER_SUB)
            unfilter_sub(row, spare, size, step);
        else if (step == 1)
            unfilter_pixels(row, above, size, 1, filter);
        else if (step == 3)
            unfilter_pixels(row, above, size, 3, filter);
        else if (step == 2)
            unfilter_pixels(row, above, size, 2, filter);
        else if (step == 4)
            unfilter_pixels(row, above, size, 4, filter);
        else
            unfilter_pixels(row, above, size, step, filter);
    }
    return true;
}

/* NULL to give up. */
static uint8_t *inflate_rows(smrf_arena_t *arena, size_t size, smrf_bytes_t file)
{
    smrf_buffer_t joined = {0};
    if (smrf_buffer_reserve(&joined, file.size))
        joined.size = join_pixel_chunks(joined.data, smrf_bytes_after(file, 8));
    uint8_t *rows = joined.size ? SMRF_NEW(arena, uint8_t, size) : NULL;
    struct inflate_state *state = rows ? SMRF_ZERO(arena, struct inflate_state, 1) : NULL;
    if (state) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_ZLIB;
        state->next_in = joined.data;
        state->avail_in = (uint32_t)joined.size;
        state->next_out = rows;
        state->avail_out = (uint32_t)size;
    }
    const bool whole =
        state && isal_inflate_stateless(state) == ISAL_DECOMP_OK && state->avail_out == 0;
    smrf_isa_clear_registers();
    smrf_buffer_release(&joined);
    return whole ? rows : NULL;
}

bool smrf_png_read_plain(smrf_raster_t *raster, smrf_arena_t *arena, smrf_bytes_t file)
{
    static const int channels_of_type[] = {1, 0, 3, 0, 2, 0, 4};
    const int bits = file.data[24], type = file.data[25];
    if ((bits != 8 && bits != 16) || type > 6 || !channels_of_type[type] ||
        memcmp(file.data + 26, "\0\0\0", 3) != 0)
        return false;
    *raster = (smrf_raster_t){
        .width = (int)smrf_big_endian_32(file.data + 16),
        .height = (int)smrf_big_endian_32(file.data + 20),
        .channels = channels_of_type[type],
        .sample_bytes = bits / 8,
        .max_value = (1 << bits) - 1,
        .has_alpha = type >= 4,
    };
    raster->stride = 1 + (ptrdiff_t)raster->width * raster->channels * raster->sample_bytes;
    const size_t size = (size_t)(raster->stride * raster->height);

    uint8_t *rows = inflate_rows(arena, size, file);
    raster->data = rows ? rows + 1 : NULL; /* a row starts with its filter's number */
    return rows && unfilter(raster, arena);
}
