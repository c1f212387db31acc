/* Fields are packed highest bit first. The header gives the number of values (32 bits), their width
 * less one (5), and four widths for run lengths, each less one (4). A run is a 1, the choice of
 * width (2 bits), its length less one, and its value. With a 0 first, as many values follow. */
#include "proto/masks/brush.h"

#include "core/base/arena.h"
#include "core/base/numbers.h"

#include <string.h>

#define CHANNELS 4
#define LONGEST_RUN 65536

static const int length_bits[] = {3, 4, 8, 16};

typedef struct {
    smrf_buffer_t *out;
    uint64_t bits;
    int count; /* of the bits not yet written */
} packer_t;

static void put_bits(packer_t *packer, int value, int count)
{
    packer->bits = packer->bits << count | (uint64_t)value;
    for (packer->count += count; packer->count >= 8; packer->count -= 8)
        smrf_buffer_append(packer->out, &(uint8_t){(uint8_t)(packer->bits >> (packer->count - 8))},
                           1);
}

static void put_run(packer_t *packer, bool set, int pixels)
{
    for (int rest = CHANNELS * pixels; rest > 0; rest -= LONGEST_RUN) {
        const int length = smrf_min(rest, LONGEST_RUN);
        const int choice = (length > 8) + (length > 16) + (length > 256);
        put_bits(packer, 4 | choice, 3);
        put_bits(packer, length - 1, length_bits[choice]);
        put_bits(packer, set ? 255 : 0, 8);
    }
}

/* Where the run from x on, of this label or of the others, ends. */
static int find_end(const uint8_t *row, int x, int width, int label, bool set)
{
    if (!set) {
        const uint8_t *found = memchr(row + x, label, (size_t)(width - x));
        return found ? (int)(found - row) : width;
    }
    while (x < width && row[x] == label)
        x++;
    return x;
}

int smrf_brush_write(smrf_buffer_t *out, smrf_map_u8_t labels, int label)
{
    packer_t packer = {.out = out};
    put_bits(&packer, CHANNELS * labels.width * labels.height, 32);
    put_bits(&packer, 8 - 1, 5);
    for (int i = 0; i < SMRF_COUNT(length_bits); i++)
        put_bits(&packer, length_bits[i] - 1, 4);

    bool set = false;
    int length = 0, area = 0;
    for (int y = 0; y < labels.height; y++) {
        const uint8_t *row = SMRF_ROW(labels, y);
        for (int x = 0; x < labels.width;) {
            const int end = find_end(row, x, labels.width, label, set);
            length += end - x;
            area += set ? end - x : 0;
            x = end;
            if (x < labels.width) {
                put_run(&packer, set, length);
                set = !set;
                length = 0;
            }
        }
    }
    put_run(&packer, set, length);
    put_bits(&packer, 0, 7);
    return area;
}

typedef struct {
    smrf_bytes_t code;
    size_t at; /* in bits; past the code's end they read as 0 */
} unpacker_t;

static int64_t take_bits(unpacker_t *unpacker, int count)
{
    int64_t value = 0;
    for (; count > 0; count--, unpacker->at++) {
        const size_t byte = unpacker->at / 8;
        value = 2 * value + (byte < unpacker->code.size &&
                             unpacker->code.data[byte] >> (7 - unpacker->at % 8) & 1);
    }
    return value;
}

/* Those pixels whose last channel is among the values from first on. */
static void add_values(smrf_painter_t *painter, int64_t first, int64_t count)
{
    const int width = painter->labels.width;
    const int64_t end = (first + count) / CHANNELS;
    for (int64_t at = first / CHANNELS; at < end; at += width - at % width)
        smrf_painter_add_run(painter, at % width, at / width, end - at, false);
}

bool smrf_brush_read(smrf_painter_t *painter, smrf_bytes_t code)
{
    unpacker_t unpacker = {.code = code};
    const int64_t total = take_bits(&unpacker, 32);
    const int value_bits = (int)take_bits(&unpacker, 5) + 1;
    int widths[SMRF_COUNT(length_bits)];
    for (int i = 0; i < SMRF_COUNT(widths); i++)
        widths[i] = (int)take_bits(&unpacker, 4) + 1;
    if (total != (int64_t)CHANNELS * painter->labels.width * painter->labels.height)
        return false;
    for (int64_t done = 0; done < total;) {
        const bool repeats = take_bits(&unpacker, 1);
        const int width = widths[take_bits(&unpacker, 2)];
        const int64_t count = take_bits(&unpacker, width) + 1, end = done + count;
        for (const int64_t step = repeats ? count : 1; done < end; done += step)
            if (take_bits(&unpacker, value_bits) > UINT8_MAX / 2)
                add_values(painter, done, step);
        if (unpacker.at > 8 * code.size)
            return false;
    }
    return true;
}
