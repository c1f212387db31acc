#include "tests/unit/host/cases.h"

#include "core/base/random.h"
#include "core/camera/rectifier.h"
#include "proto/model/model_file.h"
#include "tests/support/check.h"

#include <string.h>

const infer_case_t infer_cases[] = {
    {"fast", .kind = PAIR_NOISE},
    {"sgm", .stereo = SMRF_STEREO_SGM, .variant = SMRF_VARIANT_NW3D_E3D},
    {"pcbp", .stereo = SMRF_STEREO_PCBP},
    {"best", .stereo = SMRF_STEREO_BEST},
    {"layered", .stereo = SMRF_STEREO_LAYERED, .variant = SMRF_VARIANT_NW2D_EP},
    {"raw", .raw = true},
    {"given", .given_disparity = true},
    {"negative", .kind = PAIR_NEGATIVE},
    {"tiles", .kind = PAIR_TILES},
    {"stacked", .layout = SMRF_LAYOUT_ABOVE},
    {"stacked and raw", .stereo = SMRF_STEREO_PCBP, .layout = SMRF_LAYOUT_BELOW, .raw = true},
    {0},
};

static const smrf_model_t *built_in_model(void)
{
    static smrf_model_t *model;
    smrf_error_t error;
    CHECK(model || smrf_model_read_default(&model, &error) == SMRF_OK);
    return model;
}

static smrf_image_t make_view(smrf_arena_t *arena, pair_kind_t kind, int width, int height,
                              int first_column)
{
    const smrf_map_u8_t bytes = smrf_arena_map_u8(arena, 3 * width, height);
    CHECK(bytes.data);
    const int period = kind == PAIR_TILES ? 16 : 1 << 16;
    for (int y = 0; y < height; y++) {
        for (ptrdiff_t x = 0; x < width; x++) {
            smrf_random_t random = {(uint64_t)(y % period) << 16 |
                                    (uint64_t)((x + first_column) % period)};
            const uint64_t colour = kind == PAIR_BLACK ? 0 : smrf_random_next(&random);
            memcpy(SMRF_ROW(bytes, y) + 3 * x, &colour, 3);
        }
    }
    return (smrf_image_t){bytes.data, width, height, 3, bytes.stride};
}

static smrf_rectifier_t *make_rectifier(const smrf_input_t *input)
{
    const smrf_camera_t *camera = &input->camera;
    const smrf_lens_t lens = {.fx = camera->fx,
                              .fy = camera->fy,
                              .cx = camera->cx,
                              .cy = camera->cy,
                              .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    const smrf_rig_t rig = {input->left.width, input->left.height,      {lens, lens},
                            .camera = *camera, .layout = input->layout, .fisheye_camera = *camera};
    smrf_rectifier_t *rectifier = smrf_rectifier_acquire(NULL, &rig);
    CHECK(rectifier);
    return rectifier;
}

void infer_call_init(infer_call_t *call, const infer_case_t *chosen, int width, int height)
{
    *call = (infer_call_t){.params = smrf_params_default()};
    smrf_input_t *input = &call->input;
    input->left = make_view(&call->pixels, chosen->kind, width, height, 8);
    input->right = make_view(&call->pixels, chosen->kind, width, height,
                             chosen->kind == PAIR_NEGATIVE ? 0 : 10);
    /* A short lens gives the most segments. */
    input->camera = (smrf_camera_t){100, 100, width / 2.0, height / 2.0, 0.2, chosen->raw ? 0 : 12};
    input->layout = chosen->layout;
    if (chosen->raw)
        input->rectifier = call->rectifier = make_rectifier(input);
    if (chosen->given_disparity) {
        input->disparity = smrf_arena_map_f32(&call->pixels, width, height);
        for (ptrdiff_t i = 0; i < input->disparity.stride * height; i++)
            input->disparity.data[i] = 2;
    }
    call->params.want |= SMRF_WANT_CONFIDENCE | SMRF_WANT_PLANES | SMRF_WANT_RECTIFIED |
                         SMRF_WANT_OBJECTS | SMRF_WANT_FREE_SPACE;
    call->params.stereo = chosen->stereo;
    call->params.variant = chosen->variant;
    call->params.rectified = chosen->raw ? SMRF_RECTIFIED_AUTO : SMRF_RECTIFIED_YES;
    call->params.check_pair = chosen->layout == SMRF_LAYOUT_BESIDE;
    call->params.model = built_in_model();
}

void infer_call_release(infer_call_t *call)
{
    smrf_rectifier_release(call->rectifier);
    smrf_arena_release(&call->pixels);
}
