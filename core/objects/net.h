/* The object net. It is shown a window of the frame and a seed point in it, and answers with the
 * mask of the object at that point, as in Sofiiuk et al., "AdaptIS" (ICCV 2019), and with how good
 * that mask is, as in Huang et al., "Mask Scoring R-CNN" (CVPR 2019).
 *
 * It reads the label model's beliefs and none of its layers, and is told no class, so one net
 * serves every model. Any graph of core/nn will do that has the window as its first layer and the
 * scores and the mask as its last two.
 */
#ifndef SMRF_OBJECTS_NET_H
#define SMRF_OBJECTS_NET_H

#include "core/model/model.h"
#include "core/model/stream.h"

/* Channels of the last layer, by pixel of the window. The second is only learned. */
enum {
    SMRF_MASK_OWN,
    SMRF_MASK_ANY_OBJECT,
};

/* Channels of the layer before it, which are averaged over its pixels. All four are logits. */
enum {
    SMRF_SCORE_IS_OBJECT,
    SMRF_SCORE_OVERLAP, /* the mask's IoU with the whole object; 0 for none */
    SMRF_SCORES,
};

static inline int smrf_mask_layer(const smrf_nn_t *net)
{
    return net->count - 1;
}

static inline int smrf_score_layer(const smrf_nn_t *net)
{
    return net->count - 2;
}

/* From 0 to 1. */
float smrf_object_score(const smrf_nn_tensor_t *scores, int channel);

/* Owned by the caller; NULL when memory runs out. */
smrf_nn_t *smrf_object_net_untrained(void);

/* As smrf_stream_net, and refuses a net of another shape. */
void smrf_object_net_stream(smrf_stream_t *stream, smrf_nn_t **net);

/* The model's own, else the built-in one, and NULL where it separates by depth alone. False when
 * memory runs out. */
bool smrf_object_net_of(const smrf_nn_t **net, const smrf_model_t *model);

#endif
