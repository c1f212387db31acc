/* A plane loses by its errors at the cells with a truth. Nobody has labelled the boundaries, so the
 * true ones are those that stereo=fast finds when it is given the true disparity for its matches;
 * they count as far as both segments have a truth. Both are in the units of
 * core/depth/pcbp/energy.c. */
#include "core/learn/pcbp/losses.h"

#include "core/base/numbers.h"
#include "core/depth/match/checks.h"
#include "core/frame/stages.h"

#define WRONG_PX 3.0f /* a cell's loss rises with the square of its error, to 1 here */
#define WRONG_LABEL 0.03f
#define TRUE_WEIGHT 255

/* Returns the share of the segment that has a truth. */
static float measure_planes(smrf_by_particle_t losses, const smrf_pcbp_t *pcbp,
                            const smrf_map_f32_t *truth, int segment)
{
    const smrf_cells_t cells = smrf_cell_list(&pcbp->evidence.segment_cells, segment);
    int known = 0;
    for (int i = 0; i < cells.count; i++) {
        const smrf_cell_t cell = cells.items[i];
        const float due = SMRF_ROW(*truth, cell.y)[cell.x];
        known += due > 0;
        for (int k = 0; k < SMRF_PARTICLES && due > 0; k++) {
            const smrf_plane_t plane = smrf_particle_get(&pcbp->energy.particles[segment], k);
            const float error =
                (smrf_plane_at(&plane, smrf_cell_centre(cell.x), smrf_cell_centre(cell.y)) - due) /
                WRONG_PX;
            losses[k] += pcbp->evidence.per_cell * smrf_minf(error * error, 1);
        }
    }
    return (float)known / (float)cells.count;
}

static const uint8_t *true_boundaries(smrf_frame_t frame, const smrf_map_f32_t *truth)
{
    if (!smrf_matches_create(&frame.matches, &frame.context->scratch, truth->width, truth->height))
        return NULL;
    for (int y = 0; y < truth->height; y++)
        for (int x = 0; x < truth->width; x++) {
            const float due = SMRF_ROW(*truth, y)[x];
            SMRF_ROW(frame.matches.guess_q4, y)[x] = (uint16_t)(SMRF_Q4 * due + 0.5f);
            SMRF_ROW(frame.matches.weight, y)[x] = due > 0 ? TRUE_WEIGHT : 0;
        }
    return smrf_fit_planes(&frame) == SMRF_OK && smrf_label_boundaries(&frame) == SMRF_OK
               ? frame.boundaries
               : NULL;
}

bool smrf_losses_measure(smrf_losses_t *losses, smrf_arena_t *arena, const smrf_pcbp_t *pcbp,
                         const smrf_map_f32_t *truth)
{
    const smrf_segments_t *segments = &pcbp->frame->segments;
    *losses = (smrf_losses_t){SMRF_ZERO(arena, smrf_by_particle_t, segments->count),
                              SMRF_NEW(arena, smrf_by_label_t, segments->edge_count)};
    float *known = SMRF_NEW(&pcbp->frame->context->scratch, float, segments->count);
    const uint8_t *labels = true_boundaries(*pcbp->frame, truth);
    if (arena->failed || !known || !labels)
        return false;
    for (int i = 0; i < segments->count; i++)
        known[i] = measure_planes(losses->planes[i], pcbp, truth, i);
    for (int e = 0; e < segments->edge_count; e++) {
        const float wrong =
            WRONG_LABEL * pcbp->energy.borders[e].length *
            smrf_minf(known[segments->edges[e].first], known[segments->edges[e].second]);
        for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
            losses->boundaries[e][label] = label == labels[e] ? 0 : wrong;
    }
    return true;
}
