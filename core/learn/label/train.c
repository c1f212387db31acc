/* Runs each frame through the pipeline once, keeps what the learners need, and calls them. */
#include "core/learn/label/train.h"

#include "core/learn/label/calibrate.h"
#include "core/learn/label/descent.h"
#include "core/learn/mixtures/gmms.h"

#include <string.h>

static void tabulate_labels(smrf_learner_t *learner)
{
    const smrf_model_t *model = learner->model;
    for (int value = 0; value < 256; value++) {
        uint64_t groups = 0;
        for (int c = 0; c < smrf_model_net_classes(model); c++) {
            const int group = smrf_model_group_of(model, c);
            if (learner->training->sets ? learner->training->sets[value] >> c & 1
                                        : group == value) {
                learner->sets[value] |= (uint64_t)1 << c;
                groups |= (uint64_t)1 << group;
            }
        }
        learner->groups[value] =
            __builtin_popcountll(groups) == 1 ? (uint8_t)__builtin_ctzll(groups) : SMRF_NO_LABEL;
    }
}

static smrf_status_t read_frame(smrf_example_t *example, smrf_observations_t *observations,
                                smrf_learner_t *learner, const smrf_teacher_t *teacher, int index)
{
    smrf_measured_frame_t frame;
    smrf_status_t status = smrf_frame_load(&frame, learner, index);
    if (status == SMRF_OK)
        status = smrf_frame_measure(&frame, learner, SMRF_VARIANT_AUTO);
    if (status == SMRF_OK)
        status = smrf_example_make(example, learner, &frame, teacher);
    if (status == SMRF_OK && frame.truths &&
        !smrf_observations_add(observations, &learner->memory, frame.result.frame, frame.surfaces,
                               frame.truths))
        return smrf_fail_memory(learner->error);
    return status;
}

static smrf_status_t learn(smrf_learner_t *learner, const smrf_teacher_t *teacher)
{
    const smrf_training_t *training = learner->training;
    const int count = training->frame_count;
    smrf_example_t *examples = SMRF_NEW(&learner->memory, smrf_example_t, count);
    smrf_observations_t *observations = SMRF_ZERO(&learner->memory, smrf_observations_t, 1);
    if (learner->memory.failed)
        return smrf_fail_memory(learner->error);
    observations->random.state = training->seed;
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < count && status == SMRF_OK; i++) {
        smrf_training_report(training, "measuring frames", i, count);
        status = read_frame(&examples[i], observations, learner, teacher, i);
    }
    if (status != SMRF_OK)
        return status;
    smrf_training_report(training, "measuring frames", count, count);

    smrf_gmms_learn(learner->model, learner->context->pool, observations);
    if (!learner->model->variants && (!teacher || training->gmms_only))
        return smrf_fail(learner->error, SMRF_UNUSABLE, "no_labels",
                         "no frame has a pixel labelled with one of the classes");
    smrf_examples_hold_out(examples, count);
    status = smrf_calibrate_mixtures(learner, examples);
    return status != SMRF_OK || training->gmms_only ? status : smrf_net_learn(learner, examples);
}

static bool has_same_classes(const smrf_model_t *a, const smrf_model_t *b)
{
    bool same = a->class_count == b->class_count && a->fine.count == b->fine.count;
    for (int c = 0; same && c < a->class_count; c++)
        same = strcmp(a->class_names[c], b->class_names[c]) == 0;
    for (int c = 0; same && c < a->fine.count; c++)
        same = strcmp(a->fine.names[c], b->fine.names[c]) == 0 &&
               a->fine.group_of[c] == b->fine.group_of[c];
    return same;
}

smrf_status_t smrf_train(smrf_model_t *model, smrf_error_t *error, smrf_context_t *context,
                         const smrf_training_t *training)
{
    smrf_learner_t learner = {
        .training = training, .model = model, .context = context, .error = error};
    tabulate_labels(&learner);
    smrf_nn_destroy(model->net.trunk);
    smrf_nn_destroy(model->net.head);
    model->net.trunk = model->net.head = NULL;
    model->variants = 0;
    smrf_teacher_t teacher = {0};
    smrf_status_t status =
        training->gmms_only ? SMRF_OK : smrf_net_check_backbone(error, &model->net);
    if (status == SMRF_OK && training->teacher)
        status = smrf_teacher_init(&teacher, error, training->teacher, model);
    if (status == SMRF_OK)
        status = learn(&learner, training->teacher ? &teacher : NULL);
    const bool keeps =
        training->gmms_only && training->start && has_same_classes(model, training->start);
    if (training->gmms_only && !keeps)
        model->fine.count = 0; /* only a net can tell them apart */
    if (status == SMRF_OK &&
        ((keeps && !smrf_model_copy_net(model, training->start)) || !smrf_model_make_view(model)))
        status = smrf_fail_memory(error);
    smrf_teacher_release(&teacher);
    smrf_arena_release(&learner.frame_memory);
    smrf_arena_release(&learner.memory);
    return status;
}
