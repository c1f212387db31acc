#include "core/label/net/net.h"
#include "tests/support/check.h"
#include "tests/unit/host/cases.h"

#define MEGABYTE 1048576.0

/* The arenas take memory in whole blocks, which at these sizes would hide a wrong term. So what was
 * asked of them is held to the bound without its allowance for that. Returns the ratio. */
static double check_bound(const infer_case_t *chosen, int width, int height, int max_disparity)
{
    infer_call_t call;
    infer_call_init(&call, chosen, width, height);
    call.params.max_disparity = max_disparity;
    /* One fixed range keeps the matcher's term from covering for the others. */
    call.params.has_min_disparity = max_disparity > 0 && chosen->kind != PAIR_NEGATIVE;
    smrf_context_t *context = smrf_context_create(4, SMRF_ISA_BEST);
    smrf_result_t result;
    smrf_error_t error;
    CHECK_THAT(smrf_infer(&result, &error, context, &call.input, &call.params) == SMRF_OK, "%s: %s",
               chosen->name, error.detail);
    size_t bound = smrf_infer_bytes(width, height, &call.params);
    if (chosen->layout != SMRF_LAYOUT_BESIDE)
        bound += smrf_infer_bytes(height, width, &call.params);
    const double asked = (double)(context->kept.most_used + context->scratch.most_used);
    const double allowed = (double)(bound - SMRF_CONTEXT_SLACK_BYTES);
    CHECK_THAT(asked <= allowed && smrf_context_bytes(context) <= bound,
               "%s at %dx%d asked for %.1f MB of %.1f, and holds %.1f of %.1f", chosen->name, width,
               height, asked / MEGABYTE, allowed / MEGABYTE,
               (double)smrf_context_bytes(context) / MEGABYTE, (double)bound / MEGABYTE);
    smrf_context_destroy(context);
    infer_call_release(&call);
    return asked / allowed;
}

TEST(every_path_keeps_to_the_bound_and_uses_a_fair_part_of_it)
{
    for (const infer_case_t *chosen = infer_cases; chosen->name; chosen++) {
        const double used = check_bound(chosen, 1024, 512, 8);
        CHECK_THAT(used > 0.1, "%s uses only %.2f of its bound", chosen->name, used);
    }
}

TEST(small_pairs_keep_to_the_bound)
{
    for (const infer_case_t *chosen = infer_cases; chosen->name; chosen++) {
        check_bound(chosen, 16, 16, 0);
        check_bound(chosen, 397, 203, 0);
    }
}

TEST(long_ranges_and_long_strips_keep_to_the_bound)
{
    check_bound(infer_cases, 1400, 16, 1399);
    check_bound(infer_cases, 16, 4000, 0);
    check_bound(&(infer_case_t){"tall", .kind = PAIR_TILES}, 400, 2000, 0);
    check_bound(infer_cases, 8000, 160, 0);
    check_bound(&(infer_case_t){"black", .kind = PAIR_BLACK}, SMRF_MAX_SIDE, 16, 0);
}

TEST(a_lens_that_flattens_the_scene_keeps_a_dilated_net_to_the_bound)
{
    const smrf_nn_layer_t layers[] = {SMRF_NN_INPUT_OF(1024, 8), SMRF_NN_CONV3(0, 16, 16)};
    smrf_model_t *model = smrf_model_create();
    CHECK(model && (model->net.trunk = smrf_nn_create(layers, SMRF_COUNT(layers), NULL)));
    const size_t flat = smrf_nn_bytes(model->net.trunk, SMRF_MAX_SIDE, 12);
    const size_t tall = smrf_nn_bytes(model->net.trunk, 12, SMRF_MAX_SIDE);
    CHECK(flat <= smrf_net_bytes(model, SMRF_MAX_SIDE, 256));
    CHECK(tall <= smrf_net_bytes(model, 256, SMRF_MAX_SIDE));
    smrf_model_destroy(model);
}

TEST(the_bound_grows_no_faster_than_the_pixels)
{
    const smrf_params_t params = smrf_params_default();
    CHECK(smrf_infer_bytes(4096, 2160, &params) < 800 * MEGABYTE);
    for (int height = 16; height <= 1024; height *= 2)
        CHECK_THAT(smrf_infer_bytes(SMRF_MAX_SIDE, height, &params) <
                       180 * MEGABYTE + 300.0 * SMRF_MAX_SIDE * height,
                   "a strip %d high is bounded by %zu bytes", height,
                   smrf_infer_bytes(SMRF_MAX_SIDE, height, &params));
}
