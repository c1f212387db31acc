/* The whole job, as a list of stages. */
#include "core/pipeline/pipeline.h"

#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "core/camera/rectifier.h"
#include "core/camera/stacked.h"
#include "core/frame/stages.h"
#include "core/model/model.h"

#include <string.h>

/* What a call has to do, worked out once from its input and parameters. */
enum {
    GREY = 1 << 0,
    RAW = 1 << 1,
    COLOUR = 1 << 2,
    OWN_MATCHER = 1 << 3,
    GIVEN_MATCHES = 1 << 4,
    SLIC = 1 << 5,
    MEANSHIFT = 1 << 6,
    PLANES = 1 << 7,
    PCBP = 1 << 8,
    LAYERED = 1 << 9,
    DISPARITY_MAP = 1 << 10,
    BELIEFS = 1 << 11,
    SEGMENT_MAP = 1 << 12,
    LABEL_MAP = 1 << 13,
    RESTORE = 1 << 14,
    BOUNDARIES = 1 << 15,
    VARIANT = 1 << 16,
    CHECK = 1 << 17,
    UNDO_SHIFT = 1 << 18,
    ROTATE_BACK = 1 << 19,
    ROTATED_MATCHES = 1 << 20,
    OBJECTS = 1 << 21,
    FREE_SPACE = 1 << 22,
    SEQUENCE = 1 << 23,
    TRACKS = 1 << 24,

    /* The stages that come before any depth is found, and after all of it. */
    OPENING = VARIANT | RAW,
    CLOSING = UNDO_SHIFT | RESTORE,
};

static const struct {
    const char *name; /* in the timings; stages with one name add up */
    smrf_stage_fn *run;
    unsigned when;
} stages[] = {
    {"potentials", smrf_label_choose_variant, VARIANT},
    {"rectify", smrf_rectify_pair, RAW},
    {"paint", smrf_rotate_maps_back, ROTATE_BACK},
    {"colour", smrf_make_grey, GREY},
    {"check", smrf_check_pair, CHECK},
    {"colour", smrf_make_luv, COLOUR},
    {"match", smrf_match, OWN_MATCHER},
    {"match", smrf_match_from_input, GIVEN_MATCHES},
    {"match", smrf_match_from_result, ROTATED_MATCHES},
    {"segments", smrf_segment_slic, SLIC},
    {"segments", smrf_segment_meanshift, MEANSHIFT},
    {"sequence", smrf_sequence_find_motion, SEQUENCE},
    {"planes", smrf_fit_planes, PLANES},
    {"planes", smrf_label_boundaries, BOUNDARIES},
    {"pcbp", smrf_pcbp_solve, PCBP},
    {"layered", smrf_layered_solve, LAYERED},
    {"disparity", smrf_paint_disparity, DISPARITY_MAP},
    {"sequence", smrf_sequence_find_flow, SEQUENCE},
    {"potentials", smrf_label_potentials, BELIEFS},
    {"beliefs", smrf_label_beliefs, BELIEFS},
    {"objects", smrf_find_ground, OBJECTS | FREE_SPACE},
    {"objects", smrf_separate_objects, OBJECTS},
    {"free_space", smrf_find_free_space, FREE_SPACE},
    {"paint", smrf_paint_segments, SEGMENT_MAP},
    {"paint", smrf_undo_shift, UNDO_SHIFT},
    {"paint", smrf_restore_view, RESTORE},
    {"paint", smrf_paint_labels, LABEL_MAP},
    {"objects", smrf_describe_objects, OBJECTS},
    {"sequence", smrf_sequence_track_objects, TRACKS},
    {"sequence", smrf_sequence_write_state, SEQUENCE},
};

bool smrf_infer_labels(const smrf_params_t *params)
{
    /* Segments and planes are the same whether or not labels are wanted. */
    const unsigned split = smrf_model_splits_segments(params->model, params->variant)
                               ? SMRF_WANT_SEGMENTS | SMRF_WANT_PLANES
                               : 0;
    return smrf_want_with_needs(params->want) & (SMRF_WANT_BELIEFS | SMRF_WANT_LABELS | split);
}

