/* The losses of the refiner's nets, with their gradients. */
#ifndef SMRF_LEARN_DEPTH_LOSSES_H
#define SMRF_LEARN_DEPTH_LOSSES_H

#include "core/depth/refiner/surface.h"
#include "core/learn/depth/pair.h"

/* Each adds to the gradients of the outputs, and returns the loss. */

/* For one cell, whose net has count candidates. */
float smrf_choice_loss(float *gradients, const float *outputs, const uint16_t *candidates_q4,
                       int count, smrf_cell_target_t target);

/* For a solved fit whose sums do not share memory. The targets are by cell, row after row, and work
 * has room for the sums of three times the blocks. */
float smrf_surface_loss(const smrf_nn_tensor_t *gradients, const smrf_surface_fit_t *fit,
                        const smrf_cell_target_t *targets, smrf_sums_t *work);

#endif
