/* Prints a checksum of every output of every method, with a model that it trains first. Builds for
 * different processors must print the same. */
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/learn/label/train.h"
#include "core/render/street.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static smrf_street_t street;
static smrf_model_t *model;
static smrf_error_t error;

static void require(smrf_status_t status)
{
    if (status == SMRF_OK)
        return;
    fprintf(stderr, "digest: %s\n", error.detail);
    exit(1);
}

static void print_sum(const char *name, const void *data, size_t row_bytes, int rows, size_t stride)
{
    uint64_t sum = 0;
    for (size_t y = 0; y < (size_t)rows; y++)
        for (size_t x = 0; x < row_bytes; x++)
            sum = sum * 31 + ((const uint8_t *)data)[y * stride + x];
    printf("%s %016" PRIx64 "\n", name, sum);
}

#define PRINT_MAP(map)                                                                             \
    print_sum(#map, (map).data, (size_t)(map).width * sizeof *(map).data, (map).height,            \
              (size_t)(map).stride * sizeof *(map).data)
#define PRINT_ARRAY(array, count) print_sum(#array, array, (size_t)(count) * sizeof *(array), 1, 0)

static smrf_input_t street_input(void)
{
    return (smrf_input_t){.left = street.left, .right = street.right, .camera = street.camera};
}

static smrf_status_t load(smrf_labelled_frame_t *frame, smrf_error_t *failure, void *user,
                          int index)
{
    (void)failure, (void)user, (void)index;
    *frame = (smrf_labelled_frame_t){.input = street_input(), .labels = street.labels};
    return SMRF_OK;
}

static void print_result(smrf_context_t *context, smrf_stereo_t stereo, smrf_variant_t variant)
{
    smrf_params_t params = smrf_params_default();
    params.want |=
        SMRF_WANT_CONFIDENCE | SMRF_WANT_PLANES | SMRF_WANT_OBJECTS | SMRF_WANT_FREE_SPACE;
    params.model = model;
    params.stereo = stereo;
    params.variant = variant;
    const smrf_input_t input = street_input();
    smrf_result_t result;
    require(smrf_infer(&result, &error, context, &input, &params));
    printf("stereo %d, %s\n", (int)stereo, smrf_variant_name(variant));
    PRINT_MAP(result.disparity);
    PRINT_MAP(result.confidence);
    PRINT_MAP(result.segments);
    PRINT_MAP(result.labels);
    PRINT_MAP(result.instances);
    PRINT_MAP(result.free_space.grid);
    PRINT_ARRAY(result.planes, result.segment_count);
    PRINT_ARRAY(result.boundaries, result.edge_count);
    PRINT_ARRAY(result.beliefs, result.segment_count * result.class_count);
}

int main(void)
{
    static smrf_arena_t arena;
    smrf_context_t *context = smrf_context_create(2, SMRF_ISA_BEST);
    require(context ? SMRF_OK : smrf_fail_memory(&error));
    require(smrf_render_street(&street, &error, &arena, NULL, 161, 65, 1));
    print_sum("left", street.left.data, 3 * (size_t)street.left.width, street.left.height,
              (size_t)street.left.stride);

    model = smrf_model_create();
    require(model ? SMRF_OK : smrf_fail_memory(&error));
    model->class_count = SMRF_STREET_CLASSES;
    const smrf_training_t training = {.frame_count = 1, .load = load, .steps = 2, .seed = 1};
    require(smrf_train(model, &error, context, &training));
    PRINT_ARRAY(model->gmms, model->class_count);
    for (int i = 0; i < model->net.trunk->count; i++) {
        const smrf_nn_node_t *layer = &model->net.trunk->nodes[i];
        if (layer->fan_in)
            PRINT_ARRAY(layer->biases, layer->channels);
    }

    print_result(context, SMRF_STEREO_FAST, SMRF_VARIANT_LEARNED);
    print_result(context, SMRF_STEREO_SGM, SMRF_VARIANT_NW2D_EP);
    print_result(context, SMRF_STEREO_PCBP, SMRF_VARIANT_NW3D_E3D);
    print_result(context, SMRF_STEREO_BEST, SMRF_VARIANT_NW3D_EP);
    print_result(context, SMRF_STEREO_LAYERED, SMRF_VARIANT_NW3D_EP);
    smrf_model_destroy(model);
    smrf_context_destroy(context);
    return 0;
}