static unsigned plan(const smrf_input_t *input, const smrf_params_t *params)
{
    const unsigned want = params->want;
    const bool layered = params->stereo == SMRF_STEREO_LAYERED;
    const bool slic = params->segmenter != SMRF_SEGMENTER_MEANSHIFT;
    const bool disparity_map = want & (SMRF_WANT_DISPARITY | SMRF_WANT_CONFIDENCE);
    const bool beliefs = smrf_infer_labels(params);
    const bool planes = beliefs || (want & (SMRF_WANT_PLANES | SMRF_WANT_CONFIDENCE)) ||
                        (disparity_map && params->stereo != SMRF_STEREO_SGM);
    const bool segments = planes || (want & SMRF_WANT_SEGMENTS);
    const bool matches = (segments && slic) || ((planes || disparity_map) && !layered);

    unsigned todo = GREY | CHECK | UNDO_SHIFT;
    todo |= input->rectifier ? RAW | RESTORE : 0;
    todo |= input->mask.data ? RESTORE : 0;
    todo |= segments || matches ? COLOUR : 0;
    todo |= matches ? (input->disparity.data ? GIVEN_MATCHES : OWN_MATCHER) : 0;
    todo |= segments ? (slic ? SLIC : MEANSHIFT) : 0;
    todo |= planes ? (layered ? LAYERED : PLANES) : 0;
    todo |= planes && params->stereo == SMRF_STEREO_PCBP ? PCBP : 0;
    todo |= (todo & PCBP) || (planes && !layered && (want & SMRF_WANT_PLANES)) ? BOUNDARIES : 0;
    todo |= disparity_map ? DISPARITY_MAP : 0;
    todo |= beliefs ? VARIANT | BELIEFS : 0;
    todo |= want & (SMRF_WANT_SEGMENTS | SMRF_WANT_LABELS) ? SEGMENT_MAP : 0;
    todo |= want & SMRF_WANT_LABELS ? LABEL_MAP : 0;
    todo |= want & SMRF_WANT_OBJECTS ? OBJECTS : 0;
    todo |= want & SMRF_WANT_FREE_SPACE ? FREE_SPACE : 0;
    todo |= want & SMRF_WANT_SEQUENCE ? SEQUENCE | (want & SMRF_WANT_OBJECTS ? TRACKS : 0) : 0;
    return todo;
}

static smrf_status_t check_size(smrf_error_t *error, const char *name, int width, int height,
                                const smrf_image_t *left)
{
    if (width == left->width && height == left->height)
        return SMRF_OK;
    return smrf_fail(error, SMRF_UNUSABLE, "size_mismatch",
                     "%s is %dx%d but left is %dx%d; they must be the same size", name, width,
                     height, left->width, left->height);
}

