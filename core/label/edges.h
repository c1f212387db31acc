/* What it costs, in the learned variant, to give two touching segments different labels. */
#ifndef SMRF_LABEL_EDGES_H
#define SMRF_LABEL_EDGES_H

#include "core/label/surfaces.h"

/* Signs that two segments are parts of one thing. None is negative. */
typedef enum {
    SMRF_CUE_BORDER,    /* the length of their border, in sides of a typical segment */
    SMRF_CUE_COLOUR,    /* that, times how alike their colours are */
    SMRF_CUE_CLOSENESS, /* that, times how close they are in 3D */
    SMRF_CUE_BOTH,      /* that, times both */
    SMRF_CUES,
} smrf_cue_t;

typedef struct {
    float of[SMRF_CUES];
} smrf_edge_cues_t, smrf_edge_weights_t;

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
