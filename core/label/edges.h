/* What it costs, in the learned variant, to give two touching segments different labels. */
#ifndef SMRF_LABEL_EDGES_H
#define SMRF_LABEL_EDGES_H

#include "core/label/surface/surfaces.h"
#include "core/model/model.h"

typedef struct {
    float of[SMRF_CUES];
} smrf_edge_cues_t;

/* The cues of each of a frame's edges; with no surfaces, nothing is close. NULL when memory runs
 * out. */
smrf_edge_cues_t *smrf_edge_cues_make(smrf_arena_t *arena, const smrf_frame_t *frame,
                                      const smrf_surface_t *surfaces);

static inline float smrf_edge_energy(const smrf_edge_cues_t *cues,
                                     const smrf_edge_weights_t *weights)
{
    float energy = 0;
    for (int k = 0; k < SMRF_CUES; k++)
        energy += cues->of[k] * weights->of[k];
    return energy;
}

#endif
