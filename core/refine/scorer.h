/* Two small nets that say whether a patch belongs to a hint's class: one for the patches around a
 * click (spread.c), and one for those in a box (object.c). Each draws its features into the range
 * from -4 to 4, as x / (1 + |x| / 4), and has two hidden layers of rectified units. `make
 * hint-nets` fits them to simulated hints, and writes scorer_weights.c. */
#ifndef SMRF_REFINE_SCORER_H
#define SMRF_REFINE_SCORER_H

#include "core/simd/dispatch.h"

#define SMRF_SCORER_INPUTS 48 /* a net that has fewer features gets zeros for the rest */
#define SMRF_SCORER_UNITS 32

/* The last row of each matrix holds its biases. */
typedef struct {
    float first[SMRF_SCORER_INPUTS + 1][SMRF_SCORER_UNITS];
    float second[SMRF_SCORER_UNITS + 1][SMRF_SCORER_UNITS];
    float output[SMRF_SCORER_UNITS + 1];
} smrf_scorer_net_t;

extern const smrf_scorer_net_t smrf_click_net, smrf_object_net;

typedef struct {
    float (*run)(const smrf_scorer_net_t *net, const float features[SMRF_SCORER_INPUTS]);
} smrf_scorer_kernels_t;

SMRF_DECLARE_KERNELS(smrf_scorer_kernels_t, smrf_scorer_kernels);

/* What a net is asked: should these pixels of this patch take the class? */
typedef struct {
    int patch, label; /* the pixels are those that have the label now */
    float features[SMRF_SCORER_INPUTS];
} smrf_scorer_input_t;

typedef struct {
    const smrf_scorer_kernels_t *kernels;
    const smrf_scorer_net_t *click, *object;
    /* For fitting the nets: optional, and called with every input. */
    void (*record)(void *data, const smrf_scorer_input_t *input);
    void *data;
} smrf_scorer_t;

static inline smrf_scorer_t smrf_scorer_default(smrf_isa_t isa)
{
    return (smrf_scorer_t){smrf_scorer_kernels(isa), &smrf_click_net, &smrf_object_net, NULL, NULL};
}

/* The log odds that the answer is yes. */
static inline float smrf_score(const smrf_scorer_t *scorer, const smrf_scorer_net_t *net,
                               const smrf_scorer_input_t *input)
{
    if (scorer->record)
        scorer->record(scorer->data, input);
    return scorer->kernels->run(net, input->features);
}

#endif
