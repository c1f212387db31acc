/* Particle convex belief propagation, a round at a time. solve.c describes it. */
#ifndef SMRF_DEPTH_PCBP_PCBP_H
#define SMRF_DEPTH_PCBP_PCBP_H

#include "core/depth/pcbp/evidence.h"

/* Its parts point at each other, so it must not move. */
typedef struct {
    smrf_frame_t *frame; /* borrowed; its planes and boundaries are the best solution so far */
    smrf_evidence_t evidence;
    smrf_pcbp_graph_t graph;
    smrf_pcbp_energy_t energy;
    smrf_by_particle_t *plane_costs;
    smrf_particle_mrf_t mrf;
    smrf_convex_bp_t bp;
    smrf_labelling_t found;
    double least;   /* the energy of that solution; NAN before the first round */
    uint8_t *zeros; /* a segment each */
} smrf_pcbp_t;

/* The graph, energy and messages go to `lasting`, and the evidence to the context's scratch arena.
 * weights may be NULL. False when memory runs out. */
bool smrf_pcbp_init(smrf_pcbp_t *pcbp, smrf_arena_t *lasting, smrf_frame_t *frame,
                    const float *weights);

/* Draws every segment's particles for a round. Particle 0 is its present plane. */
void smrf_pcbp_draw(smrf_pcbp_t *pcbp, int round);

/* Improves the frame's planes and boundaries, and returns their energy. */
double smrf_pcbp_round(smrf_pcbp_t *pcbp, int round);

#endif
