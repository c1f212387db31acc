/* Varied streets, to learn from: towns, suburbs, country roads and motorways, in any daylight and
 * through many cameras. Everything is drawn at random, so that a net can lean on no one look. */
#ifndef SMRF_RENDER_VARIED_VARIED_H
#define SMRF_RENDER_VARIED_VARIED_H

#include "core/render/trace/surface.h"
#include "core/render/trace/trace.h"

typedef struct smrf_world smrf_world_t;

/* How a stereo camera is built and mounted. */
typedef struct {
    float focal, cx, cy; /* in widths of the image, and for cy in heights */
    float baseline_m, height_m;
    float pitch, roll; /* in radians */
} smrf_rig_t;

/* Here and below, street is the number that decides everything about one. */
smrf_rig_t smrf_varied_rig(uint64_t street);

/* Fills the scene. arena owns the result, which is NULL when that runs out. */
const smrf_world_t *smrf_varied_lay_out(smrf_scene_t *scene, smrf_arena_t *arena, uint64_t street,
                                        float focal_px);

/* The light that comes back along a ray. spot is painted, unless the ray met the sky. */
smrf_xyz_t smrf_varied_shade(const smrf_world_t *world, const smrf_tracer_t *sun,
                             const smrf_hit_t *hit, const smrf_spot_t *spot, smrf_xyz_t direction);

/* Turns the light at each pixel into an RGB image of that size, as a camera that sets its own
 * exposure would. The left view, 0, goes first and sets it. */
void smrf_varied_expose(smrf_image_t image, float *exposure, const smrf_xyz_t *light,
                        uint64_t street, int view);

#endif
