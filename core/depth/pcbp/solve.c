/* Particle convex belief propagation (Yamaguchi et al., ECCV 2012, after Peng et al., ICML 2011).
 *
 * Planes are continuous and boundaries discrete. Each round gives every segment a few candidate
 * planes (particles.c), which makes the MRF of energy.c discrete, and solves that by convex belief
 * propagation (convex_bp.c). A solution is kept only if it lowers the energy.
 *
 * Departures: it starts from the planes of stereo=fast, not from local fits, and each round stops
 * after a fixed number of sweeps, not at convergence.
 */
#include "core/depth/pcbp/pcbp.h"
#include "core/frame/stages.h"
#include "core/model/model.h"

#include <math.h>
#include <string.h>

#define ROUNDS 3
#define SWEEPS 1

bool smrf_pcbp_init(smrf_pcbp_t *pcbp, smrf_arena_t *lasting, smrf_frame_t *frame,
                    const float *weights)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    const size_t count = (size_t)frame->segments.count;
    const size_t edge_count = (size_t)frame->segments.edge_count;
    *pcbp = (smrf_pcbp_t){
        .frame = frame,
        .least = NAN,
        .plane_costs = SMRF_NEW(lasting, smrf_by_particle_t, count),
        .mrf.graph = &pcbp->graph,
        .found = {SMRF_NEW(lasting, uint8_t, count), SMRF_NEW(lasting, uint8_t, edge_count)},
        .zeros = SMRF_ZERO(lasting, uint8_t, count),
    };
    pcbp->energy = (smrf_pcbp_energy_t){
        .graph = &pcbp->graph,
        .weights = smrf_pcbp_weights_or_default(weights),
        .isa = frame->context->isa,
        .borders = SMRF_NEW(lasting, smrf_border_t, edge_count),
        .particles = SMRF_NEW(lasting, smrf_particles_t, count),
        .plane_terms = smrf_arena_alloc(lasting, count, sizeof *pcbp->energy.plane_terms),
        .band_match = smrf_arena_alloc(lasting, edge_count, sizeof *pcbp->energy.band_match),
    };
    return !lasting->failed && smrf_evidence_init(&pcbp->evidence, scratch, frame) &&
           smrf_describe_borders(pcbp->energy.borders, scratch, frame, &pcbp->evidence) &&
           smrf_pcbp_graph_init(&pcbp->graph, lasting, &frame->segments) &&
           smrf_convex_bp_init(&pcbp->bp, lasting, frame->context, &pcbp->mrf);
}

double smrf_pcbp_round(smrf_pcbp_t *pcbp, int round)
{
    smrf_frame_t *frame = pcbp->frame;
    smrf_pcbp_draw(pcbp, round);
    smrf_evidence_score(&pcbp->energy, frame->context->pool, &pcbp->evidence);
    pcbp->mrf = smrf_pcbp_discretise(pcbp->plane_costs, &pcbp->energy);

    smrf_convex_bp_reset(&pcbp->bp);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        smrf_convex_bp_sweep(&pcbp->bp);
    smrf_convex_bp_decode(pcbp->found, &pcbp->bp);

    const smrf_labelling_t present = {pcbp->zeros, frame->boundaries};
    if (isnan(pcbp->least))
        pcbp->least = smrf_particle_mrf_energy(&pcbp->mrf, present);
    const double before = pcbp->least;
    double after = smrf_particle_mrf_energy(&pcbp->mrf, pcbp->found);
    if (after >= before) {
        smrf_convex_bp_fix(&pcbp->bp, present);
        smrf_convex_bp_decode(pcbp->found, &pcbp->bp);
        after = smrf_particle_mrf_energy(&pcbp->mrf, pcbp->found);
    }
    if (after >= before)
        return before;
    for (int i = 0; i < frame->segments.count; i++)
        frame->planes[i] = smrf_particle_get(&pcbp->energy.particles[i], pcbp->found.particles[i]);
    memcpy(frame->boundaries, pcbp->found.boundaries, (size_t)frame->segments.edge_count);
    return pcbp->least = after;
}

smrf_status_t smrf_pcbp_solve(smrf_frame_t *frame)
{
    const smrf_model_t *model = frame->params->model;
    smrf_pcbp_t pcbp;
    if (!smrf_pcbp_init(&pcbp, &frame->context->scratch, frame, model ? model->pcbp.of : NULL))
        return smrf_fail_memory(frame->error);
    for (int round = 0; round < ROUNDS && !smrf_frame_cancelled(frame); round++)
        smrf_pcbp_round(&pcbp, round);
    return SMRF_OK;
}
