#include "host/inference.h"

#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/pipeline/pipeline.h"
#include "host/backbones.h"
#include "proto/api/state.h"
#include "proto/image/pair.h"
#include "proto/model/model_file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* What an artifact may take while it is written: maps, or else point clouds and whole views. */
#define MAP_BYTES_PER_PIXEL 12
#define VIEW_BYTES_PER_PIXEL 24
#define ENCODE_BYTES ((size_t)4 << 20)

/* The request's files by their use. One that was not sent has no name. */
typedef struct {
    smrf_image_file_t views[2], pair, mask, disparity, previous;
    smrf_calib_source_t calibration;
    smrf_bayer_t bayer;
} files_t;

static smrf_status_t add_calibration(smrf_calib_source_t *source, smrf_error_t *error,
                                     smrf_bytes_t bytes, const char *name)
{
    return smrf_calib_source_add(source, error, (smrf_calib_file_t){bytes.data, bytes.size}, name);
}

static smrf_status_t add_part(files_t *files, smrf_error_t *error, const smrf_part_t *part)
{
    if (strcmp(part->name, "calib") == 0)
        return add_calibration(&files->calibration, error, part->bytes, part->filename);
    const char *const names[] = {"left", "right", "pair", "mask", "disparity", SMRF_PREVIOUS_PART};
    smrf_image_file_t *const slots[] = {&files->views[0], &files->views[1],  &files->pair,
                                        &files->mask,     &files->disparity, &files->previous};
    for (int i = 0; i < SMRF_COUNT(names); i++) {
        if (strcmp(part->name, names[i]) != 0)
            continue;
        if (slots[i]->name)
            return smrf_fail(error, SMRF_MALFORMED, "repeated_part", "there are two %s parts",
                             names[i]);
        *slots[i] = (smrf_image_file_t){names[i], part->bytes};
        return SMRF_OK;
    }
    if (smrf_fields_find(smrf_option_fields, part->name))
        return smrf_fail(error, SMRF_MALFORMED, "unknown_part",
                         "%s is an option, not a part; put it in the query string, as in ?%s=...",
                         part->name, part->name);
    return smrf_fail(error, SMRF_MALFORMED, "unknown_part",
                     "there is no part \"%s\"; the parts are left, right, pair, calib, mask, "
                     "disparity and previous",
                     part->name);
}

static smrf_status_t sort_parts(files_t *files, smrf_error_t *error, const smrf_request_t *request)
{
    *files = (files_t){.calibration = smrf_options_calibration(&request->options),
                       .bayer = request->options.bayer};
    for (int i = 0; request->parts && i < request->parts->count; i++) {
        const smrf_status_t status = add_part(files, error, &request->parts->items[i]);
        if (status != SMRF_OK)
            return status;
    }
    const bool left = files->views[0].name || request->left.data;
    const bool right = files->views[1].name || request->right.data;
    if (files->pair.name && (left || right))
        return smrf_fail(error, SMRF_MALFORMED, "repeated_part",
                         "pair holds both views, so it cannot be sent with left or right");
    if (!files->pair.name && !(left && right))
        return smrf_fail(error, SMRF_MALFORMED, "missing_part",
                         "the part %s is missing; send left and right, or one side-by-side frame "
                         "as pair",
                         left ? "right" : "left");
    if (!request->stored_camera.data)
        return SMRF_OK;
    if (files->calibration.file_count)
        return smrf_fail(error, SMRF_MALFORMED, "two_calibrations",
                         "both camera=%s and a calib part were sent; use one of them",
                         request->options.camera);
    return add_calibration(&files->calibration, error, request->stored_camera, NULL);
}

/* Adds the file's decoding to the cost. A file that was not sent leaves size as it is. */
static smrf_status_t probe(smrf_image_t *size, smrf_request_cost_t *cost, smrf_error_t *error,
                           smrf_image_file_t file)
{
    if (!file.name)
        return SMRF_OK;
    smrf_image_header_t header;
    const bool both = strcmp(file.name, "pair") == 0;
    const smrf_status_t status = (both ? smrf_pair_probe : smrf_image_probe)(&header, error, file);
    if (status == SMRF_OK) {
        *size = (smrf_image_t){.width = header.width, .height = header.height};
        cost->bytes += header.decode_bytes;
    }
    return status;
}

