/* What each choice of a plane or a boundary loses against the truth. */
#ifndef SMRF_LEARN_PCBP_LOSSES_H
#define SMRF_LEARN_PCBP_LOSSES_H

#include "core/depth/pcbp/pcbp.h"

typedef struct {
    smrf_by_particle_t *planes;  /* a segment each */
    smrf_by_label_t *boundaries; /* an edge each */
} smrf_losses_t;

/* For the present particles; truth is by cell. The arena owns the result, and both of the context's
 * serve as scratch. False when memory runs out. */
bool smrf_losses_measure(smrf_losses_t *losses, smrf_arena_t *arena, const smrf_pcbp_t *pcbp,
                         const smrf_map_f32_t *truth);

#endif
