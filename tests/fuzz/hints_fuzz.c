/* Hints that are accepted can be applied to a frame, and the last one then holds. */
#include "core/render/street.h"
#include "proto/api/hints.h"
#include "proto/model/model_file.h"
#include "tests/fuzz/fuzz.h"

static smrf_model_t *model;
static smrf_context_t *context;
static smrf_snapshot_t *snapshot;

static void take_snapshot(void)
{
    smrf_error_t error;
    smrf_arena_t arena = {0};
    smrf_street_t street;
    context = smrf_context_create(1, SMRF_ISA_BEST);
    REQUIRE(context && smrf_model_read_default(&model, &error) == SMRF_OK);
    REQUIRE(smrf_render_street(&street, &error, &arena, NULL, 64, 32, 1) == SMRF_OK);
    const smrf_input_t input = {
        .left = street.left, .right = street.right, .camera = street.camera};
    const smrf_params_t params = {
        .want = SMRF_WANT_SNAPSHOT | SMRF_WANT_OBJECTS, .beta = -1, .model = model};
    smrf_result_t result;
    REQUIRE(smrf_infer(&result, &error, context, &input, &params) == SMRF_OK);
    snapshot = smrf_snapshot_create(&result, &street.left, NULL);
    REQUIRE(snapshot);
    smrf_arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!snapshot)
        take_snapshot();
    smrf_error_t error;
    smrf_hints_t hints = {0};
    smrf_result_t result;
    const bool refined =
        smrf_hints_parse(&hints, &error, (smrf_bytes_t){data, size}, model) == SMRF_OK &&
        smrf_refine(&result, &error, context, snapshot, NULL, hints.items, hints.count) == SMRF_OK;
    const smrf_object_corrections_t corrections = {model, NULL, smrf_snapshot_labels(snapshot),
                                                   hints.edits, hints.edit_count};
    if (refined && smrf_objects_correct(&result, &error, context, &corrections) == SMRF_OK)
        for (int i = 0; i < result.object_count; i++)
            REQUIRE(result.objects[i].pixels > 0 &&
                    smrf_model_kind(model, result.objects[i].label));
    if (refined && hints.count > 0) {
        const smrf_hint_t *last = &hints.items[hints.count - 1];
        const smrf_pixel_t at = last->points[0];
        if (last->shape != SMRF_HINT_OBJECT && at.x >= 0 && at.x < result.width && at.y >= 0 &&
            at.y < result.height)
            REQUIRE((SMRF_ROW(result.labels, at.y)[at.x] == last->label) != last->negative);
    }
    smrf_hints_release(&hints);
    return 0;
}
