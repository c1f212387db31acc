/* Fields are packed highest bit first. The header gives the number of values (32 bits), their width
 * less one (5), and four widths for run lengths, each less one (4). A run is a 1, the choice of
 * width (2 bits), its length less one, and its value. */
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
