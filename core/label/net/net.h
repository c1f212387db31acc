/* The dense label net, which scores every class at every pixel of a scene.
 *
 * Any graph of core/nn will do that has these inputs first, and whose last layer has a shrink of 2
 * and gives logits for each of its pixel's four scene pixels (Shi et al., CVPR 2016). The coarse
 * inputs have one pixel for each block of the scene.
 */
#ifndef SMRF_LABEL_NET_NET_H
#define SMRF_LABEL_NET_NET_H

#include "core/label/net/scene.h"
#include "core/label/surface/surfaces.h"
#include "core/model/model.h"

#define SMRF_NET_BLOCK 4
#define SMRF_NET_MAX_PIXELS 120000 /* of a scene, roughly; which bounds the time taken */

enum {
    SMRF_NET_IMAGE,    /* see scene.h */
    SMRF_NET_DEPTH,    /* see depth_cues.h */
    SMRF_NET_BACKBONE, /* in a large model alone */
};

typedef struct {
    smrf_scene_t scene;        /* whose sides are whole blocks */
    smrf_nn_tensor_t depth;    /* no bytes where depth is unknown */
    smrf_nn_tensor_t backbone; /* no bytes without one */
} smrf_net_input_t;

/* At the scale that net works at, from an arena. backbone is the net's own, or a teacher's. It and
 * surfaces may each be NULL. */
smrf_status_t smrf_net_input_make(smrf_net_input_t *input, smrf_error_t *error, smrf_arena_t *arena,
                                  const smrf_frame_t *frame, const smrf_surface_t *surfaces,
                                  const smrf_label_net_t *net, const smrf_backbone_t *backbone);

/* A tensor with no border and unset bytes, which are NULL when the arena runs out. */
smrf_nn_tensor_t smrf_net_tensor(smrf_arena_t *arena, int width, int height, int channels);

/* A pixel's logits are padded to this many. */
static inline int smrf_net_logit_step(int class_count)
{
    return smrf_round_up(class_count, SMRF_NN_LANES / 4);
}

/* Where scene pixel (x, y) has its logits in the last layer. */
static inline ptrdiff_t smrf_net_logits_at(const smrf_nn_tensor_t *logits, int x, int y)
{
    return smrf_nn_at(logits, x >> 1, y >> 1) +
           (ptrdiff_t)((y & 1) * 2 + (x & 1)) * (logits->channels >> 2);
}

/* What is wrong with a model's net, of either kind, as static text; or NULL. */
const char *smrf_net_fault(const smrf_model_t *model);

/* Refuses a large model whose backbone is missing, or is not the one that it was trained on. */
smrf_status_t smrf_net_check_backbone(smrf_error_t *error, const smrf_label_net_t *net);

/* Memory comes from scratch; false when that runs out. */
bool smrf_net_run(smrf_nn_pass_t *pass, smrf_context_t *context, const smrf_nn_t *net,
                  const smrf_net_input_t *input);

/* An upper bound on the scratch memory that a model's net takes on a frame of this size. */
size_t smrf_net_bytes(const smrf_model_t *model, int width, int height);

#endif
