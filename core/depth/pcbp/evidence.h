/* What a frame says about planes and boundaries, before any plane is chosen. */
#ifndef SMRF_DEPTH_PCBP_EVIDENCE_H
#define SMRF_DEPTH_PCBP_EVIDENCE_H

#include "core/depth/match/photo.h"
#include "core/depth/pcbp/energy.h"

#define SMRF_MATCH_CAP 3.0f /* K, in pixels */

typedef struct {
    float disparity, weight; /* a fair match weighs about 1 */
} smrf_reading_t;

typedef struct {
    smrf_cell_lists_t segment_cells, band_cells;
    smrf_matches_t matches; /* borrowed */
    smrf_photo_t photo;
    float per_cell; /* 1 / the cells of a typical segment, so that weights suit any segment size */
} smrf_evidence_t;

static inline smrf_reading_t smrf_reading_at(const smrf_evidence_t *evidence, smrf_cell_t cell)
{
    return (smrf_reading_t){(float)SMRF_ROW(evidence->matches.guess_q4, cell.y)[cell.x] *
                                (1.0f / SMRF_Q4),
                            (float)SMRF_ROW(evidence->matches.weight, cell.y)[cell.x] * 0.01f};
}

/* Both return false when memory runs out. */
bool smrf_evidence_init(smrf_evidence_t *evidence, smrf_arena_t *arena, const smrf_frame_t *frame);
bool smrf_describe_borders(smrf_border_t *borders, smrf_arena_t *arena, const smrf_frame_t *frame,
                           const smrf_evidence_t *evidence);

/* Fills in the energy's data terms for its present particles. */
void smrf_evidence_score(smrf_pcbp_energy_t *energy, smrf_pool_t *pool,
                         const smrf_evidence_t *evidence);

#endif
