/* The state that layered stereo's steps share. solve.c describes them. */
#ifndef SMRF_DEPTH_LAYERED_LAYERED_H
#define SMRF_DEPTH_LAYERED_LAYERED_H

#include "core/depth/match/photo.h"

/* A larger segment is judged by this many of its cells. */
#define SMRF_LAYERED_SAMPLES 128

typedef struct {
    smrf_frame_t *frame; /* borrowed */
    smrf_photo_t photo;
    smrf_cell_lists_t samples; /* by segment */
    smrf_plane_t *pool;        /* the warping parameters: one from each segment, in order */
    int *layers;               /* by segment: its choice from the pool */
} smrf_layered_t;

/* Segments that share a plane. */
typedef struct {
    const int *segments;
    int count;
} smrf_layer_members_t;

/* The data term of each plane, summed over the members' cells. */
void smrf_layered_costs(smrf_by_particle_t costs, const smrf_layered_t *layered,
                        const smrf_particles_t *planes, smrf_layer_members_t members);

/* The best of a plane and those to which optical flow takes it. */
smrf_plane_t smrf_layered_flow(const smrf_layered_t *layered, smrf_plane_t plane,
                               smrf_layer_members_t members);

/* Improves the layers, and the pool's planes with them. False when memory runs out. */
bool smrf_layered_assign(smrf_layered_t *layered);

#endif
