#include "core/privacy/blur.h"

#include "core/base/numbers.h"

#include <string.h>

#define MARGIN_CELLS 2
#define BOX_PASSES 3 /* of radius r, which give a standard deviation of about r */

/* Each radius is a share of the thickness. That is about 25 cm for a person, whose face is 16 cm
 * wide, and 70 cm for a car, whose plate has characters 4.5 cm wide. */
static const struct {
    int mark, percent;
    int reach;          /* a thickness counts for one cell less at this many cells away */
    bool past_the_edge; /* at the image's edge it is taken to go on: half a head is still a face */
} kinds[] = {{SMRF_MARK_PERSON, 35, 8, true}, {SMRF_MARK_VEHICLE, 9, 3, false}};

/* Replaces each value by the least, over all cells, of that cell's value plus its chessboard
 * distance (Rosenfeld and Pfaltz, 1966). */
static void spread_distances(smrf_map_u16_t map)
{
    for (int step = 1; step >= -1; step -= 2) {
        for (int row = 0; row < map.height; row++) {
            uint16_t *here = SMRF_ROW(map, step > 0 ? row : map.height - 1 - row);
            const uint16_t *before = row ? here - step * map.stride : here;
            for (int column = 0; column < map.width; column++) {
                const int x = step > 0 ? column : map.width - 1 - column;
                int least = column ? here[x - step] : here[x];
                for (int i = smrf_max(x - 1, 0); i <= smrf_min(x + 1, map.width - 1); i++)
                    least = smrf_min(least, before[i]);
                here[x] = (uint16_t)smrf_min(here[x], least + 1);
            }
        }
    }
}

/* Raises each cell's radius, in pixels, to what one kind of mark calls for. */
static bool add_radii(smrf_map_u16_t radii, smrf_arena_t *scratch, smrf_map_u8_t marked, int cell,
                      int kind)
{
    const int width = marked.width, height = marked.height;
    const int far = smrf_max(smrf_min(width, height) / 2, MARGIN_CELLS + 1);
    const smrf_map_u16_t inside = smrf_arena_map_u16(scratch, width, height);
    const smrf_map_u16_t depth = smrf_arena_map_u16(scratch, width, height);
    if (scratch->failed)
        return false;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            SMRF_ROW(inside, y)[x] = SMRF_ROW(marked, y)[x] & kinds[kind].mark ? 0 : (uint16_t)far;
    spread_distances(inside);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            SMRF_ROW(inside, y)[x] = SMRF_ROW(inside, y)[x] <= MARGIN_CELLS;
            const bool at_edge = !x || !y || x == width - 1 || y == height - 1;
            const int most = at_edge && !kinds[kind].past_the_edge ? 1 : far;
            SMRF_ROW(depth, y)[x] = (uint16_t)(SMRF_ROW(inside, y)[x] * most);
        }
    }
    spread_distances(depth);

    /* Counted down from the greatest, so that spreading the least spreads the thickest. */
    const int reach = kinds[kind].reach;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            SMRF_ROW(depth, y)[x] = (uint16_t)(reach * (far - SMRF_ROW(depth, y)[x]));
    spread_distances(depth);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const int thickness_px = (reach * far - SMRF_ROW(depth, y)[x]) * cell / reach;
            const int radius = smrf_max(thickness_px * kinds[kind].percent / 100, cell / 2 + 1);
            if (SMRF_ROW(inside, y)[x])
                SMRF_ROW(radii, y)[x] = (uint16_t)smrf_max(SMRF_ROW(radii, y)[x], radius);
        }
    }
    return true;
}

/* The sums may wrap around, since those of any one box fit. */
static void make_integral(uint32_t *sums, smrf_image_t image, int channel)
{
    const ptrdiff_t stride = image.width + 1;
    memset(sums, 0, (size_t)stride * sizeof *sums);
    for (int y = 0; y < image.height; y++) {
        const uint8_t *pixels = SMRF_ROW(image, y) + channel;
        uint32_t *row = sums + (y + 1) * stride, sum = row[0] = 0;
        for (ptrdiff_t x = 0; x < image.width; x++) {
            sum += pixels[x * image.channels];
            row[x + 1] = row[x + 1 - stride] + sum;
        }
    }
}

static void average_boxes(smrf_image_t image, int channel, const uint32_t *sums,
                          smrf_map_u16_t radii, int cell)
{
    const ptrdiff_t stride = image.width + 1;
    for (int y = 0; y < image.height; y++) {
        uint8_t *pixels = SMRF_ROW(image, y) + channel;
        const uint16_t *cells = SMRF_ROW(radii, y / cell);
        for (int i = 0; i < radii.width; i++) {
            const int radius = cells[i];
            if (!radius)
                continue;
            const int top = smrf_max(y - radius, 0), end = smrf_min(y + radius + 1, image.height);
            const uint32_t *above = sums + top * stride, *below = sums + end * stride;
            for (int x = i * cell; x < smrf_min((i + 1) * cell, image.width); x++) {
                const int left = smrf_max(x - radius, 0);
                const int right = smrf_min(x + radius + 1, image.width);
                const uint32_t area = (uint32_t)((right - left) * (end - top));
                const uint32_t sum = below[right] - below[left] - above[right] + above[left];
                pixels[(ptrdiff_t)x * image.channels] = (uint8_t)((sum + area / 2) / area);
            }
        }
    }
}

bool smrf_blur_marked(smrf_image_t image, smrf_arena_t *scratch, const smrf_marks_t *marks,
                      int side)
{
    const smrf_map_u8_t marked = marks->views[side];
    const smrf_map_u16_t radii = {SMRF_ZERO(scratch, uint16_t, marked.width * marked.height),
                                  marked.width, marked.height, marked.width};
    uint32_t *sums = SMRF_NEW(scratch, uint32_t, (image.width + 1) * (image.height + 1));
    for (int kind = 0; kind < SMRF_COUNT(kinds); kind++)
        if (!radii.data || !sums || !add_radii(radii, scratch, marked, marks->cell, kind))
            return false;
    for (int pass = 0; pass < BOX_PASSES * image.channels; pass++) {
        make_integral(sums, image, pass / BOX_PASSES);
        average_boxes(image, pass / BOX_PASSES, sums, radii, marks->cell);
    }
    return true;
}
