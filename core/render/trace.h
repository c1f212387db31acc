/* Finds what a ray meets. The rays of one camera, or those towards the sun, form a two-dimensional
 * family, so a grid over that family can list the few solids that each ray may meet. */
#ifndef SMRF_RENDER_TRACE_H
#define SMRF_RENDER_TRACE_H

#include "core/render/scene.h"

typedef struct {
    const smrf_scene_t *scene;
    bool parallel; /* the rays run towards the sun; otherwise they start at eye */
    smrf_xyz_t eye;
    float low[2], high[2]; /* the grid's corners: slopes x/z and y/z, or x and z on the road */
    int *starts;           /* where each cell's list starts in solids */
    uint16_t *solids;
} smrf_tracer_t;

/* Lists the solids, given the fields up to high. The scene must be sorted by smrf_scene_sort. False
 * when arena, which owns the lists, runs out. */
bool smrf_tracer_build(smrf_tracer_t *tracer, smrf_arena_t *arena);

/* Orders solids by their nearest z, so that a camera's ray can stop early. */
void smrf_scene_sort(smrf_scene_t *scene);

/* A camera's direction has z = 1, which makes the hit's distance its depth. */
smrf_hit_t smrf_trace(const smrf_tracer_t *tracer, smrf_xyz_t origin, smrf_xyz_t direction);

#endif
