/* The perceptron that judges a candidate disparity from its features. It runs in eight bits, on
 * the label net's kernels. */
#ifndef SMRF_DEPTH_PCBP_CHOICE_NET_H
#define SMRF_DEPTH_PCBP_CHOICE_NET_H

#include "core/base/arena.h"
#include "core/depth/pcbp/choice/filter_kernel.h"
#include "core/depth/pcbp/weights.h"

enum {
    SMRF_CHOICE_LAYERS = 3,
    SMRF_CHOICE_FEATURE_ONE = 63, /* a feature runs from -1 to 1, as a byte about SMRF_NN_ZERO */
    SMRF_CHOICE_BATCH = 96,       /* the most candidates that are judged at a time */
};

typedef uint8_t smrf_features_t[SMRF_CHOICE_FEATURES];

typedef struct {
    smrf_filter_t filter; /* points at the rest */
    _Alignas(SMRF_ALIGN) int8_t weights[SMRF_CHOICE_FEATURES * SMRF_CHOICE_FIRST];
    int places[SMRF_CHOICE_FEATURES / 4];
    float biases[SMRF_CHOICE_FIRST];
} smrf_choice_layer_t;

typedef struct {
    smrf_choice_layer_t layers[SMRF_CHOICE_LAYERS];
} smrf_choice_net_t;

typedef struct {
    float log_odds;   /* that the candidate is right, once corrected */
    float correction; /* in pixels */
} smrf_verdict_t;

/* The net must not move afterwards. */
void smrf_choice_net_init(smrf_choice_net_t *net, const float parameters[SMRF_CHOICE_PARAMETERS]);

/* count is at most SMRF_CHOICE_BATCH. */
void smrf_choice_net_judge(smrf_verdict_t *verdicts, const smrf_choice_net_t *net,
                           smrf_features_t *features, int count, smrf_isa_t isa);

#endif
