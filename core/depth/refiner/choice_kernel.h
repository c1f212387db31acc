#ifndef SMRF_DEPTH_REFINER_CHOICE_KERNEL_H
#define SMRF_DEPTH_REFINER_CHOICE_KERNEL_H

#include "core/depth/refiner/state.h"
#include "core/simd/dispatch.h"

/* Candidates this close to the winner, in disparity and in score, are blended with it. */
#define SMRF_BLEND_Q4 40
#define SMRF_BLEND_LOGITS 24

/* Each works on one row of cells. cells_kernel.c makes a choice net's input, and choice_kernel.c
 * reads its output. */
typedef struct {
    void (*features)(const smrf_nn_tensor_t *input, const smrf_refiner_t *refiner, int y);
    /* The small net's, into a tensor of one row, where a run of cells with little to decide is
     * listed once. Gives each cell's place in the list, and returns its length. */
    int (*list_features)(const smrf_nn_tensor_t *input, uint16_t *places,
                         const smrf_refiner_t *refiner, int y);
} smrf_cell_kernels_t;

SMRF_DECLARE_KERNELS(smrf_cell_kernels_t, smrf_cell_kernels);

typedef struct {
    /* Writes the choice, and the odds that it is right and that it is sky. places is for a list. */
    void (*choose)(const smrf_refiner_t *refiner, const smrf_nn_tensor_t *output,
                   const uint16_t *places, int y);
    /* The median of the choices around each cell, weighted by confidence and likeness in colour. */
    void (*smooth)(uint16_t *row_q4, const smrf_refiner_t *refiner, int y);
} smrf_choice_kernels_t;

SMRF_DECLARE_KERNELS(smrf_choice_kernels_t, smrf_choice_kernels);

#endif
