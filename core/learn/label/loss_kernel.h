/* The label net's loss. */
#ifndef SMRF_LEARN_LABEL_LOSS_KERNEL_H
#define SMRF_LEARN_LABEL_LOSS_KERNEL_H

#include "core/nn/nn.h"
#include "core/simd/dispatch.h"

/* A pixel's loss is its cross-entropy with the teacher's probabilities, cut down to the classes
 * that its label allows. With no teacher the net's own stand in, which gives minus the log of its
 * summed probability of those classes. */
typedef struct {
    int class_count;
    float class_weights[SMRF_MAX_CLASSES];
    float border_weight; /* of a pixel beside one whose likeliest class is another */
    float barriers[256][SMRF_MAX_CLASSES]; /* 0 for a class that the value allows, else very low */
} smrf_label_loss_t;

typedef struct {
    /* The gradient of the loss by the net's logits, at the pixels that have a likeliest class.
     * teacher may have no bytes. */
    void (*differentiate_loss)(const smrf_nn_tensor_t *gradients, const smrf_nn_tensor_t *logits,
                               const smrf_label_loss_t *loss, smrf_map_u8_t values,
                               smrf_map_u8_t likeliest, const smrf_nn_tensor_t *teacher);
} smrf_label_loss_kernels_t;

SMRF_DECLARE_KERNELS(smrf_label_loss_kernels_t, smrf_label_loss_kernels);

#endif
