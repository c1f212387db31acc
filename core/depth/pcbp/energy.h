/* The energy of the slanted-plane MRF: a weighted sum of the terms below. energy.c defines them. */
#ifndef SMRF_DEPTH_PCBP_ENERGY_H
#define SMRF_DEPTH_PCBP_ENERGY_H

#include "core/depth/pcbp/convex_bp.h"
#include "core/model/pcbp_weights.h"

/* Indices into smrf_pcbp_weights_t.of, and so part of the model format. */
typedef enum {
    SMRF_TERM_SEGMENT_MATCH, /* on a plane */
    SMRF_TERM_PHOTO,
    SMRF_TERM_BOUNDARY_MATCH, /* on an edge */
    SMRF_TERM_COLOUR,
    SMRF_TERM_OCCLUSION, /* these five make up the paper's compatibility */
    SMRF_TERM_HINGE,
    SMRF_TERM_ORDER,
    SMRF_TERM_HINGE_GAP,
    SMRF_TERM_COPLANAR_GAP,
    SMRF_TERM_LIKENESS,
    SMRF_TERM_JUNCTION_3, /* on a junction */
    SMRF_TERM_JUNCTION_4,
    SMRF_TERMS,
} smrf_term_t;

_Static_assert((int)SMRF_TERMS == (int)SMRF_PCBP_WEIGHTS, "a weight a term");

/* A set of points, in the form that makes the mean squared gap of two planes a sum of squares. */
typedef struct {
    float x, y;       /* their mean */
    float xx, yx, yy; /* the Cholesky factor of the points' covariance */
} smrf_spread_t;

/* What the terms of an edge need to know, whatever the planes. */
typedef struct {
    smrf_spread_t both, border; /* the two segments together, and the line between them */
    float ends[2][2];           /* of that line: x and y */
    float length;               /* as a share of a typical segment's side */
    float colour;               /* the colour term's value for a coplanar boundary */
    float likeness;             /* the likeness term's value for an occlusion */
} smrf_border_t;

/* The planes that each segment may take, and their unweighted data terms. */
typedef struct {
    const smrf_pcbp_graph_t *graph;
    const float *weights; /* borrowed; a term each */
    smrf_isa_t isa;
    smrf_border_t *borders;
    smrf_particles_t *particles;
    smrf_by_particle_t (*plane_terms)[2]; /* by segment: SEGMENT_MATCH and PHOTO */
    smrf_by_particle_t (*band_match)[2];  /* by edge and side */
} smrf_pcbp_energy_t;

/* The given weights, or the built-in ones where none are given or all are 0. */
const float *smrf_pcbp_weights_or_default(const float *weights);

/* The discrete MRF that the energy's present particles and weights give. It borrows the energy, and
 * plane_costs, which has room for every segment. */
smrf_particle_mrf_t smrf_pcbp_discretise(smrf_by_particle_t *plane_costs,
                                         const smrf_pcbp_energy_t *energy);

#endif
