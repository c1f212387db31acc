/* Random stereo pairs with exact truth everywhere, textured with photographs. They hold what laser
 * truth leaves out or streets seldom show: edges and occlusions, blank walls, glass and gloss, wire
 * fences, leaves, thin things and repeated texture. */
#ifndef SMRF_RENDER_COLLAGE_H
#define SMRF_RENDER_COLLAGE_H

#include "core/base/context.h"
#include "core/base/random.h"

typedef struct {
    smrf_image_t views[2]; /* RGB */
    smrf_map_f32_t truth;
    bool open;       /* it has sky, where the truth is 0 */
    double focal_px; /* any will do; it sets the size of segments */
} smrf_collage_t;

typedef struct {
    const smrf_image_t *photos;
    int photo_count;
    int width, height;
} smrf_collage_plan_t;

/* The arena owns the pair. False when memory runs out. */
typedef bool smrf_render_fn(smrf_collage_t *pair, smrf_arena_t *arena, smrf_pool_t *pool,
                            smrf_random_t *random, const smrf_collage_plan_t *plan);

smrf_render_fn smrf_render_collage; /* cut-outs, in a room or under the sky */
smrf_render_fn smrf_render_room;    /* furniture, plants and pipes, with light and shadow */

/* The rest is for those two. */
bool smrf_collage_make(smrf_collage_t *collage, smrf_arena_t *arena,
                       const smrf_collage_plan_t *plan);

static inline const smrf_image_t *smrf_draw_photo(const smrf_collage_plan_t *plan,
                                                  smrf_random_t *random)
{
    return &plan->photos[smrf_random_below(random, plan->photo_count)];
}

#endif
