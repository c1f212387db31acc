/* The choice net in floats, forwards and backwards. */
#ifndef SMRF_LEARN_PCBP_DESCENT_KERNEL_H
#define SMRF_LEARN_PCBP_DESCENT_KERNEL_H

#include "core/learn/pcbp/examples.h"

#define SMRF_SHARE_ROWS 128

/* In the order of smrf_pcbp_weights_t.choice. */
typedef union {
    struct {
        float first[SMRF_CHOICE_FEATURES][SMRF_CHOICE_FIRST], first_bias[SMRF_CHOICE_FIRST];
        float second[SMRF_CHOICE_FIRST][SMRF_CHOICE_SECOND], second_bias[SMRF_CHOICE_SECOND];
        float last[SMRF_CHOICE_SECOND][SMRF_CHOICE_OUTPUTS], last_bias[SMRF_CHOICE_OUTPUTS];
    };
    _Alignas(SMRF_ALIGN) float all[SMRF_CHOICE_PARAMETERS];
} smrf_parameters_t;

typedef struct {
    smrf_parameters_t net, momentum, variance;
    float second_turned[SMRF_CHOICE_SECOND][SMRF_CHOICE_FIRST]; /* as of the last step */
    smrf_isa_t isa;
} smrf_descent_t;

/* One task's part of a step. */
typedef struct {
    smrf_parameters_t gradient;
    float features[SMRF_SHARE_ROWS][SMRF_CHOICE_FEATURES];
    /* Each layer's values, and the loss's gradient by them. */
    float first[SMRF_SHARE_ROWS][SMRF_CHOICE_FIRST], by_first[SMRF_SHARE_ROWS][SMRF_CHOICE_FIRST];
    float second[SMRF_SHARE_ROWS][SMRF_CHOICE_SECOND],
        by_second[SMRF_SHARE_ROWS][SMRF_CHOICE_SECOND];
} smrf_share_t;

typedef struct {
    void (*find_gradient)(smrf_share_t *share, const smrf_descent_t *descent,
                          const smrf_choice_example_t *const examples[SMRF_SHARE_ROWS]);
    /* Goes down the sum of the shares' gradients, which it spoils. */
    void (*take_step)(smrf_descent_t *descent, smrf_share_t *shares, int count, float rate);
} smrf_descent_kernels_t;

SMRF_DECLARE_KERNELS(smrf_descent_kernels_t, smrf_descent_kernels);

#endif
