#include "proto/image/bayer.h"

#include "core/base/error.h"
#include "core/base/numbers.h"

#include <stdlib.h>

#define PATCH 8            /* pixels a side */
#define PATCHES 12         /* along each side of the picture */
#define LEAST_STEP 2       /* grey levels between a pixel and both of its neighbours */
#define LEAST_AGREEMENT 24 /* of the 32 pixels on a patch's even lines, or on its odd ones */
#define LEAST_PATCHES 6

static bool is_grey_at(const smrf_image_t *image, const uint8_t *pixel)
{
    return image->channels < 3 || (pixel[0] == pixel[1] && pixel[0] == pixel[2]);
}

static bool is_grey(const smrf_image_t *image)
{
    for (int y = 0; y < image->height && image->channels >= 3; y++)
        for (ptrdiff_t x = 0; x < image->width; x++)
            if (!is_grey_at(image, SMRF_ROW(*image, y) + x * image->channels))
                return false;
    return true;
}

/* The edges are mirrored, which keeps the pattern. own is the channel of the row's colour other
 * than green, which lies in the columns whose parity is own_x. */
static void demosaic_row(uint8_t *to, const smrf_image_t *mosaic, int y, int own, int own_x)
{
    const int last = mosaic->width - 1, other = 2 - own;
    const ptrdiff_t step = mosaic->channels;
    const uint8_t *row = SMRF_ROW(*mosaic, y), *up = SMRF_ROW(*mosaic, y ? y - 1 : 1);
    const uint8_t *down = SMRF_ROW(*mosaic, y + 1 < mosaic->height ? y + 1 : y - 1);
    for (int x = 0; x <= last; x++, to += 3) {
        const ptrdiff_t at = x * step, left = x ? at - step : step;
        const ptrdiff_t right = x < last ? at + step : at - step;
        const int across = row[left] + row[right], upright = up[at] + down[at];
        if (x % 2 == own_x) {
            to[own] = row[at];
            to[1] = (uint8_t)((across + upright + 2) / 4);
            to[other] = (uint8_t)((up[left] + up[right] + down[left] + down[right] + 2) / 4);
        } else {
            to[own] = (uint8_t)((across + 1) / 2);
            to[1] = row[at];
            to[other] = (uint8_t)((upright + 1) / 2);
        }
    }
}

smrf_status_t smrf_demosaic(smrf_image_t *image, smrf_error_t *error, smrf_arena_t *arena,
                            smrf_bayer_t pattern, const char *name)
{
    if (pattern == SMRF_BAYER_NONE)
        return SMRF_OK;
    if (!is_grey(image) || smrf_min(image->width, image->height) < 2)
        return smrf_fail(error, SMRF_UNUSABLE, "not_a_mosaic",
                         "%s is in colour already, so it is no Bayer mosaic; leave out the option "
                         "bayer",
                         name);
    const ptrdiff_t stride = 3 * (ptrdiff_t)image->width;
    uint8_t *colour = SMRF_NEW(arena, uint8_t, stride * image->height);
    if (!colour)
        return smrf_fail_memory(error);
    const int red = (int)pattern - SMRF_BAYER_RGGB, red_x = red % 2, red_y = red / 2;
    for (int y = 0; y < image->height; y++) {
        const bool red_row = y % 2 == red_y;
        demosaic_row(colour + y * stride, image, y, red_row ? 0 : 2, red_row ? red_x : !red_x);
    }
    *image = (smrf_image_t){colour, image->width, image->height, 3, stride};
    return SMRF_OK;
}

/* Whether peaks and dips take turns along every other line of a patch, and are in step from line to
 * line. Noise is not in step, and edges and enlarged pixels make no peaks. */
static bool alternates(const uint8_t *patch, ptrdiff_t along, ptrdiff_t across)
{
    int agreement[2] = {0, 0};
    for (int line = 0; line < PATCH; line++)
        for (int i = 0; i < PATCH; i++) {
            const uint8_t *pixel = patch + line * across + i * along;
            const int before = *pixel - pixel[-along], after = *pixel - pixel[along];
            const int peak =
                (smrf_min(before, after) >= LEAST_STEP) - (smrf_max(before, after) <= -LEAST_STEP);
            agreement[line % 2] += i % 2 ? peak : -peak;
        }
    return smrf_max(abs(agreement[0]), abs(agreement[1])) >= LEAST_AGREEMENT;
}

/* Interlacing and a sensor's column noise alternate in one direction, and a mosaic in both. */
bool smrf_looks_like_mosaic(const smrf_image_t *image)
{
    const int room_x = image->width - PATCH - 2, room_y = image->height - PATCH - 2;
    int count = 0;
    for (int i = 0; i < PATCHES * PATCHES && room_x >= 0 && room_y >= 0; i++) {
        const ptrdiff_t x = 1 + room_x * (i % PATCHES) / (PATCHES - 1);
        const int y = 1 + room_y * (i / PATCHES) / (PATCHES - 1);
        const uint8_t *patch = SMRF_ROW(*image, y) + x * image->channels;
        if (!is_grey_at(image, patch))
            return false;
        count += alternates(patch, image->channels, image->stride) &&
                 alternates(patch, image->stride, image->channels);
    }
    return count >= LEAST_PATCHES;
}
