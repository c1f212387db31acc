#include "core/depth/pcbp/evidence.h"

#include "core/depth/pcbp/energy_kernel.h"

bool smrf_evidence_init(smrf_evidence_t *evidence, smrf_arena_t *arena, const smrf_frame_t *frame)
{
    const smrf_segments_t *segments = &frame->segments;
    const int cells = segments->cells.width * segments->cells.height;
    *evidence = (smrf_evidence_t){.matches = frame->matches,
                                  .per_cell = (float)segments->count / (float)cells};
    if (!smrf_list_segment_cells(&evidence->segment_cells, arena, segments) ||
        !smrf_list_band_cells(&evidence->band_cells, arena, segments) ||
        !smrf_photo_init(&evidence->photo, arena, frame))
        return false;
    smrf_photo_see(&evidence->photo, &frame->matches);
    return true;
}

typedef struct {
    smrf_pcbp_energy_t *energy;
    const smrf_evidence_t *evidence;
} job_t;

static void score_segments(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_evidence_t *evidence = job->evidence;
    const smrf_segments_t *segments = &job->energy->graph->segments;
    const smrf_energy_kernels_t *kernels = smrf_energy_kernels(job->energy->isa);
    for (int i = first; i < end; i++) {
        const smrf_particles_t *planes = &job->energy->particles[i];
        const smrf_cells_t cells = smrf_cell_list(&evidence->segment_cells, i);
        smrf_by_particle_t *terms = job->energy->plane_terms[i];
        kernels->match(terms[SMRF_TERM_SEGMENT_MATCH], evidence, planes, cells);
        smrf_photo_costs(terms[SMRF_TERM_PHOTO], &evidence->photo, planes, cells);
        for (int k = 0; k < SMRF_PARTICLES; k++)
            terms[SMRF_TERM_PHOTO][k] *= evidence->per_cell;
        for (int slot = segments->incident_start[i]; slot < segments->incident_start[i + 1];
             slot++) {
            const int edge = segments->incident[slot];
            kernels->match(job->energy->band_match[edge][segments->edges[edge].second == i],
                           evidence, planes, smrf_cell_list(&evidence->band_cells, edge));
        }
    }
}

void smrf_evidence_score(smrf_pcbp_energy_t *energy, smrf_pool_t *pool,
                         const smrf_evidence_t *evidence)
{
    smrf_pool_spans(pool, energy->graph->segments.count, 32, score_segments,
                    &(job_t){energy, evidence});
}
