/* How well a plane maps cells of the left image onto the right one. */
#ifndef SMRF_DEPTH_MATCH_PHOTO_H
#define SMRF_DEPTH_MATCH_PHOTO_H

#include "core/depth/plane/samples.h"

/* Descriptors of columns of two pixels, a row of cells after another. */
typedef struct {
    smrf_isa_t isa;
    ptrdiff_t columns; /* in a row of left */
    uint64_t *left;
    uint64_t *right; /* twice as many: one for every half pixel */
    /* By cell of the right image: the nearest surface known to be seen there, or 0. */
    smrf_map_u16_t nearest_q4;
} smrf_photo_t;

/* Describes frame->grey, with nothing known to be seen. False when memory runs out. */
bool smrf_photo_init(smrf_photo_t *photo, smrf_arena_t *arena, const smrf_frame_t *frame);

/* Notes the surfaces that these matches show, so that what lies behind them counts as hidden. */
void smrf_photo_see(smrf_photo_t *photo, const smrf_matches_t *matches);

/* Where cell x lands in a row of right, at a disparity in half pixels. Below 0 is outside. */
static inline ptrdiff_t smrf_photo_place(ptrdiff_t x, int halves)
{
    return x * 2 * SMRF_CELL - halves;
}

/* How many of a cell's 128 bits differ from those at a place; about half, if they are unrelated.
 * Only a kernel has an instruction for this. */
static inline int smrf_photo_bits(const smrf_photo_t *photo, ptrdiff_t x, ptrdiff_t y,
                                  ptrdiff_t place)
{
    const uint64_t *left = photo->left + y * photo->columns + SMRF_CELL * x;
    const uint64_t *right = photo->right + 2 * y * photo->columns + place;
    return __builtin_popcountll(left[0] ^ right[0]) + __builtin_popcountll(left[1] ^ right[2]);
}

/* For each plane, the sum over the cells of a cost from 0 to 1. */
void smrf_photo_costs(smrf_by_particle_t costs, const smrf_photo_t *photo,
                      const smrf_particles_t *planes, smrf_cells_t cells);

#endif
