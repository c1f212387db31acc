#include "host/privacy/blurring.h"

#include "core/privacy/blur.h"
#include "proto/calib/mask.h"
#include "proto/image/image.h"
#include "proto/image/write.h"

#include <string.h>

#define BYTES_PER_PIXEL 32 /* a mirrored view, an integral image, the mask, and the PNG files */

/* The same rig under the quickest methods. A pair that does not match is still blurred. Without
 * smoothing, the surroundings cannot outvote a small figure. */
static smrf_request_t request_for_marks(const smrf_blurring_t *blurring,
                                        const smrf_request_t *given)
{
    smrf_request_t request = {
        .options = smrf_options_default(),
        .model = blurring->model,
        .stored_camera = given->stored_camera,
        .parts = given->parts,
        .want = SMRF_WANT_SEGMENTS | SMRF_WANT_BELIEFS | SMRF_WANT_DISPARITY,
        .cancel = blurring->cancel,
    };
    request.options.numbers = given->options.numbers;
    request.options.baseline_unit = given->options.baseline_unit;
    request.options.layout = given->options.layout;
    request.options.rectified = given->options.rectified;
    request.options.alpha = given->options.alpha;
    request.options.check_pair = false;
    request.options.beta = 0;
    return request;
}

static smrf_status_t keep_parts(smrf_parts_t *kept, smrf_error_t *error, const smrf_parts_t *parts,
                                bool with_views)
{
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < parts->count && status == SMRF_OK; i++) {
        const smrf_part_t *part = &parts->items[i];
        if (strcmp(part->name, "calib") == 0 || (with_views && smrf_part_is_view(part)))
            status = smrf_parts_add(kept, error, part->name, part->filename, part->bytes);
    }
    return status;
}

smrf_status_t smrf_blur_cost(size_t *bytes, smrf_error_t *error, const smrf_blurring_t *blurring,
                             const smrf_request_t *given)
{
    smrf_parts_t parts = {0};
    smrf_request_t request = request_for_marks(blurring, given);
    request.parts = &parts;
    request.options.bayer = given->options.bayer;
    smrf_request_cost_t cost = {0};
    smrf_status_t status = keep_parts(&parts, error, given->parts, true);
    if (status == SMRF_OK)
        status = smrf_request_check(&cost, error, &request);
    *bytes = cost.bytes + BYTES_PER_PIXEL * (size_t)cost.width * (size_t)cost.height;
    return status;
}

static smrf_status_t find_marks(smrf_marks_t *marks, smrf_error_t *error, smrf_arena_t *arena,
                                const smrf_blurring_t *blurring, const smrf_request_t *given,
                                const smrf_image_t views[2])
{
    smrf_parts_t calibration = {0};
    smrf_request_t request = request_for_marks(blurring, given);
    request.parts = &calibration;
    request.left = views[0];
    request.right = views[1];
    smrf_workspace_t *workspace = blurring->workspace;
    smrf_answer_t answer;
    smrf_status_t status = keep_parts(&calibration, error, given->parts, false);
    if (status == SMRF_OK)
        status = smrf_request_run(&answer, error, workspace, &request);
    if (status != SMRF_OK)
        return status;
    if (!smrf_marks_init(marks, arena, views[0].width, views[0].height))
        return smrf_fail_memory(error);
    smrf_marks_add_pair(marks, &answer.result, blurring->model, workspace->camera.rectifier);
    if (blurring->labels.data)
        smrf_marks_add_labels(marks, blurring->labels, blurring->classes);
    smrf_params_t params = smrf_options_params(&request.options);
    params.model = blurring->model;
    params.cancel = blurring->cancel;
    for (int side = 0; side < 2 && status == SMRF_OK; side++)
        status = smrf_marks_add_view(marks, error, workspace->context, &params, side, views[side]);
    smrf_marks_share(marks);
    return status;
}

smrf_status_t smrf_blur_views(const smrf_image_t views[2], smrf_error_t *error, smrf_arena_t *arena,
                              const smrf_blurring_t *blurring, const smrf_request_t *request)
{
    smrf_marks_t marks;
    const smrf_status_t status = find_marks(&marks, error, arena, blurring, request, views);
    for (int side = 0; side < 2 && status == SMRF_OK; side++)
        if (!smrf_blur_marked(views[side], arena, &marks, side))
            return smrf_fail_memory(error);
    return status;
}

smrf_status_t smrf_redraw_mask(smrf_buffer_t *png, smrf_error_t *error, smrf_arena_t *arena,
                               const smrf_part_t *part)
{
    smrf_image_t picture;
    smrf_calibration_t masked = {0};
    smrf_status_t status =
        smrf_mask_decode(&picture, error, arena, (smrf_image_file_t){part->name, part->bytes});
    if (status == SMRF_OK)
        status = smrf_calibration_set_mask(&masked, error, &picture);
    if (status != SMRF_OK)
        return status;
    const ptrdiff_t pixels = (ptrdiff_t)picture.width * picture.height;
    const smrf_map_u8_t map = {SMRF_ZERO(arena, uint8_t, pixels), picture.width, picture.height,
                               picture.width};
    if (map.data) {
        smrf_calib_mask_paint(&map, &masked.mask);
        for (ptrdiff_t i = 0; i < pixels; i++)
            map.data[i] *= UINT8_MAX;
        smrf_png_write_u8(png, map);
    }
    smrf_calibration_release(&masked);
    return map.data ? smrf_buffer_check(png, error) : smrf_fail_memory(error);
}
