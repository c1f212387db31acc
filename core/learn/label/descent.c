/* A few frames are held out at first; near the end they calibrate the beliefs and the edges, and
 * then they join the rest. Each crop has a seed of its own, so the result does not depend on which
 * thread made which.
 *
 * Under a large teacher the net also learns to give the backbone's features, through an output that
 * is then dropped (Romero et al., "FitNets", ICLR 2015). They say far more of a picture than its
 * classes do.
 */
#include "core/learn/label/descent.h"

#include "core/base/exp_log.h"
#include "core/learn/label/architecture.h"
#include "core/learn/label/calibrate.h"
#include "core/learn/label/crops.h"
#include "core/learn/label/loss_kernel.h"
#include "core/learn/label/tuning.h"
#include "core/nn/train.h"

#define BATCH 8
#define CALIBRATE_AT 0.75f /* these two are shares of the steps */
#define FREEZE_AT 0.96f

/* The peak learning rate is this over the square root of the steps: a long training takes short
 * ones. */
#define LEARNING_RATE 1.2f
#define MOST_LEARNING_RATE 0.04f

/* By default each pixel is seen this often, within these numbers of steps. */
#define PASSES 100
#define LEAST_STEPS 300
#define MOST_STEPS 20000

/* In the loss a class weighs its share of the pixels to the power of minus LOSS_BALANCE. Of that,
 * KEPT_BALANCE stays in the logits: enough that rare classes are predicted, and too little to bend
 * the beliefs much. */
#define LOSS_BALANCE 0.25f
#define KEPT_BALANCE 0.1f

#define BORDER_WEIGHT 3.0f
#define FEATURE_WEIGHT 2.0f  /* of their mean squared error, beside a pixel's cross-entropy */
#define FEATURE_DEVIATION 16 /* in steps of a byte */
#define FORBIDDEN (-1e3f)

typedef struct {
    smrf_learner_t *learner;
    smrf_nn_trainer_t *trainer;
    smrf_sampler_t sampler, rehearsal;
    smrf_tuning_plan_t tuning; /* zeros for a new net */
    smrf_label_loss_t loss;
    float balance;
    int logits_layer,
        feature_shrink; /* the second is SMRF_FEATURES_AS_INPUT, or that of the next layer */
    smrf_random_t random;
    smrf_context_t *contexts[BATCH]; /* for each crop's memory */
    smrf_picture_t crops[BATCH];
    uint64_t seeds[BATCH];
} descent_t;

static bool is_rehearsed(const descent_t *descent, int sample)
{
    return sample < descent->tuning.rehearsed;
}

/* Whose answers a crop's targets come from. NULL where they are the labels alone. */
static const smrf_teacher_t *teacher_of(const descent_t *descent, int sample)
{
    const smrf_learner_t *learner = descent->learner;
    return learner->teacher && !is_rehearsed(descent, sample) ? learner->teacher : learner->parent;
}

static void draw_crop(void *opaque, int sample, int thread)
{
    (void)thread;
    descent_t *descent = opaque;
    smrf_context_t *context = descent->contexts[sample];
    smrf_picture_t *crop = &descent->crops[sample];
    smrf_random_t random = {descent->seeds[sample]};
    smrf_arena_reset(&context->scratch);
    const smrf_nn_tensor_t image = smrf_net_tensor(&context->scratch, descent->sampler.crop_width,
                                                   descent->sampler.crop_height, SMRF_IN_CHANNELS);
    const smrf_sampler_t *sampler =
        is_rehearsed(descent, sample) ? &descent->rehearsal : &descent->sampler;
    if (!image.bytes || !smrf_crop_draw(crop, context, &random, sampler, descent->feature_shrink))
        return;
    const smrf_learner_t *learner = descent->learner;
    if (learner->parent && teacher_of(descent, sample) == learner->parent &&
        !smrf_tuning_ask_parent(crop, context, learner, descent->tuning.keeps_right))
        return;
    smrf_scene_encode(&image, context, &crop->scene);
    smrf_nn_set_input(descent->trainer, SMRF_NET_IMAGE, sample, &image);
    smrf_nn_set_input(descent->trainer, SMRF_NET_DEPTH, sample, &crop->depth);
    if (descent->learner->model->net.backbone)
        smrf_nn_set_input(descent->trainer, SMRF_NET_BACKBONE, sample, &crop->features);
}

