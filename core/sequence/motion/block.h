/* Finding a block of one image in another, by Lucas and Kanade's method in its inverse
 * compositional form. A block's mean is left out, so a change of exposure does little harm. */
#ifndef SMRF_SEQUENCE_MOTION_BLOCK_H
#define SMRF_SEQUENCE_MOTION_BLOCK_H

#include "core/sequence/motion/flow_kernel.h"

#define SMRF_NO_MATCH 1e9f /* the cost of a place that leaves the image */

typedef struct {
    const smrf_flow_kernels_t *kernels;
    int x, y;         /* of its first pixel */
    float variance;   /* of its grey levels */
    float xx, xy, yy; /* the covariance of their gradient */
    smrf_block_template_t pixels;
} smrf_tracked_block_t;

typedef struct {
    float dx, dy; /* from the block to its place in the other image */
    float cost;   /* the variance of their difference */
} smrf_block_match_t;

/* Blocks start at pixel 1, and then every step. This many fit along a side. */
static inline int smrf_blocks_along(int side, int step)
{
    return (side - SMRF_BLOCK - 2) / step + 1;
}

void smrf_block_load(smrf_tracked_block_t *block, smrf_isa_t isa, const smrf_map_u8_t *image, int x,
                     int y);

/* Replaces best if the block fits better at this displacement. */
void smrf_block_try(smrf_block_match_t *best, const smrf_tracked_block_t *block,
                    const smrf_map_u8_t *other, float dx, float dy);

/* Tries whole displacements around best, as far as a fast turn takes a pyramid's last level. */
void smrf_block_search(smrf_block_match_t *best, const smrf_tracked_block_t *block,
                       const smrf_map_u8_t *other);

/* Moves the match downhill, and sets its cost. */
void smrf_block_refine(smrf_block_match_t *match, const smrf_tracked_block_t *block,
                       const smrf_map_u8_t *other);

#endif
