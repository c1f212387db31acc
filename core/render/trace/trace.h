/* Finds what a ray meets. The rays of one camera, or those towards the sun, form a two-dimensional
 * family, so a grid over that family can list the few solids that each ray may meet. */
#ifndef SMRF_RENDER_TRACE_TRACE_H
#define SMRF_RENDER_TRACE_TRACE_H

#include "core/base/arena.h"
#include "core/render/trace/scene.h"

typedef struct {
    const smrf_scene_t *scene;
    bool to_sun;  /* the rays run towards the sun; otherwise they start at eye */
    bool any_hit; /* a ray stops at the first solid that it is found to meet, not the nearest */
    smrf_xyz_t eye;
    float low[2], high[2]; /* the corners of a camera's grid, as slopes x/z and y/z */
    int *starts;           /* where each cell's list starts in solids */
    uint16_t *solids;
} smrf_tracer_t;

/* Lists the solids of a finished scene, given the fields up to high. False when arena, which owns
 * the lists, runs out. */
bool smrf_tracer_build(smrf_tracer_t *tracer, smrf_arena_t *arena);

/* A camera's direction has z = 1, which makes the hit's distance its depth. */
smrf_hit_t smrf_trace(const smrf_tracer_t *tracer, smrf_xyz_t origin, smrf_xyz_t direction);

#endif
