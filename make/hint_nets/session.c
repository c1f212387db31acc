/* What simulate.py calls: a frame that takes hints one at a time, under nets that are being fitted,
 * and that records every input of those nets with the true answer. */
#include "core/refine/spread.h"
#include "proto/model/model_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A wrong label that becomes another wrong label does little harm. */
#define STILL_WRONG_WEIGHT 0.3f

/* These three are laid out as in simulate.py. Maps have no gaps between rows. */
typedef struct {
    uint8_t inputs[SMRF_SCORER_INPUTS];
    float yes, no; /* pixels */
} sample_t;

typedef struct {
    uint8_t *left, *right;   /* RGB; right is NULL where there is no such view */
    const uint8_t *mistakes; /* classes to plant, or SMRF_NO_LABEL */
    const smrf_camera_t *camera;
    int width, height;
} pair_t;

typedef struct {
    smrf_snapshot_t *snapshot;
    smrf_nn_t *net;
    const uint8_t *truth; /* SMRF_NO_LABEL where unknown */
    uint8_t *labels;
    sample_t *samples; /* room for a patch each */
    int sample_count;
} session_t;

static smrf_context_t *context;
static smrf_spreader_t spreader;
static smrf_hint_t hint;

smrf_model_t *read_model(const void *file, size_t size);
size_t write_model(uint8_t *out, const smrf_model_t *model, smrf_nn_t *click, smrf_nn_t *object);
smrf_snapshot_t *label_pair(const smrf_model_t *model, smrf_variant_t variant, const pair_t *pair);
bool start_session(session_t *session);
bool give_hint(session_t *session, const smrf_pixel_t *points, int count, int label, bool object);

smrf_model_t *read_model(const void *file, size_t size)
{
    smrf_model_t *model = NULL;
    smrf_model_read(&model, &(smrf_error_t){0}, file, size);
    return model;
}

/* The model with these nets as its own. Returns the file's size; with no out it only counts. */
size_t write_model(uint8_t *out, const smrf_model_t *model, smrf_nn_t *click, smrf_nn_t *object)
{
    smrf_model_t changed = *model;
    changed.hint_nets[SMRF_CLICK_NET] = click;
    changed.hint_nets[SMRF_OBJECT_NET] = object;
    size_t size = 0;
    uint8_t *file = smrf_model_write(&size, &changed);
    if (file && out)
        memcpy(out, file, size);
    free(file);
    return size;
}

/* Where the map has a class at a segment's centre, that class trades beliefs with the likeliest. */
static void plant_mistakes(const smrf_result_t *result, const uint8_t *mistakes)
{
    uint8_t *labels = (uint8_t *)result->segment_labels;
    for (ptrdiff_t i = 0; i < result->segment_count; i++) {
        const int x = smrf_min((int)result->planes[i].x0, result->width - 1),
                  y = smrf_min((int)result->planes[i].y0, result->height - 1);
        const uint8_t wrong = mistakes[y * result->width + x];
        if (wrong == SMRF_NO_LABEL)
            continue;
        float *beliefs = (float *)result->beliefs + i * result->class_count;
        const float most = beliefs[labels[i]];
        beliefs[labels[i]] = beliefs[wrong];
        beliefs[wrong] = most;
        labels[i] = wrong;
    }
    for (int y = 0; y < result->height; y++)
        for (int x = 0; x < result->width; x++)
            SMRF_ROW(result->labels, y)[x] = labels[SMRF_ROW(result->segments, y)[x]];
}

smrf_snapshot_t *label_pair(const smrf_model_t *model, smrf_variant_t variant, const pair_t *pair)
{
    context = context ? context : smrf_context_create(1, SMRF_ISA_BEST);
    const int width = pair->width, height = pair->height;
    smrf_input_t input = {.left = {pair->left, width, height, 3, (ptrdiff_t)3 * width},
                          .camera = *pair->camera};
    input.right = input.left;
    static float flat[SMRF_MAX_SIDE];
    for (int x = 0; x < width; x++)
        flat[x] = 1;
    if (pair->right)
        input.right.data = pair->right;
    else
        input.disparity = (smrf_map_f32_t){flat, width, height, 0};
    smrf_params_t params = smrf_params_default();
    params.want = SMRF_WANT_SNAPSHOT;
    params.model = model;
    params.variant = variant;
    params.check_pair = false;
    smrf_result_t result;
    smrf_error_t error = {.detail = "out of memory"};
    if (!context || smrf_infer(&result, &error, context, &input, &params) != SMRF_OK) {
        fprintf(stderr, "%s\n", error.detail);
        return NULL;
    }
    plant_mistakes(&result, pair->mistakes);
    return smrf_snapshot_create(&result, &input.left, model);
}

static void record(void *data, const smrf_scorer_input_t *input, const uint8_t *bytes)
{
    session_t *session = data;
    const smrf_patches_t *patches = &session->snapshot->patches;
    const smrf_map_u8_t labels = spreader.editor.labels;
    const bool object = hint.shape == SMRF_HINT_OBJECT;
    smrf_box_t box = patches->items[input->patch].box;
    if (object)
        box = smrf_box_overlap(box, smrf_hint_box(&hint, labels.width, labels.height));
    sample_t *sample = &session->samples[session->sample_count++];
    *sample = (sample_t){0};
    memcpy(sample->inputs, bytes, sizeof sample->inputs);
    for (int y = box.top; y <= box.bottom; y++)
        for (int x = box.left; x <= box.right; x++) {
            const int truth = session->truth[y * labels.width + x], label = SMRF_ROW(labels, y)[x];
            if (smrf_patches_row(patches, y)[x] != input->patch || truth == SMRF_NO_LABEL ||
                (!object && label != input->label))
                continue;
            if (truth == hint.label)
                sample->yes++;
            else
                sample->no += object || truth == label ? 1 : STILL_WRONG_WEIGHT;
        }
}

/* Sets the labels to the model's. */
bool start_session(session_t *session)
{
    const smrf_map_u8_t first = session->snapshot->result.labels;
    const smrf_map_u8_t labels = {session->labels, first.width, first.height, first.width};
    smrf_copy_labels(labels, first);
    smrf_arena_reset(&context->scratch);
    const smrf_hint_nets_t nets = {{session->net, session->net}};
    if (!smrf_spreader_init(&spreader, context, session->snapshot, labels, &nets))
        return false;
    spreader.click_scorer.record = spreader.object_scorer.record = record;
    spreader.click_scorer.data = spreader.object_scorer.data = session;
    return true;
}

bool give_hint(session_t *session, const smrf_pixel_t *points, int count, int label, bool object)
{
    session->sample_count = 0;
    hint =
        (smrf_hint_t){object ? SMRF_HINT_OBJECT : SMRF_HINT_STROKE, points, count, .label = label};
    return smrf_spreader_apply(&spreader, &(smrf_error_t){0}, &hint) == SMRF_OK;
}