static smrf_status_t check_input(smrf_error_t *error, const smrf_input_t *input,
                                 const smrf_params_t *params)
{
    const smrf_image_t *left = &input->left, *right = &input->right;
    if (!left->data || !right->data || (left->channels != 1 && left->channels != 3) ||
        (right->channels != 1 && right->channels != 3))
        return smrf_fail(error, SMRF_MALFORMED, "bad_image",
                         "left and right must each have pixels of 1 or 3 channels");
    if (smrf_min(left->width, left->height) < SMRF_MIN_SIDE ||
        smrf_max(left->width, left->height) > SMRF_MAX_SIDE)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_size",
                         "left is %dx%d; each side must be from %d to %d pixels", left->width,
                         left->height, SMRF_MIN_SIDE, SMRF_MAX_SIDE);
    if (params->max_disparity < 0 || params->max_disparity > SMRF_MAX_DISPARITY)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "max_disparity is %d; it must be from 0 to %d", params->max_disparity,
                         SMRF_MAX_DISPARITY);
    const int highest_min = params->max_disparity ? params->max_disparity - 1 : SMRF_MAX_DISPARITY;
    const int lowest_min = params->max_disparity - SMRF_MAX_DISPARITY;
    if (params->has_min_disparity &&
        (params->min_disparity < lowest_min || params->min_disparity > highest_min))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "min_disparity is %d; with max_disparity at %d it must be from %d to %d",
                         params->min_disparity, params->max_disparity, lowest_min, highest_min);
    if (input->disparity.data && params->stereo == SMRF_STEREO_LAYERED)
        return smrf_fail(error, SMRF_UNUSABLE, "disparity_unused",
                         "stereo=layered does its own matching, so it cannot use the disparity "
                         "that was sent; leave that out, or choose fast or pcbp");
    if (params->want & SMRF_WANT_FREE_SPACE && !input->rectifier && !(input->camera.baseline_m > 0))
        return smrf_fail(error, SMRF_UNUSABLE, "calibration_required",
                         "free space is in metres, so it needs a calibration");
    smrf_status_t status = check_size(error, "right", right->width, right->height, left);
    if (status == SMRF_OK && input->mask.data)
        status = check_size(error, "mask", input->mask.width, input->mask.height, left);
    if (status == SMRF_OK && input->disparity.data)
        status =
            check_size(error, "disparity", input->disparity.width, input->disparity.height, left);
    return status;
}

static void add_timing(smrf_result_t *result, const char *name, double ms)
{
    int slot = 0;
    while (slot < result->stage_count && strcmp(result->stages[slot].name, name) != 0)
        slot++;
    result->stage_count = smrf_max(result->stage_count, slot + 1);
    result->stages[slot].name = name;
    result->stages[slot].ms += ms;
}

static smrf_status_t run_stages(smrf_frame_t *frame, unsigned todo)
{
    for (int i = 0; i < SMRF_COUNT(stages); i++) {
        if (!(stages[i].when & todo))
            continue;
        const double start = smrf_now_ms();
        const smrf_status_t status = stages[i].run(frame);
        smrf_arena_reset(&frame->context->scratch);
        add_timing(frame->result, stages[i].name, smrf_now_ms() - start);
        /* A cancelled stage may stop half way, and need not say so. */
        if (smrf_frame_cancelled(frame))
            return smrf_fail(frame->error, SMRF_CANCELLED, "cancelled", "the work was cancelled");
        if (status != SMRF_OK)
            return status;
    }
    return SMRF_OK;
}

/* Checks the pair and paints its disparity on a rotated copy of the frame, and leaves frame with
 * the shift that this found. */
static smrf_status_t find_stacked_depth(smrf_frame_t *frame)
{
    smrf_input_t input = *frame->input;
    smrf_params_t params = *frame->params;
    params.want &= SMRF_WANT_CONFIDENCE;
    params.want |= frame->params->want & ~(unsigned)SMRF_WANT_RECTIFIED ? SMRF_WANT_DISPARITY : 0;
    smrf_frame_t rotated = *frame;
    rotated.input = &input;
    rotated.params = &params;
    smrf_status_t status = smrf_rotate_frame(&rotated, &input.disparity);
    if (status == SMRF_OK)
        status = run_stages(&rotated, GREY | CHECK);
    /* With a calibration, stages would look for the sky at the top. */
    rotated.camera.baseline_m = 0;
    if (status == SMRF_OK)
        status = run_stages(&rotated,
                            plan(&input, &params) & ~(unsigned)(OPENING | GREY | CHECK | CLOSING));
    frame->shift = rotated.shift;
    frame->camera.doffs = rotated.camera.doffs;
    /* Disparity down the columns goes with fy, but depth is everywhere worked out with fx. */
    if (frame->camera.baseline_m > 0)
        frame->camera.baseline_m *= frame->camera.fy / frame->camera.fx;
    return status;
}

