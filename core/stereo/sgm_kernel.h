#ifndef SMRF_STEREO_SGM_KERNEL_H
#define SMRF_STEREO_SGM_KERNEL_H

#include "core/simd/dispatch.h"
#include "core/stereo/sgm.h"

/* A strip of cell rows on its way through the matcher. A band is `lanes` rows of it. */
typedef struct {
    const smrf_sgm_input_t *input;
    smrf_winners_t *winners;
    int first_row, rows;      /* what the paths cover */
    int first_kept, end_kept; /* the rows whose winners are written */
    int columns;              /* the cell grid's width, rounded up to whole vectors */
    ptrdiff_t pitch;          /* the bytes of one vector for each disparity, with padding */
    uint8_t *volume;          /* the sums along rows: bands by columns by pitch; a lane is a row */
} smrf_strip_t;

typedef struct {
    int lanes;
    size_t (*scratch_bytes)(const smrf_strip_t *strip);
    /* Fills one band of the volume. */
    void (*sum_along_rows)(const smrf_strip_t *strip, int band, uint8_t *scratch);
    /* Writes the winners of `lanes` columns, once every band is filled. */
    void (*sum_along_columns)(const smrf_strip_t *strip, int first_column, uint8_t *scratch);
} smrf_sgm_kernels_t;

SMRF_DECLARE_KERNELS(smrf_sgm_kernels_t, smrf_sgm_kernels);

#endif
