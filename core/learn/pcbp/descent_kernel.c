/* AdamW (Loshchilov and Hutter 2019) on two losses: the cross-entropy of whether the corrected
 * candidate is right, and a Cauchy loss on the correction, which seeks the commonest shortfall and
 * not the mean. The loops are left to the vectoriser, which never reorders a sum. */
#include "core/learn/pcbp/descent_kernel.h"

#include "core/base/exp_log.h"
#include "core/learn/pcbp/learn_kernel.h"
#include "core/simd/vec.h"

#include <math.h>

#define RIGHT_PX 2.0f /* being right fades from 1 to 0 across RAMP_PX round this error */
#define RAMP_PX 2.5f
#define CORRECTABLE_PX 5.0f
#define CAUCHY_PX 0.7f
#define CORRECTION_WEIGHT 0.35f
#define DECAY 0.03f
#define MOMENTUM 0.9f
#define VARIANCE_MEMORY 0.995f
#define CEILING ((float)SMRF_NN_TOP / SMRF_NN_ONE)
#define LARGEST 1.3f /* a layer's weights share one scale in eight bits, so none may stand out */

enum {
    ROWS = SMRF_SHARE_ROWS,
    FEATURES = SMRF_CHOICE_FEATURES,
    FIRST = SMRF_CHOICE_FIRST,
    SECOND = SMRF_CHOICE_SECOND,
};

VEC_INLINE void activate(float *restrict values, const float *restrict biases, ptrdiff_t width)
{
    for (ptrdiff_t i = 0; i < ROWS; i++)
        for (ptrdiff_t k = 0; k < width; k += VEC_32S) {
            const vec_f32_t value = vec_load_f32(values + i * width + k) + vec_load_f32(biases + k);
            vec_store_f32(values + i * width + k,
                          vec_min_f32(vec_max_f32(value, (vec_f32_t){0}), vec_splat_f32(CEILING)));
        }
}

/* Nothing flows back through a value that was clipped. */
VEC_INLINE void pass_back(float *by_values, float *by_biases, const float *values, ptrdiff_t width)
{
    for (ptrdiff_t k = 0; k < width; k += VEC_32S) {
        vec_f32_t sum = {0};
        for (ptrdiff_t at = k; at < ROWS * width; at += width) {
            const vec_f32_t value = vec_load_f32(values + at);
            const vec_f32_t passed = vec_select_f32((value > 0) & (value < CEILING),
                                                    vec_load_f32(by_values + at), (vec_f32_t){0});
            vec_store_f32(by_values + at, passed);
            sum += passed;
        }
        vec_store_f32(by_biases + k, sum);
    }
}

/* Takes one example's losses back through the last layer. */
VEC_INLINE void start_back(smrf_share_t *restrict share, const smrf_parameters_t *restrict net,
                           int i, float shortfall)
{
    smrf_verdict_t verdict = {net->last_bias[0], net->last_bias[1]};
    for (int k = 0; k < SECOND; k++) {
        verdict.log_odds += share->second[i][k] * net->last[k][0];
        verdict.correction += share->second[i][k] * net->last[k][1];
    }
    const float miss = verdict.correction - shortfall;
    const float right = smrf_clampf(0.5f + (RIGHT_PX - fabsf(miss)) / RAMP_PX, 0, 1);
    const float by_odds = 1 / (1 + smrf_exp(-smrf_clampf(verdict.log_odds, -15, 15))) - right;
    /* A candidate beyond correction is best left as it is. */
    const float by_correction =
        CORRECTION_WEIGHT * (fabsf(shortfall) < CORRECTABLE_PX
                                 ? miss / (miss * miss + CAUCHY_PX * CAUCHY_PX)
                                 : 0.01f * verdict.correction);
    for (int k = 0; k < SECOND; k++) {
        share->gradient.last[k][0] += by_odds * share->second[i][k];
        share->gradient.last[k][1] += by_correction * share->second[i][k];
        share->by_second[i][k] = by_odds * net->last[k][0] + by_correction * net->last[k][1];
    }
    share->gradient.last_bias[0] += by_odds;
    share->gradient.last_bias[1] += by_correction;
}

