/* Pictures that serve as the textures of collages and rooms. */
#ifndef SMRF_RENDER_PHOTOS_H
#define SMRF_RENDER_PHOTOS_H

#include "core/base/arena.h"
#include "core/base/numbers.h"
#include "core/base/random.h"

#include <math.h>

/* The arena owns each of these, which has no data when memory runs out. */

static inline smrf_image_t smrf_new_rgb(smrf_arena_t *arena, int width, int height)
{
    return (smrf_image_t){SMRF_NEW(arena, uint8_t, 3 * width * height), width, height, 3,
                          (ptrdiff_t)3 * width};
}

/* What a pattern projector gives: finer texture than any photograph's. */
smrf_image_t smrf_random_dots(smrf_arena_t *arena, smrf_random_t *random);

/* Discs and bars of all sizes that hide each other, which have the statistics of photographs (Lee,
 * Mumford and Huang 2001). */
smrf_image_t smrf_dead_leaves(smrf_arena_t *arena, smrf_random_t *random);

/* From 0 at a whole number of turns to 1 half way to the next. */
static inline float smrf_zigzag(float turns)
{
    const float ahead = fabsf(turns);
    return 2 * fabsf(ahead - (float)(int)(ahead + 0.5f));
}

/* Bilinear. The picture repeats, mirrored. */
static inline void smrf_sample_photo(float colour[3], const smrf_image_t *photo, float x, float y)
{
    const float spans[2] = {(float)photo->width - 1.5f, (float)photo->height - 1.5f};
    const float u = spans[0] * smrf_zigzag(x / (2 * spans[0]));
    const float v = spans[1] * smrf_zigzag(y / (2 * spans[1]));
    const float s = u - (float)(int)u, t = v - (float)(int)v;
    const ptrdiff_t right = photo->channels, down = photo->stride;
    for (int k = 0; k < 3; k++) {
        const uint8_t *p = SMRF_ROW(*photo, (int)v) + (int)u * right + (right == 3 ? k : 0);
        colour[k] = (1 - t) * ((1 - s) * (float)p[0] + s * (float)p[right]) +
                    t * ((1 - s) * (float)p[down] + s * (float)p[down + right]);
    }
}

#endif
