/* Where each pixel of a frame was in the previous one, and whether it could be seen there. */
#ifndef SMRF_SEQUENCE_MOTION_FLOW_H
#define SMRF_SEQUENCE_MOTION_FLOW_H

#include "core/sequence/motion/thumbnail.h"

/* Maps of the thumbnail's first level. */
typedef struct {
    smrf_warped_t back;      /* inverse_depth is what a still point would have had */
    smrf_map_u8_t agreement; /* 255 where look and depth both fit; 0 where the pixel is new */
    smrf_map_u8_t moving;    /* 1 where it moves by itself */
} smrf_flow_t;

/* motion leads from the previous camera to this one. The maps are in the context's kept arena.
 * False when memory runs out. */
bool smrf_flow_run(smrf_flow_t *flow, smrf_context_t *context, const smrf_thumbnail_t *previous,
                   const smrf_thumbnail_t *current, const smrf_rigid_t *motion);

#endif
