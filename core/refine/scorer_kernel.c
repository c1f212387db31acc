#include "core/refine/scorer.h"
#include "core/simd/vec.h"

#define VECTORS (SMRF_SCORER_UNITS / VEC_32S)

/* A lane for each unit. Even and odd inputs are summed apart, so that two chains of additions run
 * side by side; count is even. */
VEC_INLINE void run_layer(float *units, const float (*weights)[SMRF_SCORER_UNITS],
                          const float *inputs, int count)
{
    vec_f32_t even[VECTORS], odd[VECTORS] = {0};
    for (ptrdiff_t v = 0; v < VECTORS; v++)
        even[v] = vec_load_f32(weights[count] + v * VEC_32S);
    for (int i = 0; i < count; i += 2)
        for (ptrdiff_t v = 0; v < VECTORS; v++) {
            even[v] += inputs[i] * vec_load_f32(weights[i] + v * VEC_32S);
            odd[v] += inputs[i + 1] * vec_load_f32(weights[i + 1] + v * VEC_32S);
        }
    for (ptrdiff_t v = 0; v < VECTORS; v++)
        vec_store_f32(units + v * VEC_32S, vec_max_f32(even[v] + odd[v], vec_splat_f32(0)));
}

static float run(const smrf_scorer_net_t *net, const float features[SMRF_SCORER_INPUTS])
{
    float inputs[SMRF_SCORER_INPUTS], first[SMRF_SCORER_UNITS], second[SMRF_SCORER_UNITS];
    for (int i = 0; i < SMRF_SCORER_INPUTS; i += VEC_32S) {
        const vec_f32_t x = vec_load_f32(features + i);
        vec_store_f32(inputs + i, x / (1 + vec_abs_f32(x) / 4));
    }
    run_layer(first, net->first, inputs, SMRF_SCORER_INPUTS);
    run_layer(second, net->second, first, SMRF_SCORER_UNITS);
    float sum = net->output[SMRF_SCORER_UNITS];
    for (int i = 0; i < SMRF_SCORER_UNITS; i++)
        sum += net->output[i] * second[i];
    return sum;
}

const smrf_scorer_kernels_t SMRF_TIER(smrf_scorer_kernels) = {run};