static smrf_status_t check_view(smrf_error_t *error, const char *name, const smrf_image_t *view,
                                const smrf_image_t *left)
{
    if (smrf_max(view->width, view->height) > SMRF_MAX_SIDE ||
        view->width * view->height > SMRF_MAX_PIXELS)
        return smrf_fail_view_too_large(error, name, view->width, view->height);
    if (smrf_min(view->width, view->height) < SMRF_MIN_SIDE)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_size",
                         "%s is %dx%d; each side must be at least %d pixels", name, view->width,
                         view->height, SMRF_MIN_SIDE);
    if (view->width != left->width || view->height != left->height)
        return smrf_fail(error, SMRF_UNUSABLE, "size_mismatch",
                         "%s is %dx%d but left is %dx%d; they must be the same size", name,
                         view->width, view->height, left->width, left->height);
    return SMRF_OK;
}

static smrf_status_t measure(smrf_request_cost_t *cost, smrf_error_t *error, const files_t *files,
                             const smrf_request_t *request)
{
    *cost = (smrf_request_cost_t){0};
    smrf_image_t left = request->left, right = request->right, mask = {0};
    smrf_status_t status =
        probe(&left, cost, error, files->pair.name ? files->pair : files->views[0]);
    if (files->pair.name)
        right = left;
    smrf_image_t disparity = left;
    if (status == SMRF_OK)
        status = check_view(error, files->pair.name ? "each view of pair" : "left", &left, &left);
    if (status == SMRF_OK)
        status = probe(&right, cost, error, files->views[1]);
    if (status == SMRF_OK)
        status = check_view(error, "right", &right, &left);
    if (status == SMRF_OK)
        status = probe(&disparity, cost, error, files->disparity);
    if (status == SMRF_OK)
        status = check_view(error, "disparity", &disparity, &left);
    if (status == SMRF_OK)
        status = probe(&mask, cost, error, files->mask);
    cost->bytes += 2 * smrf_state_inflated_size(files->previous.bytes); /* as its buffer grows */
    cost->width = left.width;
    cost->height = left.height;
    if (status == SMRF_OK && files->bayer != SMRF_BAYER_NONE)
        cost->bytes += 2 * (3 * (size_t)left.width * (size_t)left.height); /* both, in colour */
    return status;
}

static smrf_params_t params_of(const smrf_request_t *request)
{
    smrf_params_t params = smrf_options_params(&request->options);
    /* Whichever artifact is asked for, the state holds the tracks that the outputs call for. */
    const unsigned want = request->want ? request->want : params.want;
    const bool sequence = request->options.sequence || want & SMRF_WANT_SEQUENCE ||
                          smrf_parts_find(request->parts, SMRF_PREVIOUS_PART, 0);
    params.want = smrf_want_with_needs(
        want | (sequence ? SMRF_WANT_SEQUENCE | (params.want & SMRF_WANT_OBJECTS) : 0));
    params.model =
        request->model ? smrf_model_view(request->model, request->options.classes) : NULL;
    params.cancel = request->cancel;
    return params;
}

/* NULL unless the request runs a large model's net. */
static const smrf_backbone_t *backbone_of(const smrf_params_t *params)
{
    const smrf_model_t *model = params->model;
    return model && smrf_model_splits_segments(model, params->variant) && smrf_infer_labels(params)
               ? model->net.backbone
               : NULL;
}

static smrf_status_t check_classes(smrf_error_t *error, const smrf_model_t *model,
                                   const smrf_options_t *options)
{
    const smrf_model_t *view = smrf_model_view(model, options->classes);
    if (!view && model->fine_view)
        return smrf_fail(error, SMRF_UNUSABLE, "classes_not_in_model",
                         "classes is %s, but this model has default and %s", options->classes,
                         model->fine.name);
    if (!view)
        return smrf_fail(error, SMRF_UNUSABLE, "classes_not_in_model",
                         "classes is %s, but this model has only its default classes",
                         options->classes);
    if (view != model && options->variant != SMRF_VARIANT_AUTO &&
        options->variant != SMRF_VARIANT_LEARNED)
        return smrf_fail(error, SMRF_UNUSABLE, "variant_not_in_model",
                         "variant is %s, but classes=%s needs variant=learned",
                         smrf_variant_name(options->variant), options->classes);
    return SMRF_OK;
}

