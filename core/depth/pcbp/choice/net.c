#include "core/depth/pcbp/choice/net.h"

#include "core/base/numbers.h"

#include <math.h>
#include <string.h>

static const int sizes[SMRF_CHOICE_LAYERS + 1] = {SMRF_CHOICE_FEATURES, SMRF_CHOICE_FIRST,
                                                  SMRF_CHOICE_SECOND, SMRF_CHOICE_OUTPUTS};

static void quantise(smrf_choice_layer_t *layer, int index, const float *parameters)
{
    const int inputs = sizes[index], units = sizes[index + 1];
    const int width = smrf_round_up(units, SMRF_NN_LANES);
    const bool first = index == 0, last = index == SMRF_CHOICE_LAYERS - 1;
    const float gain = last ? 1 : SMRF_NN_ONE;
    const float rounding = last ? 0 : 0.5f; /* the kernel rounds a byte down */
    float step = 1e-9f;
    for (int i = 0; i < inputs * units; i++)
        step = smrf_maxf(step, fabsf(parameters[i]) / SMRF_NN_MAX_WEIGHT);
    layer->filter = (smrf_filter_t){
        .outputs = width,
        .quads = inputs / 4,
        .places = layer->places,
        .from_step = inputs,
        .to_step = width,
        .weights = layer->weights,
        .scale = gain * step / (first ? SMRF_CHOICE_FEATURE_ONE : SMRF_NN_ONE),
        .biases = layer->biases,
    };
    for (int quad = 0; quad < inputs / 4; quad++)
        layer->places[quad] = 4 * quad;
    for (int unit = 0; unit < units; unit++) {
        int sum = 0;
        for (int i = 0; i < inputs; i++) {
            const int weight = (int)lrintf(parameters[i * units + unit] / step);
            layer->weights[(i / 4 * width + unit) * 4 + i % 4] = (int8_t)weight;
            sum += weight;
        }
        layer->biases[unit] = gain * parameters[inputs * units + unit] + rounding -
                              (first ? layer->filter.scale * (float)(sum * SMRF_NN_ZERO) : 0);
    }
}

void smrf_choice_net_init(smrf_choice_net_t *net, const float parameters[SMRF_CHOICE_PARAMETERS])
{
    memset(net, 0, sizeof *net);
    for (int index = 0; index < SMRF_CHOICE_LAYERS; index++) {
        quantise(&net->layers[index], index, parameters);
        parameters += (ptrdiff_t)(sizes[index] + 1) * sizes[index + 1];
    }
}

void smrf_choice_net_judge(smrf_verdict_t *verdicts, const smrf_choice_net_t *net,
                           smrf_features_t *features, int count, smrf_isa_t isa)
{
    const smrf_net_kernels_t *kernels = smrf_net_kernels(isa);
    uint8_t first[SMRF_CHOICE_BATCH * SMRF_CHOICE_FIRST];
    uint8_t second[SMRF_CHOICE_BATCH * SMRF_CHOICE_SECOND];
    float outputs[SMRF_CHOICE_BATCH][SMRF_NN_LANES];
    kernels->activate(first, (const uint8_t *)features, count, &net->layers[0].filter);
    kernels->activate(second, first, count, &net->layers[1].filter);
    kernels->score((float *)outputs, second, count, &net->layers[2].filter);
    for (int i = 0; i < count; i++)
        verdicts[i] = (smrf_verdict_t){outputs[i][0], outputs[i][1]};
}
