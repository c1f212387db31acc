/* The terms of the slanted-plane MRF (Yamaguchi, Hazan, McAllester and Urtasun, ECCV 2012). With
 * d_i a segment's plane, D the matcher's disparity, and T_i(p) = min(|D(p) - d_i(p)| / K, 1)^2:
 *
 *   segment match    the sum of T_i over the segment
 *   photo            the sum of core/depth/match/photo.h's cost of the plane over the segment
 *   boundary match   the sum of T over the band along the border, for the plane in front; half of
 *                    each where the boundary is a hinge or coplanar
 *   colour           coplanar: min(kappa chi^2(the two histograms), 1); any other label: 1
 *   occlusion, hinge 1 for that label
 *   likeness         for an occlusion, how alike the two sides look, from 0 to 1
 *   order            1 for each plane that is behind the camera at the border, and for an occlusion
 *                    whose front plane is behind the other
 *   hinge gap        the mean of (d_i - d_j)^2 along the border
 *   coplanar gap     the same over both segments
 *   junctions        1 for a labelling that junction.c finds impossible
 *
 * Departures: photo and likeness are new. The paper's compatibility has one weight and fixed
 * constants; here each of its five parts has a weight. Matches count by the matcher's trust in
 * them. Sums are in units of a typical segment, and the terms of a border grow with its length, so
 * that one set of weights suits any size of segment.
 */
#include "core/depth/pcbp/energy.h"

#include "core/depth/pcbp/energy_kernel.h"

static const float built_in[SMRF_TERMS] = {
    [SMRF_TERM_SEGMENT_MATCH] = 7, [SMRF_TERM_PHOTO] = 5,         [SMRF_TERM_BOUNDARY_MATCH] = 0.5f,
    [SMRF_TERM_COLOUR] = 0.2f,     [SMRF_TERM_OCCLUSION] = 0.1f,  [SMRF_TERM_HINGE] = 0.05f,
    [SMRF_TERM_ORDER] = 1,         [SMRF_TERM_HINGE_GAP] = 0.12f, [SMRF_TERM_COPLANAR_GAP] = 0.3f,
    [SMRF_TERM_LIKENESS] = 1,      [SMRF_TERM_JUNCTION_3] = 0.2f, [SMRF_TERM_JUNCTION_4] = 0.05f,
};

const float *smrf_pcbp_weights_or_default(const float *weights)
{
    for (int term = 0; weights && term < SMRF_TERMS; term++)
        if (weights[term] > 0)
            return weights;
    return built_in;
}

smrf_particle_mrf_t smrf_pcbp_discretise(smrf_by_particle_t *plane_costs,
                                         const smrf_pcbp_energy_t *energy)
{
    const float *weight = energy->weights;
    for (int i = 0; i < energy->graph->segments.count; i++)
        for (int k = 0; k < SMRF_PARTICLES; k++)
            plane_costs[i][k] = weight[SMRF_TERM_SEGMENT_MATCH] * energy->plane_terms[i][0][k] +
                                weight[SMRF_TERM_PHOTO] * energy->plane_terms[i][1][k];
    return (smrf_particle_mrf_t){
        .graph = energy->graph,
        .plane_costs = plane_costs,
        .edge_table = smrf_energy_kernels(energy->isa)->edge_table,
        .source = energy,
        .impossible = {weight[SMRF_TERM_JUNCTION_3], weight[SMRF_TERM_JUNCTION_4]},
    };
}
