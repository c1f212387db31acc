/* The model file. An input is read as it is, and then as a list of changes to the default model.
 * Checksums are repaired, so that mutations reach the content. Whatever is accepted must be read
 * again once written, and give sound beliefs. */
#include "core/render/street.h"
#include "proto/model/model_file.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#define CHANGE_BYTES 7 /* three of offset, four of value */

static void check_beliefs(const smrf_model_t *model, smrf_variant_t variant)
{
    static smrf_context_t *context;
    static smrf_arena_t arena;
    static smrf_street_t street;
    smrf_error_t error;
    if (!context) {
        context = smrf_context_create(1, SMRF_ISA_BEST);
        REQUIRE(context && smrf_render_street(&street, &error, &arena, NULL, 48, 24, 1) == SMRF_OK);
    }
    const smrf_params_t params = {
        .want = SMRF_WANT_BELIEFS, .variant = variant, .beta = -1, .model = model};
    const smrf_input_t input = {
        .left = street.left, .right = street.right, .camera = street.camera};
    smrf_result_t result;
    REQUIRE(smrf_infer(&result, &error, context, &input, &params) == SMRF_OK);
    for (int i = 0; i < result.segment_count; i++) {
        float sum = 0;
        for (int c = 0; c < result.class_count; c++)
            sum += result.beliefs[i * result.class_count + c];
        REQUIRE(fabsf(sum - 1) < 1e-4f);
    }
}

static void try_file(const uint8_t *file, size_t size)
{
    smrf_model_t *model;
    smrf_error_t error;
    if (smrf_model_read(&model, &error, file, size) != SMRF_OK)
        return;
    size_t written_size;
    uint8_t *written = smrf_model_write(&written_size, model);
    smrf_model_t *again;
    REQUIRE(written && smrf_model_read(&again, &error, written, written_size) == SMRF_OK);
    REQUIRE(again->variants == model->variants && again->class_count == model->class_count);
    smrf_model_destroy(again);
    for (int variant = SMRF_VARIANT_NW_EP; variant <= SMRF_VARIANT_LEARNED; variant++)
        if (smrf_model_holds(model, variant) && !model->net.backbone_name[0])
            check_beliefs(model, variant);
    free(written);
    smrf_model_destroy(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t file[4 << 20];
    if (size > sizeof file)
        return 0;
    try_file(data, size);
    memcpy(file, data, size);
    for (int format = 1; format <= SMRF_MODEL_FORMAT; format++) {
        smrf_model_seal(file, size, format);
        try_file(file, size);
    }

    size_t default_size;
    const uint8_t *original = smrf_model_default_file(&default_size);
    REQUIRE(default_size <= sizeof file);
    memcpy(file, original, default_size);
    for (; size >= CHANGE_BYTES; data += CHANGE_BYTES, size -= CHANGE_BYTES)
        memcpy(file + (size_t)(data[0] | data[1] << 8 | data[2] << 16) % (default_size - 3),
               data + 3, 4);
    smrf_model_seal(file, default_size, SMRF_MODEL_FORMAT);
    try_file(file, default_size);
    return 0;
}
