/* Lists of cells, and planes in the form in which kernels score them against such lists. */
#ifndef SMRF_DEPTH_PLANE_SAMPLES_H
#define SMRF_DEPTH_PLANE_SAMPLES_H

#include "core/frame/frame.h"

#define SMRF_PARTICLES 16 /* a whole number of vectors on every instruction set */

typedef float smrf_by_particle_t[SMRF_PARTICLES];

/* Planes about one centre, which are scored side by side. */
typedef struct {
    smrf_by_particle_t a, b, c;
    float x0, y0;
} smrf_particles_t;

static inline smrf_plane_t smrf_particle_get(const smrf_particles_t *particles, int k)
{
    return (smrf_plane_t){particles->a[k], particles->b[k], particles->c[k], particles->x0,
                          particles->y0};
}

/* The plane may have any centre. */
static inline void smrf_particle_set(smrf_particles_t *particles, int k, smrf_plane_t plane)
{
    particles->a[k] = plane.a;
    particles->b[k] = plane.b;
    particles->c[k] = smrf_plane_at(&plane, particles->x0, particles->y0);
}

typedef struct {
    uint16_t x, y;
} smrf_cell_t;

/* Borrowed. */
typedef struct {
    const smrf_cell_t *items;
    int count;
} smrf_cells_t;

/* List k is items[start[k]] up to items[end[k]]. */
typedef struct {
    int *start, *end;
    smrf_cell_t *items;
} smrf_cell_lists_t;

static inline smrf_cells_t smrf_cell_list(const smrf_cell_lists_t *lists, int k)
{
    return (smrf_cells_t){lists->items + lists->start[k], lists->end[k] - lists->start[k]};
}

/* Each segment's cells; and each edge's band, which is both cells of every pair that touches across
 * it. False when memory runs out. */
bool smrf_list_segment_cells(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                             const smrf_segments_t *segments);
bool smrf_list_band_cells(smrf_cell_lists_t *lists, smrf_arena_t *arena,
                          const smrf_segments_t *segments);

#endif
