/* The previous frame's beliefs as a prior on this frame's labels. Each function takes its memory
 * from the frame's arenas, and gives false when that runs out. */
#ifndef SMRF_SEQUENCE_PRIOR_H
#define SMRF_SEQUENCE_PRIOR_H

#include "core/frame/frame.h"
#include "core/nn/nn.h"

/* Blends the prior into a dense net's logits, so that it also moves the borders between classes. */
bool smrf_prior_blend_logits(const smrf_frame_t *frame, const smrf_nn_tensor_t *logits,
                             int class_count);

/* For the other variants: blends it into node_energy. */
bool smrf_prior_blend_energies(const smrf_frame_t *frame);

/* Takes out of the MRF's beliefs what the penalty on changing a label has added to them. Each row
 * keeps its label. */
void smrf_prior_temper(float *beliefs, const uint8_t *labels, const smrf_frame_t *frame);

/* After the beliefs: writes the costs that the next frame takes as its prior. */
bool smrf_prior_hand_on(uint8_t *costs, const smrf_frame_t *frame);

#endif
