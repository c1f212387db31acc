#ifndef SMRF_DEPTH_MATCH_SGM_H
#define SMRF_DEPTH_MATCH_SGM_H

#include "core/base/context.h"

#define SMRF_BOUNDS_CELLS 8 /* the side of a block */
#define SMRF_TILE_CELLS 64  /* the side of a tile, which is the widest vector */

/* All borrowed; the maps are arena maps. */
typedef struct {
    const smrf_map_u8_t *grey;  /* left and right, by pixel */
    const smrf_map_u8_t *guide; /* the left by cell: disparity jumps more easily at its edges */
    int guide_channels;
    int disparities;           /* 0 to disparities - 1 are tried */
    size_t volume_bytes;       /* a pair whose costs take more is matched in strips */
    const atomic_bool *cancel; /* optional */
    int shift;                 /* disparity d stands for an x_left - x_right of d - shift */
    /* Optional bounds: the first and last disparity that each block of cells needs, or a first that
     * is above the last. Each tile is searched over what its blocks need. */
    smrf_map_u16_t first, last;
} smrf_sgm_input_t;

/* By cell. */
typedef struct {
    smrf_map_u16_t disparity_q4; /* never 0 */
    smrf_map_u8_t cost;          /* of the winner, after the paths along its row */
    smrf_map_u8_t margin;        /* how much more the best disparity over 1 px away costs */
} smrf_winners_t;

/* Disparities first to end - 1. */
typedef struct {
    int first, end;
} smrf_disparities_t;

/* What is searched in the tile whose first cell is (x, y). */
smrf_disparities_t smrf_tile_disparities(const smrf_sgm_input_t *input, int x, int y);

/* The scratch arena owns the winners. False when memory runs out, or on cancellation. */
bool smrf_sgm(smrf_winners_t *winners, smrf_context_t *context, const smrf_sgm_input_t *input);

/* The most memory that it takes, for a guide of this size. */
size_t smrf_sgm_bytes(int width, int height, int disparities, size_t volume_bytes);

#endif
