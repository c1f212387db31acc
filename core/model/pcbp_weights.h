/* What stereo=pcbp learns, as a model stores it. */
#ifndef SMRF_MODEL_PCBP_WEIGHTS_H
#define SMRF_MODEL_PCBP_WEIGHTS_H

#define SMRF_PCBP_WEIGHTS 12 /* one for each term of core/depth/pcbp/energy.h */

typedef struct {
    /* Not negative. All 0 means that none were learned, and the built-in ones are used. */
    float of[SMRF_PCBP_WEIGHTS];
} smrf_pcbp_weights_t;

#endif
