/* Two small nets that say whether a patch belongs to a hint's class: one for the patches around a
 * click (spread.c), and one for those in a box (object.c). To core/nn, a batch of patches is a row
 * of pixels. `make hint-nets` fits the nets, and config/models/hints.md describes them. */
#ifndef SMRF_REFINE_SCORER_H
#define SMRF_REFINE_SCORER_H

#include "core/model/model.h"
#include "core/model/stream.h"

#define SMRF_SCORER_INPUTS 48 /* a net that has fewer features gets zeros for the rest */
#define SMRF_SCORER_BATCH 8   /* the widest tile of core/nn's kernels */

enum {
    SMRF_CLICK_NET,
    SMRF_OBJECT_NET,
};

/* Each has one input, its first layer. Channel 0 of its last layer is the log odds of a yes. */
typedef struct {
    smrf_nn_t *of[SMRF_HINT_NETS];
} smrf_hint_nets_t;

/* The layout of hints.nets, and of a model's own. Ownership is as for smrf_stream_net. */
void smrf_stream_hint_nets(smrf_stream_t *stream, smrf_nn_t *nets[SMRF_HINT_NETS]);

/* Copies the model's own nets, or else the built-in ones. model may be NULL. False when memory runs
 * out; destroy the copies even then. */
bool smrf_hint_nets_copy(smrf_hint_nets_t *nets, const smrf_model_t *model);
void smrf_hint_nets_destroy(smrf_hint_nets_t *nets);

/* What a net is asked: should these pixels of this patch take the class? */
typedef struct {
    int patch, label; /* the pixels are those that have the label now */
    float features[SMRF_SCORER_INPUTS];
    float *score; /* where the answer goes */
} smrf_scorer_input_t;

/* One net, and the questions that wait for it. */
typedef struct {
    smrf_context_t *context;
    smrf_nn_pass_t pass;
    smrf_scorer_input_t waiting[SMRF_SCORER_BATCH];
    int waiting_count;
    /* For fitting the nets: optional, and called with every input and the bytes made of it. */
    void (*record)(void *data, const smrf_scorer_input_t *input, const uint8_t *bytes);
    void *data;
} smrf_scorer_t;

/* Memory comes from the context's scratch arena; false when that runs out. */
bool smrf_scorer_init(smrf_scorer_t *scorer, smrf_context_t *context, const smrf_nn_t *net);

/* Returns the question's features, for the caller to fill in next. A feature may have any size, but
 * is kept most finely from -1 to 1. *score is set no later than by smrf_scorer_flush. */
float *smrf_scorer_ask(smrf_scorer_t *scorer, int patch, int label, float *score);
void smrf_scorer_flush(smrf_scorer_t *scorer);

#endif