static smrf_status_t check_needs(smrf_error_t *error, const smrf_request_t *request,
                                 bool calibrated)
{
    if (request->metric && !calibrated)
        return smrf_fail_uncalibrated(error, request->metric);
    const smrf_params_t params = params_of(request);
    if (params.want & SMRF_WANT_FREE_SPACE && !calibrated)
        return smrf_fail_uncalibrated(error, "outputs=free_space");
    smrf_status_t status =
        request->model ? check_classes(error, request->model, &request->options) : SMRF_OK;
    if (status == SMRF_OK)
        status = smrf_backbone_check(error, backbone_of(&params));
    if (status != SMRF_OK || !params.model ||
        !(params.want & (SMRF_WANT_LABELS | SMRF_WANT_BELIEFS)))
        return status;
    smrf_variant_t variant = params.variant;
    return smrf_model_settle_variant(&variant, error, params.model, params.variant, calibrated);
}

/* All that needs no pixels. The caller releases the calibration, which starts as zeros. */
static smrf_status_t prepare(files_t *files, smrf_calibration_t *calibration,
                             smrf_request_cost_t *cost, smrf_error_t *error,
                             const smrf_request_t *request)
{
    smrf_status_t status = sort_parts(files, error, request);
    if (status == SMRF_OK)
        status = measure(cost, error, files, request);
    if (status == SMRF_OK)
        status = smrf_calibration_read(calibration, error, &files->calibration);
    if (status == SMRF_OK)
        status = smrf_calibration_check_size(error, calibration, cost->width, cost->height);
    if (status == SMRF_OK)
        status = check_needs(error, request, calibration->mode_count > 0);
    return status;
}

smrf_status_t smrf_request_check(smrf_request_cost_t *cost, smrf_error_t *error,
                                 const smrf_request_t *request)
{
    files_t files;
    smrf_calibration_t calibration = {0};
    smrf_status_t status = prepare(&files, &calibration, cost, error, request);
    const bool stacked = calibration.layout != SMRF_LAYOUT_BESIDE;
    smrf_calibration_release(&calibration);
    if (status != SMRF_OK)
        return status;
    const smrf_params_t params = params_of(request);
    cost->bytes += stacked ? smrf_infer_bytes(cost->height, cost->width, &params) : 0;
    /* What was made of the body before it came here: decoded base64, or inflated pixels. */
    cost->bytes += request->parts ? request->parts->storage.size : 0;
    cost->bytes += (size_t)(request->left.stride + request->right.stride) * (size_t)cost->height;
    const bool views = request->metric || (params.want & SMRF_WANT_RECTIFIED);
    const size_t pixel_bytes = views ? VIEW_BYTES_PER_PIXEL : MAP_BYTES_PER_PIXEL;
    cost->bytes += smrf_infer_bytes(cost->width, cost->height, &params) + ENCODE_BYTES +
                   pixel_bytes * (size_t)cost->width * (size_t)cost->height;
    return SMRF_OK;
}

static smrf_status_t decode_views(smrf_image_t views[2], smrf_error_t *error,
                                  smrf_workspace_t *workspace, const files_t *files)
{
    smrf_arena_t *const arenas[2] = {&workspace->views[0], &workspace->views[1]};
    if (files->views[0].name && files->views[1].name)
        return smrf_image_decode_pair(views, error, arenas, workspace->context->pool, files->views);
    if (files->pair.name)
        return smrf_pair_decode(views, error, arenas, workspace->context->pool, files->pair);
    /* Otherwise at least one view came as pixels. */
    const int side = files->views[1].name != NULL;
    const smrf_image_file_t file = files->views[side];
    return file.name ? smrf_image_decode(&views[side], error, arenas[0], file) : SMRF_OK;
}

static smrf_status_t decode(smrf_input_t *input, smrf_calibration_t *calibration,
                            smrf_error_t *error, smrf_workspace_t *workspace, const files_t *files)
{
    smrf_arena_reset(&workspace->views[0]);
    smrf_arena_reset(&workspace->views[1]);
    smrf_fitted_camera_release(&workspace->camera);

    smrf_image_t views[2] = {input->left, input->right}, mask;
    smrf_status_t status = decode_views(views, error, workspace, files);
    for (int side = 0; side < 2 && status == SMRF_OK; side++)
        status = smrf_demosaic(&views[side], error, &workspace->views[side], files->bayer,
                               side ? "right" : "left");
    if (status == SMRF_OK && files->disparity.name)
        status =
            smrf_disparity_decode(&input->disparity, error, &workspace->views[0], files->disparity);
    if (status == SMRF_OK && files->mask.name)
        status = smrf_mask_decode(&mask, error, &workspace->views[1], files->mask);
    if (status == SMRF_OK && files->mask.name)
        status = smrf_calibration_set_mask(calibration, error, &mask);
    if (status == SMRF_OK)
        status = smrf_calibration_fit(&workspace->camera, error, calibration, views[0].width,
                                      views[0].height, workspace->rectifiers);
    input->left = views[0];
    input->right = views[1];
    input->camera = workspace->camera.camera;
    input->layout = workspace->camera.layout;
    input->rectifier = workspace->camera.rectifier;
    input->mask = workspace->camera.mask;
    return status;
}

