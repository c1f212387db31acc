#include "clients/cli/upload/change.h"

#include "core/base/arena.h"
#include "core/base/numbers.h"

#define MIN_CELL 4      /* pixels a side */
#define TOLERANCE 8     /* grey levels, of a picture brought to a mean of MEAN_LEVEL */
#define EDGE_SHARE 0.8f /* of the contrast around, on top: a thin line may move to another cell */
#define BURNT 200       /* from this level, some of a cell's samples may be clipped */
#define MEAN_LEVEL 100.0f
#define DARKEST_MEAN 20.0f /* a darker picture is brightened no further, or noise would count */

void smrf_thumbnail_make(smrf_thumbnail_t *thumbnail, const smrf_image_t *image)
{
    int cell = MIN_CELL;
    while ((image->width / cell) * (image->height / cell) > SMRF_THUMBNAIL_CELLS)
        cell++;
    thumbnail->width = image->width / cell;
    thumbnail->height = image->height / cell;
    const ptrdiff_t run = (ptrdiff_t)cell * image->channels;
    for (int i = 0; i < thumbnail->width * thumbnail->height; i++) {
        int sum = 0;
        for (int y = 0; y < cell; y++) {
            const uint8_t *samples =
                SMRF_ROW(*image, i / thumbnail->width * cell + y) + i % thumbnail->width * run;
            for (int x = 0; x < run; x++)
                sum += samples[x];
        }
        thumbnail->cells[i] = (uint8_t)((sum + run * cell / 2) / (run * cell));
    }
}

/* A cell that is burnt out in either picture says nothing of the exposure. */
static void find_gains(float gains[2], const smrf_thumbnail_t *const both[2])
{
    float sums[2] = {0}, count = 0;
    for (int i = 0; i < both[0]->width * both[0]->height; i++) {
        const bool usable = smrf_max(both[0]->cells[i], both[1]->cells[i]) < BURNT;
        sums[0] += (float)(usable * both[0]->cells[i]);
        sums[1] += (float)(usable * both[1]->cells[i]);
        count += (float)usable;
    }
    for (int k = 0; k < 2; k++)
        gains[k] = MEAN_LEVEL / smrf_maxf(sums[k] / smrf_maxf(count, 1), DARKEST_MEAN);
}

/* Whether a level has no like among the cells around (x, y). Burnt out stands for any above. */
static bool is_new(float level, bool burnt, const smrf_thumbnail_t *other, float gain, int x, int y)
{
    int least = UINT8_MAX, most = 0;
    for (int j = smrf_max(y - 1, 0); j <= smrf_min(y + 1, other->height - 1); j++) {
        for (int i = smrf_max(x - 1, 0); i <= smrf_min(x + 1, other->width - 1); i++) {
            least = smrf_min(least, other->cells[j * other->width + i]);
            most = smrf_max(most, other->cells[j * other->width + i]);
        }
    }
    const float tolerance = TOLERANCE + EDGE_SHARE * gain * (float)(most - least);
    return (!burnt && level < gain * (float)least - tolerance) ||
           (most < BURNT && level > gain * (float)most + tolerance);
}

double smrf_thumbnail_change(const smrf_thumbnail_t *first, const smrf_thumbnail_t *second)
{
    const int width = first->width, cells = width * first->height;
    if (!cells || width != second->width || first->height != second->height)
        return 100;
    const smrf_thumbnail_t *const both[2] = {first, second};
    float gains[2];
    find_gains(gains, both);
    int changed = 0;
    for (int i = 0; i < cells; i++) {
        bool differs = false;
        for (int k = 0; k < 2; k++)
            differs |= is_new(gains[k] * (float)both[k]->cells[i], both[k]->cells[i] >= BURNT,
                              both[!k], gains[!k], i % width, i / width);
        changed += differs;
    }
    return 100.0 * changed / cells;
}
