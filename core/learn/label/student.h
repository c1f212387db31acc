/* The net of core/label/net/net.h while it is trained. Steps are taken in floating point, but
 * every pass runs on the rounded weights, so the net learns to live with its rounding. */
#ifndef SMRF_LEARN_LABEL_STUDENT_H
#define SMRF_LEARN_LABEL_STUDENT_H

#include "core/learn/label/augment.h"

typedef struct {
    smrf_net_shape_t shape;
    int class_count, parameter_count;
    float class_weights[SMRF_MAX_CLASSES]; /* of a pixel, in the loss */
    float *parameters; /* each layer's weights as [fan_in][outputs], then every unit's bias */

    smrf_net_t *rounded;
    float units[SMRF_NET_LAYERS]; /* the weight that a rounded 1 stands for */
    /* For passing gradients back: the rounded weights as [tap][outputs / 4][inputs][4], and their
     * sums over the outputs as [tap][inputs]. Taps are in the order of smrf_turned_tap. */
    int8_t *turned[SMRF_NET_LAYERS];
    int *turned_sums[SMRF_NET_LAYERS];
} smrf_student_t;

/* Under a stride of 2, the taps that reach the same pixels are neighbours in this order. */
static inline int smrf_turned_tap(const smrf_layer_t *layer, int index)
{
    static const int order[] = {4, 3, 5, 1, 7, 0, 2, 6, 8};
    return layer->taps == 1 ? 0 : order[index];
}

/* Gives random weights and equal class weights. False when the arena's memory runs out. */
bool smrf_student_init(smrf_student_t *student, smrf_arena_t *arena, smrf_isa_t isa,
                       int class_count, smrf_random_t *random);

/* Brings the rounded forms of a layer up to date with its parameters. */
void smrf_student_round(smrf_student_t *student, smrf_isa_t isa, int layer);

/* Takes every layer but the last from a trained net, and clears the last. */
void smrf_student_import(smrf_student_t *student, smrf_isa_t isa, const smrf_net_t *net);

/* Copies the rounded net, adding offsets to its class scores and then multiplying them by gain. */
void smrf_student_export(smrf_net_t *to, const smrf_student_t *student, const float *offsets,
                         float gain);

/* Gives an unbiased estimate of the gradient of a crop's cross-entropy by each parameter. Memory
 * comes from the context's scratch arena; false when that runs out. */
bool smrf_student_gradient(float *gradient, smrf_context_t *context, smrf_random_t *random,
                           const smrf_student_t *student, const smrf_crop_t *crop);

#endif
