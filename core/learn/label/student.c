#include "core/learn/label/student.h"

#include "core/learn/label/learn_kernel.h"

#include <math.h>
#include <string.h>

bool smrf_student_init(smrf_student_t *student, smrf_arena_t *arena, smrf_isa_t isa,
                       int class_count, smrf_random_t *random)
{
    *student = (smrf_student_t){.shape = smrf_net_shape(class_count), .class_count = class_count};
    student->parameter_count = student->shape.weight_count + student->shape.unit_count;
    student->parameters = SMRF_ZERO(arena, float, student->parameter_count);
    student->rounded = SMRF_ZERO(arena, smrf_net_t, 1);
    for (int c = 0; c < class_count; c++)
        student->class_weights[c] = 1;
    for (int l = 0; l < SMRF_NET_LAYERS; l++) {
        const smrf_layer_t *layer = &student->shape.layers[l];
        const int count = layer->fan_in * layer->outputs;
        student->turned[l] = SMRF_NEW(arena, int8_t, count);
        student->turned_sums[l] = SMRF_NEW(arena, int, layer->fan_in);
        if (arena->failed)
            return false;
        /* He et al.'s variance keeps the size of the values from layer to layer. */
        const float spread = sqrtf((l < SMRF_NET_LAYERS - 1 ? 2 : 0.1f) / (float)layer->fan_in);
        for (int i = 0; i < count; i++)
            student->parameters[layer->first_weight + i] = spread * smrf_random_normal(random);
        smrf_student_round(student, isa, l);
    }
    return true;
}

/* Both orders are made of blocks of four inputs by four outputs. */
static void turn_tap(int8_t *restrict to, int *restrict sums, const int8_t *restrict from,
                     ptrdiff_t inputs, ptrdiff_t outputs)
{
    for (ptrdiff_t i = 0; i < inputs; i += 4) {
        int totals[4] = {0};
        for (ptrdiff_t o = 0; o < outputs; o += 4) {
            const int8_t *block = from + i * outputs + 4 * o;
#pragma GCC unroll 16
            for (int k = 0; k < 16; k++) {
                to[o * inputs + 4 * i + k] = block[k % 4 * 4 + k / 4];
                totals[k % 4] += block[k];
            }
        }
        memcpy(sums + i, totals, sizeof totals);
    }
}

static int8_t weight_at(const int8_t *weights, const smrf_layer_t *layer, ptrdiff_t k,
                        ptrdiff_t output)
{
    return weights[(k / 4 * layer->outputs + output) * 4 + k % 4];
}

/* What an output's weights sum to where its inputs are all zero. */
static float sum_at_zero(const int8_t *weights, const smrf_layer_t *layer, ptrdiff_t output)
{
    int sum = 0;
    for (ptrdiff_t k = 0; k < layer->offset_inputs; k++)
        sum += SMRF_NET_ZERO * weight_at(weights, layer, k, output);
    return (float)sum;
}

void smrf_student_round(smrf_student_t *student, smrf_isa_t isa, int layer)
{
    const smrf_learn_kernels_t *kernels = smrf_learn_kernels(isa);
    const smrf_layer_t *shape = &student->shape.layers[layer];
    const ptrdiff_t inputs = shape->inputs, outputs = shape->outputs;
    const float *weights = student->parameters + shape->first_weight;
    int8_t *rounded = student->rounded->weights + shape->first_weight;
    const float unit = student->units[layer] =
        kernels->largest_size(weights, shape->fan_in * shape->outputs) / SMRF_NET_MAX_WEIGHT;
    kernels->round_weights(rounded, weights, 1 / unit, shape->fan_in, shape->outputs);
    for (int t = 0; t < shape->taps; t++)
        turn_tap(student->turned[layer] + t * inputs * outputs,
                 student->turned_sums[layer] + t * inputs,
                 rounded + smrf_turned_tap(shape, t) * inputs * outputs, inputs, outputs);

    /* Hidden layers give bytes, which the kernel truncates; the last gives plain numbers. */
    const bool hidden = layer < SMRF_NET_LAYERS - 1;
    const float one = hidden ? SMRF_NET_ONE : 1, scale = one * unit / SMRF_NET_ONE;
    const float *biases = student->parameters + student->shape.weight_count + shape->first_unit;
    student->rounded->scales[layer] = scale;
    for (ptrdiff_t o = 0; o < outputs; o++)
        student->rounded->biases[shape->first_unit + o] =
            one * biases[o] - scale * sum_at_zero(rounded, shape, o) + (hidden ? 0.5f : 0);
}

void smrf_student_import(smrf_student_t *student, smrf_isa_t isa, const smrf_net_t *net)
{
    for (int l = 0; l < SMRF_NET_LAYERS - 1; l++) {
        const smrf_layer_t *layer = &student->shape.layers[l];
        const int8_t *rounded = net->weights + layer->first_weight;
        float *weights = student->parameters + layer->first_weight;
        float *biases = student->parameters + student->shape.weight_count + layer->first_unit;
        for (ptrdiff_t o = 0; o < layer->outputs; o++) {
            for (ptrdiff_t k = 0; k < layer->fan_in; k++)
                weights[k * layer->outputs + o] =
                    net->scales[l] * (float)weight_at(rounded, layer, k, o);
            biases[o] = (net->biases[layer->first_unit + o] - 0.5f +
                         net->scales[l] * sum_at_zero(rounded, layer, o)) /
                        SMRF_NET_ONE;
        }
        smrf_student_round(student, isa, l);
    }
    /* Random scores from such telling inputs would take long to unlearn. */
    const int first = student->shape.layers[SMRF_NET_LAYERS - 1].first_weight;
    memset(student->parameters + first, 0,
           (size_t)(student->shape.weight_count - first) * sizeof(float));
    smrf_student_round(student, isa, SMRF_NET_LAYERS - 1);
}

void smrf_student_export(smrf_net_t *to, const smrf_student_t *student, const float *offsets,
                         float gain)
{
    *to = *student->rounded;
    to->scales[SMRF_NET_LAYERS - 1] *= gain;
    float *biases = to->biases + student->shape.layers[SMRF_NET_LAYERS - 1].first_unit;
    for (int c = 0; c < student->class_count; c++)
        biases[c] = (biases[c] + offsets[c]) * gain;
}
