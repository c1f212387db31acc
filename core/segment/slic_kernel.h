#ifndef SMRF_SEGMENT_SLIC_KERNEL_H
#define SMRF_SEGMENT_SLIC_KERNEL_H

#include "core/simd/dispatch.h"

typedef struct {
    int16_t x, y; /* in cells */
    int16_t luv[3];
    int16_t disparity_q2; /* 0 where too few of its cells are matched */
} smrf_seed_t;

typedef struct {
    const smrf_map_u8_t *luv;
    const smrf_map_u16_t *disparity_q4;
    smrf_map_u16_t nearest, distance; /* both with a vector's room past each row's end */
    int row_step;                     /* 1 or 2: a round works on the multiples of this */
    int reach;                        /* a seed claims cells this far away along each axis */
    int position_weight_q8;           /* of a squared distance in cells */
} smrf_slic_t;

/* Sums over a seed's cells, several to a word. From the lowest bit up: a colour channel, a
 * coordinate or the disparity, and a count. A seed has under 2^14 of the cells that are summed. */
typedef struct {
    uint64_t l_x_cells, u_y_matched, v_disparity;
} smrf_seed_sums_t;

enum {
    SMRF_SUM_PLACE = 22, /* the bits at which the second and third start */
    SMRF_SUM_COUNT = 48,
};

/* Gives the seed the cells in rows first to end - 1 that are nearer to it than to any so far. */
typedef void smrf_claim_fn(const smrf_slic_t *slic, const smrf_seed_t *seed, int index, int first,
                           int end);

typedef struct {
    smrf_claim_fn *claim;
    /* Adds every second cell of row y to its seed's sums: a checkerboard places the seeds as well
     * as all cells do. */
    void (*sum)(smrf_seed_sums_t *sums, const smrf_slic_t *slic, int y);
    /* Writes row y of nearest, with each stray cell given to the segment round it. */
    void (*tidy)(uint16_t *tidied, const smrf_map_u16_t *nearest, int y);
} smrf_slic_kernels_t;

SMRF_DECLARE_KERNELS(smrf_slic_kernels_t, smrf_slic_kernels);

#endif
