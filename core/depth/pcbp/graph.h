/* The factor graph of the slanted-plane MRF. Each segment has a plane variable and each edge a
 * boundary variable. An edge's factor joins its two planes and its boundary; a junction's factor
 * joins the boundaries that meet there. */
#ifndef SMRF_DEPTH_PCBP_GRAPH_H
#define SMRF_DEPTH_PCBP_GRAPH_H

#include "core/depth/pcbp/buckets.h"
#include "core/depth/pcbp/junction.h"

typedef struct {
    smrf_segments_t segments; /* its arrays are borrowed */
    int junction_count;
    smrf_junction_t *junctions;
    smrf_buckets_t arms; /* by edge: junction * SMRF_MAX_ARMS + arm, for each arm that it is */
    /* The variables by colour. Those of one colour share no factor, so can change at once. */
    smrf_buckets_t plane_colours, boundary_colours;
} smrf_pcbp_graph_t;

/* False when memory runs out. */
bool smrf_pcbp_graph_init(smrf_pcbp_graph_t *graph, smrf_arena_t *arena,
                          const smrf_segments_t *segments);

/* The same for an MRF over planes alone: it has no junctions, and no boundary is ever updated. */
bool smrf_plane_graph_init(smrf_pcbp_graph_t *graph, smrf_arena_t *arena,
                           const smrf_segments_t *segments);

#endif