static smrf_status_t infer(smrf_result_t *result, smrf_error_t *error, smrf_workspace_t *workspace,
                           smrf_input_t input, const smrf_params_t *params,
                           const smrf_request_t *request)
{
    const smrf_part_t *part = smrf_parts_find(request->parts, SMRF_PREVIOUS_PART, 0);
    smrf_buffer_t sent = {0};
    smrf_status_t status = part ? smrf_state_inflate(&sent, error, part->bytes) : SMRF_OK;
    const smrf_bytes_t previous = part ? smrf_buffer_bytes(&sent) : request->previous;
    input.previous = previous.data;
    input.previous_size = previous.size;
    input.has_time = !isnan(request->options.time_s);
    input.time_s = request->options.time_s;
    input.interval_s = request->options.frame_rate > 0 ? 1 / request->options.frame_rate : 0;
    if (status == SMRF_OK)
        status = smrf_infer(result, error, workspace->context, &input, params);
    smrf_buffer_release(&sent);
    return status;
}

static void add_warning(smrf_result_t *result, const char *text)
{
    if (*text && result->warning_count < SMRF_MAX_WARNINGS)
        snprintf(result->warnings[result->warning_count++], sizeof result->warnings[0], "%s", text);
}

/* A mosaic's pattern can also be what makes the pair check refuse it. */
static void mention_mosaic(smrf_result_t *result, smrf_error_t *error, smrf_status_t status)
{
    static const char advice[] =
        "left looks like a Bayer mosaic, and was read as a grey picture; name its pattern with "
        "bayer=rggb, grbg, gbrg or bggr";
    if (status == SMRF_OK)
        add_warning(result, advice);
    else if (status == SMRF_UNUSABLE)
        smrf_error_set(error, status, error->code, "%s. Also, %s", error->detail, advice);
}

smrf_status_t smrf_request_decode(smrf_input_t *input, smrf_error_t *error,
                                  smrf_workspace_t *workspace, const smrf_request_t *request)
{
    files_t files;
    smrf_request_cost_t cost;
    smrf_calibration_t calibration = {0};
    *input = (smrf_input_t){.left = request->left, .right = request->right};
    const smrf_params_t params = params_of(request);
    smrf_status_t status = prepare(&files, &calibration, &cost, error, request);
    if (status == SMRF_OK)
        status = smrf_backbone_load(error, backbone_of(&params));
    if (status == SMRF_OK)
        status = decode(input, &calibration, error, workspace, &files);
    smrf_calibration_release(&calibration);
    return status;
}

smrf_status_t smrf_request_run(smrf_answer_t *answer, smrf_error_t *error,
                               smrf_workspace_t *workspace, const smrf_request_t *request)
{
    const double start_ms = smrf_now_ms();
    const smrf_params_t params = params_of(request);
    smrf_input_t input;
    smrf_status_t status = smrf_request_decode(&input, error, workspace, request);
    if (status != SMRF_OK)
        return status;

    const smrf_part_t *left = smrf_parts_find(request->parts, "pair", 0);
    left = left ? left : smrf_parts_find(request->parts, "left", 0);
    *answer = (smrf_answer_t){
        .model = params.model,
        .left = input.left,
        .name = left && left->filename[0] ? left->filename : NULL,
        .cancel = request->cancel,
        .outputs = request->options.outputs,
        .min_confidence = request->options.min_confidence,
        .decode_ms = smrf_now_ms() - start_ms,
    };
    const char *named = *request->options.model ? request->options.model : SMRF_DEFAULT_MODEL_NAME;
    snprintf(answer->model_name, sizeof answer->model_name, "%s",
             request->model_name ? request->model_name : named);
    smrf_result_t *result = &answer->result;
    status = infer(result, error, workspace, input, &params, request);
    if (status == SMRF_OK)
        add_warning(result, workspace->camera.warning);
    if (request->options.bayer == SMRF_BAYER_NONE && smrf_looks_like_mosaic(&input.left))
        mention_mosaic(result, error, status);
    return status;
}
