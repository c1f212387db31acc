#include "core/learn/depth/edge_learner.h"

#include "core/base/exp_log.h"
#include "core/base/random.h"
#include "core/depth/refiner/edges.h"
#include "core/nn/train.h"

#include <math.h>
#include <string.h>

#define WRONG_PX 4.0f /* a side counts as no worse for being further than this from the truth */

enum {
    PIXELS = SMRF_CELL * SMRF_CELL,
    HELD = 1 << 19,
    MOST_A_FRAME = 6000,
    SAMPLES = 8,
    CELLS_A_SAMPLE = 256,
    MOST_CELLS = SMRF_MAX_SIDE / SMRF_CELL,
    FROZEN_PART = 10, /* of the steps, at the end */
};

typedef struct {
    uint8_t features[SMRF_EDGE_FEATURES];
    float gains[PIXELS]; /* of taking the near side and not the far one: -1 to 1 */
} example_t;

struct smrf_edge_learner {
    smrf_nn_t *net;
    smrf_nn_trainer_t *trainer;
    smrf_random_t random;
    int64_t added;
    example_t examples[HELD];
    uint8_t features[MOST_CELLS][SMRF_EDGE_FEATURES];
};

smrf_edge_learner_t *smrf_edge_learner_make(smrf_arena_t *arena, smrf_context_t *context,
                                            smrf_nn_t *net, uint64_t seed)
{
    smrf_edge_learner_t *learner = SMRF_NEW(arena, smrf_edge_learner_t, 1);
    if (!learner)
        return NULL;
    learner->net = net;
    learner->random = (smrf_random_t){seed};
    learner->added = 0;
    learner->examples[0] = (example_t){0}; /* for pairs that have no edge */
    learner->trainer = smrf_nn_trainer_make(arena, context, net,
                                            (smrf_nn_batch_t){SAMPLES, CELLS_A_SAMPLE, 1}, seed);
    return learner->trainer ? learner : NULL;
}

static float error_of(int disparity_q4, float truth)
{
    return smrf_minf(fabsf((float)disparity_q4 / SMRF_Q4 - truth) / WRONG_PX, 1);
}

void smrf_edge_learner_add(smrf_edge_learner_t *learner, const smrf_refiner_t *refiner,
                           const smrf_map_f32_t *truth)
{
    const smrf_edge_kernels_t *kernels = smrf_edge_kernels(refiner->frame->context->isa);
    const int64_t end = learner->added + MOST_A_FRAME;
    const int first_row = smrf_random_below(&learner->random, refiner->height);
    smrf_edge_cell_t cells[MOST_CELLS];
    for (int row = 0; row < refiner->height && learner->added < end; row++) {
        const int y = (first_row + row) % refiner->height;
        const int count = kernels->describe(cells, (uint8_t *)learner->features, refiner, y);
        for (int i = 0; i < count; i++) {
            example_t example;
            float known = 0;
            for (int k = 0; k < PIXELS; k++) {
                const float value =
                    SMRF_ROW(*truth, SMRF_CELL * y + k / 2)[SMRF_CELL * cells[i].x + k % 2];
                example.gains[k] =
                    value > 0 ? error_of(cells[i].far_q4, value) - error_of(cells[i].near_q4, value)
                              : 0;
                known += fabsf(example.gains[k]);
            }
            memcpy(example.features, learner->features[i], SMRF_EDGE_FEATURES);
            if (known > 0)
                learner->examples[learner->added++ % HELD] = example;
        }
    }
}

void smrf_edge_learner_step(smrf_edge_learner_t *learner, int step, int steps, float peak_rate)
{
    const int held = learner->added < HELD ? smrf_max((int)learner->added, 1) : HELD;
    const example_t *batch[SAMPLES][CELLS_A_SAMPLE];
    if (step > 0 && step == steps - steps / FROZEN_PART)
        smrf_nn_freeze(learner->trainer);
    for (int sample = 0; sample < SAMPLES; sample++) {
        for (int i = 0; i < CELLS_A_SAMPLE; i++) {
            batch[sample][i] = &learner->examples[smrf_random_below(&learner->random, held)];
            memcpy(learner->features[i], batch[sample][i]->features, SMRF_EDGE_FEATURES);
        }
        smrf_nn_set_input(learner->trainer, 0, sample,
                          &(smrf_nn_tensor_t){CELLS_A_SAMPLE, 1, SMRF_EDGE_FEATURES,
                                              .bytes = (uint8_t *)learner->features});
    }
    smrf_nn_forward(learner->trainer);
    for (int sample = 0, last = learner->net->count - 1; sample < SAMPLES; sample++) {
        const float *outputs = smrf_nn_outputs(learner->trainer, last, sample).floats;
        float *gradients = smrf_nn_output_gradients(learner->trainer, last, sample).floats;
        for (int i = 0; i < CELLS_A_SAMPLE * PIXELS; i++) { /* the logistic loss */
            const int at = i / PIXELS * SMRF_REFINER_OUTPUTS + i % PIXELS;
            const float gain = batch[sample][i / PIXELS]->gains[i % PIXELS];
            gradients[at] = fabsf(gain) * (1 / (1 + smrf_exp(-outputs[at])) - (float)(gain > 0));
        }
    }
    smrf_nn_backward(learner->trainer);
    smrf_nn_update(learner->trainer, peak_rate * smrf_nn_schedule(step, steps));
    if (step == steps - 1 && learner->added > 0)
        smrf_nn_quantise(learner->net, learner->trainer);
}
