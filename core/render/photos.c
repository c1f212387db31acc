#include "core/render/photos.h"

#include "core/base/draw.h"

enum {
    DOTS_SIDE = 384,
    LEAVES_SIDE = 320,
    LEAVES = 6000,
};

smrf_image_t smrf_random_dots(smrf_arena_t *arena, smrf_random_t *random)
{
    const smrf_image_t dots = {SMRF_NEW(arena, uint8_t, DOTS_SIDE * DOTS_SIDE), DOTS_SIDE,
                               DOTS_SIDE, 1, DOTS_SIDE};
    for (int i = 0; i < DOTS_SIDE * DOTS_SIDE && dots.data; i++)
        dots.data[i] = (uint8_t)smrf_random_next(random);
    return dots;
}

static void drop_leaf(const smrf_image_t *image, smrf_random_t *random, const float radii[2],
                      float colourfulness)
{
    const int centre_x = smrf_random_below(random, LEAVES_SIDE);
    const int centre_y = smrf_random_below(random, LEAVES_SIDE);
    const bool round = smrf_one_in(random, 2);
    const float grey = smrf_draw(random, 20, 235), fade = smrf_draw(random, -25, 25);
    float colour[3];
    for (int k = 0; k < 3; k++)
        colour[k] = grey + colourfulness * smrf_draw(random, -1, 1);
    const int end_x = smrf_min(centre_x + (int)radii[0] + 1, LEAVES_SIDE);
    const int end_y = smrf_min(centre_y + (int)radii[1] + 1, LEAVES_SIDE);
    for (int y = smrf_max(centre_y - (int)radii[1], 0); y < end_y; y++)
        for (int x = smrf_max(centre_x - (int)radii[0], 0); x < end_x; x++) {
            const float u = (float)(x - centre_x) / radii[0], v = (float)(y - centre_y) / radii[1];
            for (int k = 0; k < 3 && (!round || u * u + v * v <= 1); k++)
                SMRF_ROW(*image, y)[3 * x + k] = (uint8_t)smrf_clampf(colour[k] + fade * u, 0, 255);
        }
}

smrf_image_t smrf_dead_leaves(smrf_arena_t *arena, smrf_random_t *random)
{
    const smrf_image_t image = smrf_new_rgb(arena, LEAVES_SIDE, LEAVES_SIDE);
    const float least = smrf_draw_scale(random, 1.5f, 5),
                stretch = smrf_draw_scale(random, 0.5f, 2);
    const float colourfulness = smrf_draw_scale(random, 5, 90);
    for (int i = 0; i < LEAVES && image.data; i++) {
        /* The density of radii falls as their cube, so that every scale looks the same. */
        const float radius = i ? least / sqrtf(smrf_draw(random, 0.001f, 1)) : 4 * LEAVES_SIDE;
        drop_leaf(&image, random, (float[]){radius * stretch, radius / stretch}, colourfulness);
    }
    return image;
}