static void differentiate_features(const descent_t *descent, int sample)
{
    const int layer = descent->logits_layer + 1, shrink = descent->feature_shrink;
    const smrf_nn_tensor_t *due = &descent->crops[sample].features;
    const uint8_t *restrict bytes = due->bytes;
    const float *restrict guess = smrf_nn_outputs(descent->trainer, layer, sample).floats;
    float *restrict gradients = smrf_nn_output_gradients(descent->trainer, layer, sample).floats;
    const float weight = 2 * FEATURE_WEIGHT * (float)(shrink * shrink) / (float)due->channels;
    for (int first = 0; first < due->height * due->stride; first += SMRF_NN_LANES)
        for (int k = 0; k < SMRF_NN_LANES; k++)
            gradients[first + k] =
                weight *
                (guess[first + k] - (float)(bytes[first + k] - SMRF_NN_ZERO) / FEATURE_DEVIATION);
}

static void differentiate_crop(void *opaque, int sample, int thread)
{
    (void)thread;
    const descent_t *descent = opaque;
    const smrf_picture_t *crop = &descent->crops[sample];
    const smrf_nn_tensor_t logits =
        smrf_nn_outputs(descent->trainer, descent->logits_layer, sample);
    const smrf_nn_tensor_t gradients =
        smrf_nn_output_gradients(descent->trainer, descent->logits_layer, sample);
    if (teacher_of(descent, sample))
        smrf_tuning_fill_unknown(crop, &logits, teacher_of(descent, sample));
    smrf_label_loss_kernels(descent->learner->context->isa)
        ->differentiate_loss(&gradients, &logits, &descent->loss, crop->values, crop->likeliest,
                             &crop->logits);
    if (descent->feature_shrink != SMRF_FEATURES_AS_INPUT)
        differentiate_features(descent, sample);
}

static bool take_step(descent_t *descent, float learning_rate)
{
    smrf_pool_t *pool = descent->learner->context->pool;
    for (int i = 0; i < BATCH; i++)
        descent->seeds[i] = smrf_random_next(&descent->random);
    smrf_pool_run(pool, BATCH, draw_crop, descent);
    for (int i = 0; i < BATCH; i++)
        if (smrf_context_failed(descent->contexts[i]))
            return false;
    smrf_nn_forward(descent->trainer);
    smrf_pool_run(pool, BATCH, differentiate_crop, descent);
    smrf_nn_backward(descent->trainer);
    smrf_nn_update(descent->trainer, learning_rate);
    return true;
}

static void make_loss(descent_t *descent)
{
    smrf_label_loss_t *loss = &descent->loss;
    const uint64_t *sets = descent->learner->sets;
    loss->border_weight = BORDER_WEIGHT;
    loss->class_count = descent->sampler.class_count;
    for (int c = 0; c < loss->class_count; c++)
        loss->class_weights[c] = smrf_exp(descent->balance * (descent->sampler.rarity[c] - 2));
    for (int value = 0; value < 256; value++)
        for (int c = 0; c < loss->class_count; c++)
            loss->barriers[value][c] = !sets[value] || sets[value] >> c & 1 ? 0 : FORBIDDEN;
}

static void export_net(const descent_t *descent)
{
    smrf_model_t *model = descent->learner->model;
    smrf_nn_quantise(model->net.trunk, descent->trainer);
    const smrf_nn_node_t *logits = &model->net.trunk->nodes[descent->logits_layer];
    for (int pixel = 0; pixel < 4; pixel++)
        for (int c = 0; c < descent->sampler.class_count; c++)
            logits->biases[pixel * (logits->channels / 4) + c] +=
                SMRF_NN_LOGIT_ONE * (KEPT_BALANCE - descent->balance) * descent->sampler.rarity[c];
    model->variants |= 1u << SMRF_VARIANT_LEARNED;
}

static void restrain(const descent_t *descent)
{
    const int step = smrf_net_logit_step(descent->sampler.class_count);
    smrf_nn_restrain(descent->trainer, descent->tuning.restraint);
    for (int channel = 0; channel < 4 * step; channel++)
        if (descent->learner->new_classes >> channel % step & 1)
            smrf_nn_unrestrain(descent->trainer, descent->logits_layer, channel);
}

