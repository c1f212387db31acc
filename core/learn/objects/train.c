/* The loss of a window is the cross-entropy of its two masks and its two scores. The own mask's is
 * taken relative to the object's area, so that an object counts the same however much of its window
 * it fills, and is left out where the seed is on no object.
 */
#include "core/learn/objects/train.h"

#include "core/base/exp_log.h"
#include "core/learn/objects/samples.h"
#include "core/nn/train.h"
#include "core/objects/net.h"

#define BATCH 16
#define RATE_FROM_NOTHING 0.02f
#define RATE_FURTHER 0.005f
#define FROZEN_ONE_IN 20
#define LEAST_AREA 80.0f      /* in pixels of the window, for the weight of a mask */
#define NEIGHBOUR_WEIGHT 1.0f /* added for the pixels of other objects */
#define ANY_WEIGHT 0.5f
#define SCORE_WEIGHT 0.3f

typedef struct {
    smrf_nn_trainer_t *trainer;
    const smrf_nn_t *net;
    const smrf_object_examples_t *examples;
    smrf_isa_t isa;
    smrf_object_sample_t *samples;
    uint64_t seeds[BATCH];
} batch_t;

static void draw_sample(void *opaque, int index, int thread)
{
    (void)thread;
    const batch_t *batch = opaque;
    smrf_object_sample_draw(&batch->samples[index], &(smrf_random_t){batch->seeds[index]},
                            batch->examples, batch->isa);
    const smrf_nn_tensor_t input = smrf_sample_tensor(&batch->samples[index]);
    smrf_nn_set_input(batch->trainer, 0, index, &input);
}

static float sigmoid(float logit)
{
    return 1 / (1 + smrf_exp(-logit));
}

/* Returns the own mask's IoU with the whole object. */
static float mask_gradients(float *gradients, const smrf_nn_tensor_t *logits,
                            const smrf_object_sample_t *sample)
{
    const float weight =
        sample->whole > 0 ? 1 / smrf_clampf(sample->whole, LEAST_AREA, SMRF_WINDOW_PIXELS) : 0;
    float both = 0, found = 0;
    for (int pixel = 0; pixel < SMRF_WINDOW_PIXELS; pixel++) {
        const ptrdiff_t at = (ptrdiff_t)pixel * logits->channels;
        const float *own = &logits->floats[at];
        if (sample->own[pixel] < 0)
            continue;
        const float other = sample->any[pixel] - sample->own[pixel];
        gradients[at + SMRF_MASK_OWN] = weight * (1 + NEIGHBOUR_WEIGHT * other) *
                                        (sigmoid(own[SMRF_MASK_OWN]) - sample->own[pixel]);
        gradients[at + SMRF_MASK_ANY_OBJECT] =
            ANY_WEIGHT / SMRF_WINDOW_PIXELS *
            (sigmoid(own[SMRF_MASK_ANY_OBJECT]) - sample->any[pixel]);
        found += (float)(own[SMRF_MASK_OWN] > 0);
        both += own[SMRF_MASK_OWN] > 0 ? sample->own[pixel] : 0;
    }
    return sample->whole > 0 ? smrf_minf(both / smrf_maxf(found + sample->whole - both, 1), 1) : 0;
}

static void write_gradients(void *opaque, int index, int thread)
{
    (void)thread;
    const batch_t *batch = opaque;
    const int mask = smrf_mask_layer(batch->net), score = smrf_score_layer(batch->net);
    const smrf_nn_tensor_t logits = smrf_nn_outputs(batch->trainer, mask, index);
    const float targets[SMRF_SCORES] = {
        [SMRF_SCORE_IS_OBJECT] = batch->samples[index].whole > 0,
        [SMRF_SCORE_OVERLAP] =
            mask_gradients(smrf_nn_output_gradients(batch->trainer, mask, index).floats, &logits,
                           &batch->samples[index]),
    };
    const smrf_nn_tensor_t scores = smrf_nn_outputs(batch->trainer, score, index);
    float *gradients = smrf_nn_output_gradients(batch->trainer, score, index).floats;
    const int pixels = scores.width * scores.height;
    for (int c = 0; c < SMRF_SCORES; c++)
        for (int pixel = 0; pixel < pixels; pixel++)
            gradients[pixel * scores.channels + c] =
                SCORE_WEIGHT * (smrf_object_score(&scores, c) - targets[c]) / (float)pixels;
}

static bool descend(smrf_nn_t *net, smrf_arena_t *arena, smrf_context_t *context,
                    const smrf_object_examples_t *examples, const smrf_object_training_t *training)
{
    const smrf_nn_batch_t size = {BATCH, SMRF_WINDOW_SIDE, SMRF_WINDOW_SIDE};
    batch_t batch = {smrf_nn_trainer_make(arena, context, net, size, training->seed), net, examples,
                     context->isa, .samples = SMRF_NEW(arena, smrf_object_sample_t, BATCH)};
    if (!batch.trainer || !batch.samples)
        return false;
    smrf_random_t random = {training->seed};
    const int steps = training->steps;
    const float rate = training->start ? RATE_FURTHER : RATE_FROM_NOTHING;
    for (int step = 0; step < steps; step++) {
        if (step == steps - steps / FROZEN_ONE_IN)
            smrf_nn_freeze(batch.trainer);
        for (int i = 0; i < BATCH; i++)
            batch.seeds[i] = smrf_random_next(&random);
        smrf_pool_run(context->pool, BATCH, draw_sample, &batch);
        smrf_nn_forward(batch.trainer);
        smrf_pool_run(context->pool, BATCH, write_gradients, &batch);
        smrf_nn_backward(batch.trainer);
        smrf_nn_update(batch.trainer, rate * smrf_nn_schedule(step, steps));
        if (training->progress)
            training->progress(training->user, "learning the object net", step + 1, steps);
    }
    smrf_nn_quantise(net, batch.trainer);
    return true;
}

smrf_status_t smrf_objects_learn(smrf_nn_t **net, smrf_error_t *error, smrf_context_t *context,
                                 const smrf_object_training_t *training)
{
    smrf_arena_t arena = {0};
    smrf_object_examples_t examples;
    *net = NULL;
    smrf_status_t status = smrf_object_examples_make(&examples, error, &arena, context, training);
    bool any = false;
    for (int i = 0; status == SMRF_OK && i < examples.count; i++)
        any |= examples.items[i].object_count > 1;
    if (status == SMRF_OK && !any)
        status = smrf_fail(error, SMRF_UNUSABLE, "no_instances",
                           "no frame's instances hold an object to learn from");
    if (status == SMRF_OK) {
        const smrf_nn_t *start = training->start;
        *net = start ? smrf_nn_copy(start, start->count) : smrf_object_net_untrained();
        if (!*net || !descend(*net, &arena, context, &examples, training)) {
            smrf_nn_destroy(*net);
            *net = NULL;
            status = smrf_fail_memory(error);
        }
    }
    smrf_arena_release(&arena);
    return status;
}
