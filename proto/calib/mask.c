/* The bonnet mask, between pixels and runs. */
#include "proto/calib/mask.h"

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/numbers.h"

#include <stdlib.h>
#include <string.h>

static int brightest(const uint8_t *samples, int count)
{
    int most = 0;
    for (int i = 0; i < count; i++)
        most = smrf_max(most, samples[i]);
    return most;
}

/* The number of runs, or more than the limit. Half the brightest value divides masked from clear,
 * which suits 0/1 images, 0/255 images, painted colours and JPEG's ringing alike. */
static int find_runs(uint32_t runs[SMRF_MASK_MAX_RUNS], const smrf_image_t *image)
{
    int most = 0, last = 0;
    for (int y = 0; y < image->height; y++)
        most = smrf_max(most, brightest(SMRF_ROW(*image, y), image->width * image->channels));
    runs[0] = 0;
    for (int y = 0; y < image->height; y++) {
        const uint8_t *pixel = SMRF_ROW(*image, y);
        for (int x = 0; x < image->width; x++, pixel += image->channels) {
            if ((brightest(pixel, image->channels) > most / 2) != last % 2) {
                if (++last == SMRF_MASK_MAX_RUNS)
                    return last + 1;
                runs[last] = 0;
            }
            runs[last]++;
        }
    }
    return last + 1;
}

smrf_status_t smrf_calibration_set_mask(smrf_calibration_t *calibration, smrf_error_t *error,
                                        const smrf_image_t *mask)
{
    uint32_t *runs = malloc(SMRF_MASK_MAX_RUNS * sizeof *runs);
    if (!runs)
        return smrf_fail_memory(error);
    const int count = find_runs(runs, mask);
    if (count > SMRF_MASK_MAX_RUNS) {
        free(runs);
        return smrf_fail(error, SMRF_UNUSABLE, "bad_mask",
                         "mask changes between black and white more than %d times; it must be "
                         "plain white on the bonnet and black elsewhere",
                         SMRF_MASK_MAX_RUNS);
    }
    if (count == 2 && runs[0] == 0) {
        free(runs);
        return smrf_fail(error, SMRF_UNUSABLE, "bad_mask",
                         "mask covers every pixel; it must be white on the bonnet and black "
                         "elsewhere");
    }
    free(calibration->mask.runs);
    calibration->mask = (smrf_calib_mask_t){mask->width, mask->height, count, runs};
    return SMRF_OK;
}

/* The first of `to` pixels whose centre is past the start of pixel `at` of `from`. */
static int rescale(int64_t at, int from, int to)
{
    return (int)((2 * at * to + from - 1) / (2 * (int64_t)from));
}

void smrf_calib_mask_paint(const smrf_map_u8_t *map, const smrf_calib_mask_t *mask)
{
    int64_t at = 0;
    for (int i = 0; i < mask->run_count; i++) {
        const int64_t end = at + mask->runs[i];
        while (i % 2 && at < end) {
            const int64_t row = at / mask->width, start = row * mask->width;
            const int64_t stop = end < start + mask->width ? end : start + mask->width;
            const int x0 = rescale(at - start, mask->width, map->width);
            const int x1 = rescale(stop - start, mask->width, map->width);
            const int y1 = rescale(row + 1, mask->height, map->height);
            for (int y = rescale(row, mask->height, map->height); y < y1; y++)
                memset(SMRF_ROW(*map, y) + x0, 1, (size_t)(x1 - x0));
            at = stop;
        }
        at = end;
    }
}