static void find_gradient(smrf_share_t *share, const smrf_descent_t *descent,
                          const smrf_choice_example_t *const examples[ROWS])
{
    void (*multiply)(const smrf_product_t *) = smrf_learn_kernels(descent->isa)->multiply;
    const smrf_parameters_t *net = &descent->net;
    smrf_parameters_t *gradient = &share->gradient;
    for (int i = 0; i < ROWS; i++)
        for (size_t at = 0; at < sizeof **examples; at += SMRF_ALIGN)
            __builtin_prefetch((const char *)examples[i] + at);
    for (int i = 0; i < ROWS; i++) {
        const uint8_t *restrict bytes = examples[i]->features;
        float *restrict values = share->features[i];
        for (int k = 0; k < FEATURES; k++)
            values[k] = (float)(bytes[k] - SMRF_NN_ZERO) * (1.0f / SMRF_CHOICE_FEATURE_ONE);
    }
    float *features = (float *)share->features, *first = (float *)share->first;
    float *second = (float *)share->second;
    float *by_first = (float *)share->by_first, *by_second = (float *)share->by_second;
    multiply(&(smrf_product_t){first, features, (const float *)net->first, FEATURES, 1, ROWS,
                               FEATURES, FIRST});
    activate(first, net->first_bias, FIRST);
    multiply(&(smrf_product_t){second, first, (const float *)net->second, FIRST, 1, ROWS, FIRST,
                               SECOND});
    activate(second, net->second_bias, SECOND);

    memset(gradient->last, 0, sizeof gradient->last);
    memset(gradient->last_bias, 0, sizeof gradient->last_bias);
    for (int i = 0; i < ROWS; i++)
        start_back(share, net, i, examples[i]->shortfall);
    pass_back(by_second, gradient->second_bias, second, SECOND);
    multiply(&(smrf_product_t){(float *)gradient->second, first, by_second, 1, FIRST, FIRST, ROWS,
                               SECOND});
    multiply(&(smrf_product_t){by_first, by_second, (const float *)descent->second_turned, SECOND,
                               1, ROWS, SECOND, FIRST});
    pass_back(by_first, gradient->first_bias, first, FIRST);
    multiply(&(smrf_product_t){(float *)gradient->first, features, by_first, 1, FEATURES, FEATURES,
                               ROWS, FIRST});
}

static void take_step(smrf_descent_t *restrict descent, smrf_share_t *restrict shares, int count,
                      float rate)
{
    for (int other = 1; other < count; other++)
        for (int i = 0; i < SMRF_CHOICE_PARAMETERS; i++)
            shares->gradient.all[i] += shares[other].gradient.all[i];
    const float decay = DECAY;
    for (int i = 0; i < SMRF_CHOICE_PARAMETERS; i++) {
        /* The offset keeps a dead unit's averages from decaying into slow subnormal numbers. */
        const float gradient = shares->gradient.all[i] + 1e-12f;
        float *momentum = &descent->momentum.all[i], *variance = &descent->variance.all[i];
        *momentum += (1 - MOMENTUM) * (gradient - *momentum);
        *variance += (1 - VARIANCE_MEMORY) * (gradient * gradient - *variance);
        const float step = *momentum / (sqrtf(*variance) + 1e-6f) + decay * descent->net.all[i];
        descent->net.all[i] = smrf_clampf(descent->net.all[i] - rate * step, -LARGEST, LARGEST);
    }
    for (int i = 0; i < FIRST; i++)
        for (int k = 0; k < SECOND; k++)
            descent->second_turned[k][i] = descent->net.second[i][k];
}

const smrf_descent_kernels_t SMRF_TIER(smrf_descent_kernels) = {find_gradient, take_step};
