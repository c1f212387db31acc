/* The weights of the slanted-plane MRF's energy terms, as a model stores them. */
#ifndef SMRF_PCBP_WEIGHTS_H
#define SMRF_PCBP_WEIGHTS_H

/* Room for every term of core/pcbp/energy.h; the rest are 0. */
#define SMRF_PCBP_WEIGHTS 12

/* Finite and not negative. All 0 means that none were learned, and the built-in ones are used. */
typedef struct {
    float of[SMRF_PCBP_WEIGHTS];
} smrf_pcbp_weights_t;

#endif
