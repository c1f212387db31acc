#ifndef SMRF_DEPTH_MATCH_SGM_KERNEL_H
#define SMRF_DEPTH_MATCH_SGM_KERNEL_H

#include "core/depth/match/sgm.h"
#include "core/simd/dispatch.h"

#define SMRF_LINE_EXTRAS 4 /* vectors after a line's disparities; see path.h */

/* A strip of cell rows on its way through the matcher. A band is `lanes` rows of it, and a line
 * is one vector for each disparity. */
typedef struct {
    const smrf_sgm_input_t *input;
    smrf_winners_t *winners;
    int first_row, rows;      /* what the paths cover */
    int first_kept, end_kept; /* the rows whose winners are written */
    int columns;              /* the cell grid's width, rounded up to whole vectors */
    ptrdiff_t pitch;          /* the bytes of a line, with padding */
    /* Bands by columns of lines, whose lanes are rows. The outward sweep turns each square of
     * lanes by lanes cells, so that its lines are rows and their lanes columns. */
    uint8_t *volume;
    uint8_t *crossings;        /* a line for each half of each band: its path at the middle */
    smrf_disparities_t *tiles; /* by rows of tiles, which start at first_row */
    int tile_columns;
} smrf_strip_t;

/* What is searched at a cell; row counts from the strip's first. Only that part of its line is
 * used. A path that starts outside the image favours nothing, and has every disparity. */
static inline smrf_disparities_t smrf_searched_at(const smrf_strip_t *strip, int x, int row)
{
    if (x < 0 || x >= strip->input->guide->width)
        return (smrf_disparities_t){0, strip->input->disparities};
    return strip->tiles[row / SMRF_TILE_CELLS * strip->tile_columns + x / SMRF_TILE_CELLS];
}

/* Half 2 * i is the left one of band i, and the next its right one. */
typedef struct {
    size_t (*scratch_bytes)(const smrf_strip_t *strip);
    /* Runs a path from the image's side to its middle. */
    void (*sweep_inwards)(const smrf_strip_t *strip, int half, uint8_t *scratch);
    /* Carries the other half's path on to the side, and leaves the sums. */
    void (*sweep_outwards)(const smrf_strip_t *strip, int half, uint8_t *scratch);
} smrf_row_kernels_t;

typedef struct {
    int lanes;
    size_t (*scratch_bytes)(const smrf_strip_t *strip);
    /* Writes the winners of `lanes` columns, once every band has its sums. */
    void (*sweep)(const smrf_strip_t *strip, int first_column, uint8_t *scratch);
} smrf_column_kernels_t;

SMRF_DECLARE_KERNELS(smrf_row_kernels_t, smrf_row_kernels);
SMRF_DECLARE_KERNELS(smrf_column_kernels_t, smrf_column_kernels);

#endif
