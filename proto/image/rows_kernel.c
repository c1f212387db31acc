/* Plain loops, which the compiler vectorises for each instruction set. */
#include "proto/image/rows_kernel.h"

#include "core/simd/vec.h"

static inline void put_16(uint8_t *to, uint16_t value)
{
    const uint16_t big = (uint16_t)(value << 8 | value >> 8);
    memcpy(to, &big, sizeof big);
}

static void swap(uint8_t *restrict to, const uint16_t *restrict from, int count)
{
    for (ptrdiff_t x = 0; x < count; x++)
        put_16(to + 2 * x, from[x]);
}

static void quantise(uint8_t *restrict to, const float *restrict from, int count, float scale)
{
    for (ptrdiff_t x = 0; x < count; x++) {
        const int level = (int)(from[x] * scale + 0.5f), least = from[x] > 0;
        put_16(to + 2 * x, (uint16_t)(level > least ? level : least));
    }
}

static void subtract(uint8_t *restrict to, const uint8_t *row, const uint8_t *above, int count)
{
    for (int x = 0; x < count; x++)
        to[x] = (uint8_t)(row[x] - above[x]);
}

static void blend(uint8_t *restrict row, const uint8_t *restrict other, int count)
{
    for (int x = 0; x < count; x++)
        row[x] = (uint8_t)((row[x] + other[x]) / 2);
}

/* Positive floats are in the order of their bits, and only a maximum of integers is vectorised. */
static float largest(const float *row, int count)
{
    int32_t most = 0;
    for (int x = 0; x < count; x++) {
        int32_t bits = 0;
        memcpy(&bits, row + x, sizeof bits);
        most = bits > most ? bits : most;
    }
    float value = 0;
    memcpy(&value, &most, sizeof value);
    return value;
}

static void invert(float *restrict to, const float *restrict from, int count, float product,
                   float offset, float most)
{
    const float least = product / most;
    for (int x = 0; x < count; x++) {
        const float sum = from[x] + offset;
        const bool known = (from[x] != 0) & (sum >= least);
        to[x] = (known ? product : 0) / (known ? sum : 1);
    }
}

const smrf_png_kernels_t SMRF_TIER(smrf_png_kernels) = {swap,  quantise, subtract,
                                                        blend, largest,  invert};