/* Segments, planes and labels are found upright, from that disparity. */
static smrf_status_t run_stacked(smrf_frame_t *frame, smrf_params_t *params)
{
    smrf_status_t status = run_stages(frame, plan(frame->input, params) & OPENING);
    if (status == SMRF_OK)
        status = find_stacked_depth(frame);
    if (status != SMRF_OK)
        return status;
    params->stereo = SMRF_STEREO_FAST;
    params->want &= ~(unsigned)(SMRF_WANT_DISPARITY | SMRF_WANT_CONFIDENCE);
    const unsigned todo = plan(frame->input, params),
                   matches = todo & (OWN_MATCHER | GIVEN_MATCHES);
    return run_stages(frame, (todo & ~(OPENING | CHECK | matches)) | ROTATE_BACK |
                                 (matches ? ROTATED_MATCHES : 0));
}

static void publish(smrf_result_t *result, const smrf_frame_t *frame)
{
    result->frame = frame;
    result->rectified_left = frame->left;
    result->rectified_right = frame->right;
    result->segment_count = frame->segments.count;
    result->edge_count = frame->segments.edge_count;
    result->edges = frame->segments.edges;
    result->boundaries = frame->boundaries;
}

/* A dense net cuts the segments at its own borders, and the refiner needs only rough planes. The
 * papers' methods have the segments alone to go by. */
static smrf_segmenter_t settle_segmenter(const smrf_params_t *params)
{
    if (params->segmenter == SMRF_SEGMENTER_AUTO && params->stereo == SMRF_STEREO_LAYERED)
        return SMRF_SEGMENTER_MEANSHIFT;
    if (params->segmenter != SMRF_SEGMENTER_AUTO && params->segmenter != SMRF_SEGMENTER_SLIC)
        return params->segmenter;
    const bool by_segments =
        params->stereo == SMRF_STEREO_PCBP || params->stereo == SMRF_STEREO_LAYERED ||
        (params->model && !smrf_model_splits_segments(params->model, params->variant));
    return by_segments ? SMRF_SEGMENTER_FINE : SMRF_SEGMENTER_SLIC;
}

smrf_params_t smrf_params_default(void)
{
    return (smrf_params_t){
        .want = SMRF_WANT_LABELS | SMRF_WANT_DISPARITY | SMRF_WANT_SEGMENTS | SMRF_WANT_BELIEFS,
        .check_pair = true,
        .beta = -1,
    };
}

smrf_status_t smrf_infer(smrf_result_t *result, smrf_error_t *error, smrf_context_t *context,
                         const smrf_input_t *input, const smrf_params_t *params)
{
    const double start = smrf_now_ms();
    *result = (smrf_result_t){.width = input->left.width, .height = input->left.height};
    smrf_status_t status = check_input(error, input, params);
    if (status != SMRF_OK)
        return status;

    smrf_params_t settled = *params;
    settled.want = smrf_want_with_needs(params->want);
    settled.segmenter = settle_segmenter(params);

    smrf_arena_reset(&context->kept);
    smrf_arena_reset(&context->scratch);
    smrf_frame_t *frame = SMRF_NEW(&context->kept, smrf_frame_t, 1);
    if (!frame)
        return smrf_fail_memory(error);
    *frame = (smrf_frame_t){
        .context = context,
        .input = input,
        .params = &settled,
        .result = result,
        .error = error,
        .width = input->left.width,
        .height = input->left.height,
        .camera = input->camera,
        .left = input->left,
        .right = input->right,
    };
    result->layout = input->rectifier ? input->rectifier->rig.layout : input->layout;
    status = result->layout == SMRF_LAYOUT_BESIDE ? run_stages(frame, plan(input, &settled))
                                                  : run_stacked(frame, &settled);
    frame->rectifier = NULL;
    frame->input = NULL;
    frame->params = NULL;
    if (status == SMRF_OK)
        publish(result, frame);
    result->compute_ms = smrf_now_ms() - start;
    return status;
}
