/* Runs each frame through the pipeline once, keeps what the learners need, and calls them. */
#include "core/learn/label/train.h"

#include "core/learn/label/calibrate.h"
#include "core/learn/label/descent.h"
#include "core/learn/mixtures/gmms.h"

#include <string.h>

#define RENDERED_STREETS 12
#define STEPS_A_RENDERED_STREET 8 /* a shorter training needs fewer */
#define RENDERED_SOURCE (-1)
#define FRAMES_FOR_NEW_MIXTURES 30

/* A new net's scenes have so many pixels a radian. Its time goes with the square. */
#define FAST_FOCAL_PX 180
#define LARGE_FOCAL_PX 200

static void tabulate_labels(smrf_learner_t *learner)
{
    const smrf_model_t *model = learner->model;
    for (int c = 0; c < smrf_model_net_classes(model); c++)
        for (int other = 0; other < smrf_model_net_classes(model); other++)
            if (smrf_model_group_of(model, other) == smrf_model_group_of(model, c))
                learner->sets_of_groups[c] |= (uint64_t)1 << other;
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

static bool has_same_groups(const smrf_model_t *a, const smrf_model_t *b)
{
    bool same = a->class_count == b->class_count;
    for (int c = 0; same && c < a->class_count; c++)
        same = strcmp(a->class_names[c], b->class_names[c]) == 0;
    return same;
}

static bool has_same_classes(const smrf_model_t *a, const smrf_model_t *b)
{
    bool same = has_same_groups(a, b) && a->fine.count == b->fine.count;
    for (int c = 0; same && c < a->fine.count; c++)
        same = strcmp(a->fine.names[c], b->fine.names[c]) == 0 &&
               a->fine.group_of[c] == b->fine.group_of[c];
    return same;
}

/* Frames with no labels are rehearsed where no teacher has more to say of them than the parent. */
static smrf_status_t read_frame(smrf_example_t *example, smrf_observations_t *observations,
                                smrf_learner_t *learner, int index)
{
    smrf_measured_frame_t frame;
    smrf_status_t status = smrf_frame_load(&frame, learner, index);
    if (status == SMRF_OK)
        status = smrf_frame_measure(&frame, learner, SMRF_VARIANT_AUTO);
    if (status == SMRF_OK)
        status = smrf_example_make(example, learner, &frame,
                                   learner->parent && !learner->teacher && !frame.truths);
    if (status == SMRF_OK && frame.truths &&
        !smrf_observations_add(observations, &learner->memory, frame.result.frame, frame.surfaces,
                               frame.truths))
        return smrf_fail_memory(learner->error);
    return status;
}

static bool has_room(const smrf_learner_t *learner)
{
    const size_t most = learner->training->most_bytes;
    return !most || !learner->example_count ||
           smrf_arena_bytes(&learner->memory) / 8 * 9 + SMRF_TRAINING_BYTES <=
               most; /* anchors too */
}

static smrf_status_t read_frames(smrf_example_t *examples, smrf_observations_t *observations,
                                 smrf_learner_t *learner)
{
    const smrf_training_t *training = learner->training;
    const int count = training->frame_count;
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < count && status == SMRF_OK && has_room(learner); i++) {
        smrf_training_report(training, "measuring frames", i, count);
        status = read_frame(&examples[i], observations, learner, i);
        learner->example_count++;
    }
    if (status == SMRF_OK)
        smrf_training_report(training, "measuring frames", count, count);
    return status;
}

/* A backbone does not change, so a large model forgets little. */
static int count_rendered(const smrf_learner_t *learner)
{
    const int steps = learner->training->steps;
    if (!learner->parent || learner->model->net.backbone)
        return 0;
    return steps ? smrf_min(smrf_div_up(steps, STEPS_A_RENDERED_STREET), RENDERED_STREETS)
                 : RENDERED_STREETS;
}

static smrf_status_t render_examples(smrf_example_t *examples, smrf_learner_t *learner, int count)
{
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < count && status == SMRF_OK; i++) {
        smrf_measured_frame_t frame;
        status = smrf_frame_render(&frame, learner, i);
        frame.given.source = RENDERED_SOURCE;
        if (status == SMRF_OK)
            status = smrf_frame_measure(&frame, learner, SMRF_VARIANT_AUTO);
        if (status == SMRF_OK)
            status = smrf_example_make(&examples[i], learner, &frame, true);
    }
    return status;
}

/* Mixtures cannot be trained further, and new ones from a few frames would be far worse. */
static bool keeps_mixtures(const smrf_learner_t *learner, const smrf_example_t *examples)
{
    int labelled = 0;
    for (int i = 0; i < learner->example_count; i++)
        labelled += examples[i].labelled;
    const smrf_model_t *start = learner->training->start;
    return learner->parent && labelled < FRAMES_FOR_NEW_MIXTURES &&
           smrf_model_holds(start, SMRF_VARIANT_NW_EP) && has_same_groups(learner->model, start);
}