static smrf_status_t run_schedule(descent_t *descent)
{
    smrf_learner_t *learner = descent->learner;
    const smrf_training_t *training = learner->training;
    const smrf_sampler_t *sampler = &descent->sampler;
    const double suited =
        PASSES * sampler->pixels / (BATCH * sampler->crop_width * sampler->crop_height);
    const int steps = training->steps > 0 ? training->steps
                      : learner->parent   ? descent->tuning.steps
                                        : (int)smrf_clampf((float)suited, LEAST_STEPS, MOST_STEPS);
    const float peak = smrf_minf(LEARNING_RATE / sqrtf((float)steps), MOST_LEARNING_RATE);
    if (learner->parent)
        restrain(descent);
    for (int step = 0; step < steps; step++) {
        smrf_training_report(training, SMRF_TASK_DESCENDING, step, steps);
        smrf_status_t status = smrf_learner_check_cancel(learner);
        if (status != SMRF_OK)
            return status;
        if (step == (training->start ? 0 : (int)(FREEZE_AT * (float)steps)))
            smrf_nn_freeze(descent->trainer);
        if (!take_step(descent, peak * smrf_nn_schedule(step, steps)))
            return smrf_fail_memory(learner->error);
        if (step != (int)(CALIBRATE_AT * (float)steps))
            continue;
        export_net(descent);
        const int threads = smrf_learner_limit_threads(learner);
        status = smrf_calibrate_net(learner, sampler->examples);
        smrf_pool_limit(learner->context->pool, threads);
        if (status != SMRF_OK)
            return status;
        descent->sampler.with_held_out = true;
    }
    export_net(descent);
    smrf_training_report(training, SMRF_TASK_DESCENDING, steps, steps);
    return SMRF_OK;
}

static smrf_status_t start_net(smrf_learner_t *learner, const smrf_example_t *examples)
{
    const smrf_model_t *start = learner->training->start;
    smrf_label_net_t *net = &learner->model->net;
    net->trunk = start ? smrf_architecture_inherit(start, learner->model)
                       : smrf_architecture_untrained(learner->model);
    if (start && net->trunk)
        smrf_net_raise_copies(net->trunk, smrf_model_net_classes(learner->model),
                              learner->new_classes);
    net->uses_depth = start && start->net.uses_depth;
    for (int i = 0; i < learner->example_count; i++)
        net->uses_depth |= examples[i].has_depth;
    return net->trunk ? smrf_net_check_backbone(learner->error, net)
                      : smrf_fail_memory(learner->error);
}

static smrf_status_t descend(descent_t *descent, const smrf_nn_t *net)
{
    smrf_learner_t *learner = descent->learner;
    const smrf_nn_batch_t batch = {BATCH, descent->sampler.crop_width,
                                   descent->sampler.crop_height};
    descent->trainer = smrf_nn_trainer_make(&learner->memory, learner->context, net, batch,
                                            learner->training->seed);
    bool ok = descent->trainer != NULL;
    for (int i = 0; ok && i < BATCH; i++)
        ok = (descent->contexts[i] = smrf_context_create(1, learner->context->isa)) != NULL;
    descent->balance = learner->training->start ? KEPT_BALANCE : LOSS_BALANCE;
    make_loss(descent);
    const smrf_status_t status = ok ? run_schedule(descent) : smrf_fail_memory(learner->error);
    for (int i = 0; i < BATCH; i++)
        smrf_context_destroy(descent->contexts[i]);
    return status;
}

/* False when memory runs out. */
static bool plan_tuning(descent_t *descent, const smrf_example_t *examples, int count)
{
    smrf_sampler_t *rehearsal = &descent->rehearsal;
    if (!smrf_sampler_make(rehearsal, &descent->learner->memory, examples, count,
                           descent->sampler.class_count, true))
        return false;
    rehearsal->crop_width = descent->sampler.crop_width;
    rehearsal->crop_height = descent->sampler.crop_height;
    descent->tuning = smrf_tuning_plan(examples, count);
    descent->tuning.rehearsed *= !smrf_sampler_empty(rehearsal);
    return true;
}

smrf_status_t smrf_net_learn(smrf_learner_t *learner, const smrf_example_t *examples, int count)
{
    const smrf_model_t *model = learner->model;
    descent_t *descent = SMRF_ZERO(&learner->memory, descent_t, 1);
    if (!descent || !smrf_sampler_make(&descent->sampler, &learner->memory, examples, count,
                                       smrf_model_net_classes(model), false))
        return smrf_fail_memory(learner->error);
    if (smrf_sampler_empty(&descent->sampler))
        return smrf_fail(learner->error, SMRF_UNUSABLE, "no_labels",
                         "no frame has a labelled region large enough to learn from");
    smrf_status_t status = start_net(learner, examples);
    if (status != SMRF_OK)
        return status;
    descent->learner = learner;
    if (learner->parent && !plan_tuning(descent, examples, count))
        return smrf_fail_memory(learner->error);
    descent->random.state = learner->training->seed;
    descent->logits_layer = model->net.trunk->count - 1;
    const smrf_nn_tensor_t *features = &examples[0].picture.features;
    if (model->net.backbone || !features->bytes)
        return descend(descent, model->net.trunk);

    smrf_nn_t *extended = smrf_architecture_with_features(model->net.trunk, features->channels);
    if (!extended)
        return smrf_fail_memory(learner->error);
    descent->feature_shrink = extended->nodes[extended->count - 1].shrink;
    status = descend(descent, extended);
    smrf_nn_destroy(extended);
    return status;
}
