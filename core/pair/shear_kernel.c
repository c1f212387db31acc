/* A nearly level line stays between the same two rows for long spans, so unlike a general warp it
 * needs no gathering. Weights are in 16ths across and 256ths down. */
#include "core/pair/shear_kernel.h"

#include "core/base/arena.h"
#include "core/base/numbers.h"

#include <math.h>

/* place and step are in 65536ths of a row, and place stays below one row. */
static void mix_rows(uint16_t *restrict out, const uint8_t *upper, const uint8_t *lower, int count,
                     uint16_t place, uint16_t step)
{
    for (int x = 0; x < count; x++, place += step)
        out[x] =
            (uint16_t)((uint16_t)((upper[x] << 8) + (lower[x] - upper[x]) * (place >> 8)) >> 4);
}

static void mix_columns(uint8_t *restrict out, const uint16_t *line, int count, uint16_t weight)
{
    for (int x = 0; x < count; x++)
        out[x] = (uint8_t)((uint16_t)(line[x] * (16 - weight) + line[x + 1] * weight + 128) >> 8);
}

static void sample_line(uint8_t *out, uint16_t *line, const smrf_map_u8_t *source, double shift,
                        double start, double slope)
{
    const int width = source->width, last = source->height - 1;
    const int step = (int)lround(slope * 65536),
              first = (int)lround((start - slope * shift) * 65536);
    for (int x = 0, count; x < width; x += count) {
        const int place = first + step * x, row = place >> 16, part = place & 0xffff;
        const int more = step > 0 ? (0xffff - part) / step : step < 0 ? part / -step : width;
        count = smrf_min(more + 1, width - x);
        mix_rows(line + x, SMRF_ROW(*source, smrf_clamp(row, 0, last)) + x,
                 SMRF_ROW(*source, smrf_clamp(row + 1, 0, last)) + x, count, (uint16_t)part,
                 (uint16_t)step);
    }
    const int sixteenths = (int)lround(shift * 16), whole = sixteenths >> 4;
    const int from = smrf_clamp(-whole, 0, width), to = smrf_clamp(width - 1 - whole, from, width);
    for (int x = 0; x < from; x++)
        out[x] = (uint8_t)((line[0] + 8) >> 4);
    if (to > from)
        mix_columns(out + from, line + from + whole, to - from, (uint16_t)(sixteenths & 15));
    for (int x = to; x < width; x++)
        out[x] = (uint8_t)((line[width - 1] + 8) >> 4);
}

const smrf_shear_kernels_t SMRF_TIER(smrf_shear_kernels) = {sample_line};