static smrf_status_t learn_mixtures(smrf_learner_t *learner, const smrf_example_t *examples,
                                    const smrf_observations_t *observations)
{
    smrf_model_t *model = learner->model;
    const smrf_model_t *start = learner->training->start;
    if (keeps_mixtures(learner, examples)) {
        memcpy(model->gmms, start->gmms, sizeof model->gmms);
        memcpy(model->sure_errors, start->sure_errors,
               SMRF_VARIANT_LEARNED * sizeof *model->sure_errors);
        model->variants = start->variants & ~(1u << SMRF_VARIANT_LEARNED);
        return SMRF_OK;
    }
    smrf_gmms_learn(model, learner->context->pool, observations);
    if (!model->variants && (!learner->teacher || learner->training->gmms_only))
        return smrf_fail(learner->error, SMRF_UNUSABLE, "no_labels",
                         "no frame has a pixel labelled with one of the classes");
    return smrf_calibrate_mixtures(learner, examples);
}

static smrf_status_t learn(smrf_learner_t *learner)
{
    const smrf_training_t *training = learner->training;
    const int rendered = count_rendered(learner);
    smrf_example_t *examples =
        SMRF_NEW(&learner->memory, smrf_example_t, training->frame_count + rendered);
    smrf_observations_t *observations = SMRF_ZERO(&learner->memory, smrf_observations_t, 1);
    if (learner->memory.failed)
        return smrf_fail_memory(learner->error);
    observations->random.state = training->seed;
    const int threads = smrf_learner_limit_threads(learner);
    smrf_status_t status = read_frames(examples, observations, learner);
    smrf_pool_limit(learner->context->pool, threads);
    if (status != SMRF_OK)
        return status;
    smrf_examples_hold_out(examples, learner->example_count);
    status = learn_mixtures(learner, examples, observations);
    if (status != SMRF_OK || training->gmms_only)
        return status;
    status = render_examples(examples + learner->example_count, learner, rendered);
    return status == SMRF_OK ? smrf_net_learn(learner, examples, learner->example_count + rendered)
                             : status;
}

static smrf_status_t find_teachers(smrf_teacher_t *teacher, smrf_teacher_t *parent,
                                   smrf_learner_t *learner)
{
    const smrf_training_t *training = learner->training;
    const smrf_model_t *model = learner->model, *start = training->start;
    if (start && strcmp(start->net.backbone_name, model->net.backbone_name) != 0)
        return smrf_fail(learner->error, SMRF_UNUSABLE, "backbone_mismatch",
                         "a model can be trained further only with its own backbone; to learn from "
                         "it, make it the teacher");
    learner->parent = start ? parent : NULL;
    learner->teacher = training->teacher ? teacher : NULL;
    smrf_status_t status = smrf_net_check_backbone(learner->error, &model->net);
    if (status == SMRF_OK && start)
        status = smrf_teacher_init(parent, learner->error, start, model);
    if (status == SMRF_OK && training->teacher)
        status = smrf_teacher_init(teacher, learner->error, training->teacher, model);
    if (status == SMRF_OK && training->teacher &&
        __builtin_popcountll(teacher->unknown) == teacher->class_count)
        return smrf_fail(
            learner->error, SMRF_UNUSABLE, "bad_teacher",
            "the teacher has none of the classes, such as %s; first train it on them, with --from",
            smrf_model_net_class_name(model, __builtin_ctzll(teacher->unknown)));
    return status;
}

static float choose_focal_px(const smrf_model_t *model, const smrf_model_t *start)
{
    if (start && start->net.trunk)
        return start->net.focal_px;
    return model->net.backbone_name[0] ? LARGE_FOCAL_PX : FAST_FOCAL_PX;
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
    model->net.focal_px = choose_focal_px(model, training->start);
    model->variants = 0;
    smrf_teacher_t teacher = {0}, parent = {0};
    smrf_status_t status =
        training->gmms_only ? SMRF_OK : find_teachers(&teacher, &parent, &learner);
    if (status == SMRF_OK)
        status = learn(&learner);
    const bool keeps =
        training->gmms_only && training->start && has_same_classes(model, training->start);
    if (training->gmms_only && !keeps)
        model->fine.count = 0; /* only a net can tell them apart */
    if (status == SMRF_OK &&
        ((keeps && !smrf_model_copy_net(model, training->start)) || !smrf_model_make_view(model)))
        status = smrf_fail_memory(error);
    smrf_teacher_release(&teacher);
    smrf_teacher_release(&parent);
    smrf_arena_release(&learner.frame_memory);
    smrf_arena_release(&learner.memory);
    return status;
}
