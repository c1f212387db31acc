/* From the dense net's logits to what the MRF needs. Each function takes its memory from the
 * frame's arenas, and gives false when that runs out. */
#ifndef SMRF_LABEL_NET_LOGITS_H
#define SMRF_LABEL_NET_LOGITS_H

#include "core/label/net/net.h"

/* The best of the net's classes at each cell, with the logits interpolated there. */
bool smrf_logits_classify(smrf_map_u8_t *classes, const smrf_frame_t *frame,
                          const smrf_nn_tensor_t *logits, int class_count);

/* Fills node_energy: minus the log probability of each of the model's classes under a segment's
 * mean logits, times the net's gain. */
bool smrf_logits_energies(const smrf_frame_t *frame, const smrf_nn_tensor_t *logits,
                          const smrf_model_t *model);

#endif
