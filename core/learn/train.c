/* Runs each frame through the pipeline once, keeps what the learners need, and calls them. */
#include "core/learn/train.h"

#include "core/learn/gmms.h"
#include "core/learn/label/train.h"

typedef struct {
    smrf_arena_t memory, frame_memory;
    smrf_observations_t observations;
    smrf_example_t *examples;
    int example_count;
} lessons_t;

static bool has_depth(const smrf_input_t *input)
{
    return input->right.data && input->camera.baseline_m > 0;
}

/* A frame without depth is segmented as a pair of a flat, distant picture. */
static smrf_status_t segment(smrf_result_t *result, smrf_error_t *error, smrf_context_t *context,
                             smrf_arena_t *memory, smrf_input_t input, smrf_params_t params)
{
    params.want = SMRF_WANT_SEGMENTS | (has_depth(&input) ? SMRF_WANT_PLANES : 0);
    if (!input.right.data) {
        const int width = input.left.width, height = input.left.height;
        float *flat = SMRF_NEW(memory, float, width);
        if (!flat)
            return smrf_fail_memory(error);
        for (int x = 0; x < width; x++)
            flat[x] = 1;
        input.right = input.left;
        input.disparity = (smrf_map_f32_t){flat, width, height, .stride = 0};
        if (params.stereo == SMRF_STEREO_LAYERED && params.segmenter == SMRF_SEGMENTER_AUTO)
            params.segmenter = SMRF_SEGMENTER_MEANSHIFT;
        params.stereo = SMRF_STEREO_FAST;
        params.check_pair = false;
        params.rectified = SMRF_RECTIFIED_NO;
    }
    return smrf_infer(result, error, context, &input, &params);
}

static bool any_labelled(const smrf_truth_t *truths, int count)
{
    for (int i = 0; i < count; i++)
        if (truths[i].shares[0] > 0)
            return true;
    return false;
}

static bool keep_lessons(lessons_t *lessons, const smrf_result_t *result,
                         const smrf_labelled_frame_t *labelled, int class_count, bool gmms_only)
{
    const smrf_frame_t *frame = result->frame;
    const bool for_net = !gmms_only && frame->camera.fx > 0;
    const smrf_truth_t *truths =
        smrf_truth_make(for_net ? &lessons->memory : &lessons->frame_memory, &lessons->frame_memory,
                        result, labelled->labels, class_count);
    const smrf_surface_t *surfaces =
        has_depth(&labelled->input) ? smrf_surfaces_make(&lessons->frame_memory, frame) : NULL;
    if (!truths || lessons->frame_memory.failed ||
        !smrf_observations_add(&lessons->observations, &lessons->memory, frame, surfaces, truths))
        return false;
    return !for_net || !any_labelled(truths, frame->segments.count) ||
           smrf_example_make(&lessons->examples[lessons->example_count++], &lessons->memory, frame,
                             surfaces, truths);
}

static smrf_status_t read_frames(lessons_t *lessons, smrf_error_t *error, smrf_context_t *context,
                                 const smrf_model_t *model, const smrf_training_t *training)
{
    smrf_params_t params = smrf_params_default();
    params.stereo = training->stereo;
    params.segmenter = training->segmenter;
    params.model = model;
    for (int i = 0; i < training->frame_count; i++) {
        smrf_training_report(training, "measuring frames", i, training->frame_count);
        smrf_arena_reset(&lessons->frame_memory);
        smrf_labelled_frame_t frame = {0};
        smrf_result_t result;
        smrf_status_t status = training->load(&frame, error, training->user, i);
        if (status == SMRF_OK)
            status = segment(&result, error, context, &lessons->frame_memory, frame.input, params);
        if (status != SMRF_OK)
            return status;
        if (frame.labels.width != result.width || frame.labels.height != result.height)
            return smrf_fail(error, SMRF_UNUSABLE, "size_mismatch",
                             "the labels are %dx%d but left is %dx%d; they must be the same size",
                             frame.labels.width, frame.labels.height, result.width, result.height);
        if (!keep_lessons(lessons, &result, &frame, model->class_count, training->gmms_only))
            return smrf_fail_memory(error);
    }
    smrf_training_report(training, "measuring frames", training->frame_count,
                         training->frame_count);
    return SMRF_OK;
}

static smrf_status_t learn(smrf_model_t *model, smrf_error_t *error, smrf_context_t *context,
                           lessons_t *lessons, const smrf_training_t *training)
{
    smrf_gmms_learn(model, context->pool, &lessons->observations);
    if (!model->variants)
        return smrf_fail(error, SMRF_UNUSABLE, "no_labels",
                         "no frame has a pixel labelled with one of the classes");
    if (lessons->example_count > 0 &&
        !smrf_net_learn(model, context, &lessons->memory, lessons->examples, lessons->example_count,
                        training))
        return smrf_fail_memory(error);
    return SMRF_OK;
}

smrf_status_t smrf_train(smrf_model_t *model, smrf_error_t *error, smrf_context_t *context,
                         const smrf_training_t *training)
{
    lessons_t lessons = {.observations.random = {training->seed}};
    lessons.examples = SMRF_NEW(&lessons.memory, smrf_example_t, training->frame_count);
    smrf_status_t status = lessons.examples ? read_frames(&lessons, error, context, model, training)
                                            : smrf_fail_memory(error);
    if (status == SMRF_OK)
        status = learn(model, error, context, &lessons, training);
    smrf_arena_release(&lessons.frame_memory);
    smrf_arena_release(&lessons.memory);
    return status;
}
