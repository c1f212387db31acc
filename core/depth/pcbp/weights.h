/* What stereo=pcbp learns, as a model stores it. */
#ifndef SMRF_DEPTH_PCBP_WEIGHTS_H
#define SMRF_DEPTH_PCBP_WEIGHTS_H

#include <stdint.h>

enum {
    SMRF_PCBP_WEIGHTS = 12, /* one for each term of core/depth/pcbp/energy.h */

    /* The perceptron of core/depth/pcbp/choice: its inputs, and the units of each layer. */
    SMRF_CHOICE_FEATURES = 208,
    SMRF_CHOICE_FIRST = 64,
    SMRF_CHOICE_SECOND = 32,
    SMRF_CHOICE_OUTPUTS = 2,
    SMRF_CHOICE_PARAMETERS = (SMRF_CHOICE_FEATURES + 1) * SMRF_CHOICE_FIRST +
                             (SMRF_CHOICE_FIRST + 1) * SMRF_CHOICE_SECOND +
                             (SMRF_CHOICE_SECOND + 1) * SMRF_CHOICE_OUTPUTS,
};

typedef struct {
    /* Not negative. All 0 means that none were learned, and the built-in ones are used. */
    float of[SMRF_PCBP_WEIGHTS];
    uint32_t chooses; /* 1 where the perceptron was learned, else 0 */
    /* Layer after layer: its weights by input and then unit, and then its biases. */
    float choice[SMRF_CHOICE_PARAMETERS];
} smrf_pcbp_weights_t;

#endif
