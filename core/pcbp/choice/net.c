#include "core/pcbp/choice/net.h"

#include "core/base/numbers.h"

#include <math.h>
#include <string.h>

#define MOST_WEIGHT 63
#define GROUP 4

static const int sizes[SMRF_CHOICE_LAYERS + 1] = {SMRF_CHOICE_FEATURES, SMRF_CHOICE_FIRST,
                                                  SMRF_CHOICE_SECOND, SMRF_CHOICE_OUTPUTS};

static void quantise_unit(smrf_choice_layer_t *layer, int index, int unit, const float *parameters)
{
    const ptrdiff_t inputs = sizes[index], units = sizes[index + 1];
    float step = 1e-9f;
    for (int i = 0; i < inputs; i++)
        step = smrf_maxf(step, fabsf(parameters[i * units + unit]) / MOST_WEIGHT);
    int sum = 0;
    for (int i = 0; i < inputs; i++) {
        const int weight = (int)lrintf(parameters[i * units + unit] / step);
        layer->weights[(i / 4 * layer->filter.outputs + unit) * 4 + i % 4] = (int8_t)weight;
        sum += weight;
    }
    const bool first = index == 0, last = index == SMRF_CHOICE_LAYERS - 1;
    const float gain = last ? 1 : SMRF_NET_ONE;
    const float rounding = last ? 0 : 0.5f; /* the kernel rounds a byte down */
    layer->scales[unit] = gain * step / (first ? SMRF_CHOICE_FEATURE_ONE : SMRF_NET_ONE);
    layer->biases[unit] = gain * parameters[inputs * units + unit] + rounding -
                          (first ? layer->scales[unit] * (float)(sum * SMRF_NET_ZERO) : 0);
}

void smrf_choice_net_init(smrf_choice_net_t *net, const float parameters[SMRF_CHOICE_PARAMETERS])
{
    memset(net, 0, sizeof *net);
    for (int index = 0; index < SMRF_CHOICE_LAYERS; index++) {
        smrf_choice_layer_t *layer = &net->layers[index];
        layer->filter = (smrf_filter_t){.outputs = smrf_round_up(sizes[index + 1], SMRF_NET_LANES),
                                        .groups = sizes[index] / GROUP,
                                        .step = sizes[index],
                                        .weights = layer->weights,
                                        .scales = layer->scales,
                                        .biases = layer->biases};
        for (int group = 0; group < layer->filter.groups; group++)
            layer->filter.taps[group] = GROUP * group;
        for (int unit = 0; unit < sizes[index + 1]; unit++)
            quantise_unit(layer, index, unit, parameters);
        parameters += (ptrdiff_t)(sizes[index] + 1) * sizes[index + 1];
    }
}

void smrf_choice_net_judge(smrf_verdict_t *verdicts, const smrf_choice_net_t *net,
                           smrf_features_t *features, int count, smrf_isa_t isa)
{
    const smrf_net_kernels_t *kernels = smrf_net_kernels(isa);
    uint8_t first[SMRF_CHOICE_BATCH * SMRF_CHOICE_FIRST];
    uint8_t second[SMRF_CHOICE_BATCH * SMRF_CHOICE_SECOND];
    float outputs[SMRF_CHOICE_BATCH][SMRF_NET_LANES];
    kernels->activate(first, (const uint8_t *)features, count, &net->layers[0].filter);
    kernels->activate(second, first, count, &net->layers[1].filter);
    kernels->score((float *)outputs, second, count, &net->layers[2].filter);
    for (int i = 0; i < count; i++)
        verdicts[i] = (smrf_verdict_t){outputs[i][0], outputs[i][1]};
}
