/* Convex belief propagation on the slanted-plane MRF, once each plane is one of a few particles. */
#ifndef SMRF_DEPTH_PCBP_CONVEX_BP_H
#define SMRF_DEPTH_PCBP_CONVEX_BP_H

#include "core/depth/pcbp/graph.h"
#include "core/depth/pcbp/table_kernel.h"

/* Fills in an edge's table as its first (side 0) or second segment sees it. Any thread may call. */
typedef void smrf_edge_table_fn(smrf_edge_table_t *table, const void *source, int edge, int side);

/* Everything is borrowed. */
typedef struct {
    const smrf_pcbp_graph_t *graph;
    smrf_by_particle_t *plane_costs; /* a segment each */
    smrf_edge_table_fn *edge_table;
    const void *source;
    float impossible[2]; /* the cost of an impossible junction of three arms, and of four */
} smrf_particle_mrf_t;

/* A value for every variable. */
typedef struct {
    uint8_t *particles, *boundaries;
} smrf_labelling_t;

typedef struct {
    smrf_context_t *context;
    const smrf_particle_mrf_t *mrf;
    float temperature; /* 0 seeks the minimum; above that, marginals */
    /* The messages from variables to factors. */
    smrf_by_particle_t (*from_planes)[2]; /* by edge and side */
    smrf_by_label_t *from_boundaries;     /* by edge */
    smrf_arm_costs_t *to_junctions;
} smrf_convex_bp_t;

/* Starts with no messages, at temperature 0. False when memory runs out. */
bool smrf_convex_bp_init(smrf_convex_bp_t *bp, smrf_arena_t *arena, smrf_context_t *context,
                         const smrf_particle_mrf_t *mrf);
void smrf_convex_bp_reset(smrf_convex_bp_t *bp);

/* Updates every variable's messages once. */
void smrf_convex_bp_sweep(smrf_convex_bp_t *bp);

/* A lower bound on the least energy, which no sweep lowers. */
double smrf_convex_bp_bound(const smrf_convex_bp_t *bp);

/* The terms of that bound. The first also gives the segment's energies less its messages. */
float smrf_convex_bp_plane_bound(smrf_by_particle_t energies, const smrf_convex_bp_t *bp,
                                 int segment);
float smrf_convex_bp_edge_bound(const smrf_convex_bp_t *bp, const smrf_edge_table_t *table,
                                int edge);
float smrf_convex_bp_junction_bound(const smrf_convex_bp_t *bp, int junction, float penalty);

smrf_edge_inputs_t smrf_convex_bp_edge_inputs(const smrf_convex_bp_t *bp, int edge, int side);

/* Fixes each variable in turn at its best value, given those fixed before it and the messages of
 * the rest. That uses up the messages; a further call is a sweep of iterated conditional modes. */
void smrf_convex_bp_decode(smrf_labelling_t labelling, smrf_convex_bp_t *bp);

/* Fixes every variable, so that decoding goes on from this labelling and cannot do worse. */
void smrf_convex_bp_fix(smrf_convex_bp_t *bp, smrf_labelling_t labelling);

double smrf_particle_mrf_energy(const smrf_particle_mrf_t *mrf, smrf_labelling_t labelling);

#endif
