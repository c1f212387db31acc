#include "core/learn/label/frames.h"

#include "core/camera/rectifier.h"
#include "core/render/street.h"

/* Two pixels for each of a scene's, which is all that the net reads. */
#define RENDERED_WIDTH 620
#define RENDERED_HEIGHT 188
#define FIRST_RENDERED_SEED 7000

int smrf_learner_limit_threads(const smrf_learner_t *learner)
{
    const int threads = smrf_pool_threads(learner->context->pool);
    if (learner->training->measures_alone)
        smrf_pool_limit(learner->context->pool, 1);
    return threads;
}

smrf_status_t smrf_learner_check_cancel(const smrf_learner_t *learner)
{
    const atomic_bool *cancel = learner->training->cancel;
    return cancel && atomic_load(cancel) ? smrf_fail(learner->error, SMRF_CANCELLED, "cancelled",
                                                     "the training was cancelled")
                                         : SMRF_OK;
}

smrf_status_t smrf_frame_render(smrf_measured_frame_t *frame, smrf_learner_t *learner, int index)
{
    smrf_arena_reset(&learner->frame_memory);
    smrf_street_t street = {0};
    const smrf_status_t status =
        smrf_render_varied(&street, learner->error, &learner->frame_memory, learner->context->pool,
                           RENDERED_WIDTH, RENDERED_HEIGHT, FIRST_RENDERED_SEED + (uint64_t)index);
    *frame = (smrf_measured_frame_t){
        .given = {.input = {.left = street.left, .right = street.right, .camera = street.camera},
                  .unchecked = true}};
    return status;
}

smrf_status_t smrf_frame_load(smrf_measured_frame_t *frame, smrf_learner_t *learner, int index)
{
    smrf_arena_reset(&learner->frame_memory);
    *frame = (smrf_measured_frame_t){0};
    const smrf_status_t status =
        learner->training->load(&frame->given, learner->error, learner->training->user, index);
    const smrf_map_u8_t labels = frame->given.labels;
    const smrf_image_t left = frame->given.input.left;
    if (status == SMRF_OK && labels.data &&
        (labels.width != left.width || labels.height != left.height))
        return smrf_fail(learner->error, SMRF_UNUSABLE, "size_mismatch",
                         "the labels are %dx%d but left is %dx%d; they must be the same size",
                         labels.width, labels.height, left.width, left.height);
    return status;
}

bool smrf_pair_with_itself(smrf_input_t *input, smrf_params_t *params, smrf_arena_t *arena)
{
    float *flat = SMRF_NEW(arena, float, input->left.width);
    for (int x = 0; flat && x < input->left.width; x++)
        flat[x] = 1;
    input->right = input->left;
    input->disparity = (smrf_map_f32_t){flat, input->left.width, input->left.height, .stride = 0};
    if (input->rectifier) { /* rectifying takes both views, so the image stays as it is */
        const smrf_lens_t *lens = &input->rectifier->rig.lens[0];
        input->camera = (smrf_camera_t){lens->fx, lens->fy, lens->cx, lens->cy, 0, 0};
        input->rectifier = NULL;
    }
    input->layout = SMRF_LAYOUT_BESIDE;
    input->camera.baseline_m = 0;
    if (params->stereo == SMRF_STEREO_LAYERED && params->segmenter == SMRF_SEGMENTER_AUTO)
        params->segmenter = SMRF_SEGMENTER_MEANSHIFT;
    params->stereo = SMRF_STEREO_FAST;
    params->check_pair = false;
    return flat != NULL;
}

smrf_status_t smrf_frame_measure(smrf_measured_frame_t *frame, smrf_learner_t *learner,
                                 smrf_variant_t variant)
{
    smrf_arena_t *arena = &learner->frame_memory;
    smrf_input_t input = frame->given.input;
    const bool depth = smrf_input_has_depth(&input);
    smrf_params_t params = smrf_params_default();
    params.stereo = learner->training->stereo;
    params.segmenter = learner->training->segmenter;
    params.model = learner->model;
    params.variant = variant;
    params.check_pair = !frame->given.unchecked;
    params.cancel = learner->training->cancel;
    params.want = SMRF_WANT_SEGMENTS | (depth ? SMRF_WANT_PLANES : 0) |
                  (variant == SMRF_VARIANT_AUTO ? 0 : SMRF_WANT_BELIEFS);
    if (!input.right.data && !smrf_pair_with_itself(&input, &params, arena))
        return smrf_fail_memory(learner->error);
    const smrf_status_t status =
        smrf_infer(&frame->result, learner->error, learner->context, &input, &params);
    if (status != SMRF_OK)
        return status;
    frame->surfaces = depth ? smrf_surfaces_make(arena, frame->result.frame) : NULL;
    if (frame->given.labels.data)
        frame->truths = smrf_truth_make(arena, &frame->result, frame->given.labels, learner->groups,
                                        learner->model->class_count);
    return arena->failed ? smrf_fail_memory(learner->error) : SMRF_OK;
}
