/* A model seldom errs on the frames that it learned from, and the net must learn to mend its
 * errors. So each frame is also labelled with its colours and tone changed and a wrong focal
 * length, which brings out the mistakes that the model makes on new frames.
 */
#include "core/learn/objects/examples.h"

#include "core/base/draw.h"
#include "core/camera/rectifier.h"
#include "core/frame/stages.h"
#include "core/learn/label/frames.h"

#define VERSIONS 3 /* of each frame, while memory allows */
#define MAX_BYTES ((size_t)2 << 30)
#define BYTES_A_PIXEL 4
#define MAX_TRUE_OBJECTS 256
#define MAX_WINDOWS 96
#define LEAST_CELLS 16

typedef struct {
    const smrf_object_training_t *training;
    smrf_context_t *context;
    smrf_error_t *error;
    smrf_arena_t *arena, frame_memory;
    smrf_random_t random;
} maker_t;

static smrf_map_u8_t keep_u8(smrf_arena_t *arena, smrf_map_u8_t map)
{
    map.data = smrf_arena_copy(arena, map.data, map.height, (size_t)map.stride);
    return map;
}

static void keep_source(smrf_window_source_t *source, smrf_arena_t *arena, int segment_count)
{
    smrf_map_u16_t *segments = &source->segments;
    source->grey = keep_u8(arena, source->grey);
    for (int k = 0; k < 2; k++)
        source->chroma[k] = keep_u8(arena, source->chroma[k]);
    segments->data = smrf_arena_copy(arena, segments->data, segments->height * segments->stride,
                                     sizeof *segments->data);
    source->odds = smrf_arena_copy(arena, source->odds, segment_count, 1);
    source->kinds = smrf_arena_copy(arena, source->kinds, segment_count, 1);
    const smrf_map_f32_t pixels = source->disparity;
    source->disparity = (smrf_map_f32_t){0};
    if (!(source->camera.baseline_m > 0))
        return;
    source->disparity = smrf_arena_map_f32(arena, segments->width, segments->height);
    source->disparity_shift = 1;
    for (int y = 0; !arena->failed && y < segments->height; y++)
        for (int x = 0; x < segments->width; x++)
            SMRF_ROW(source->disparity, y)[x] = SMRF_ROW(pixels, SMRF_CELL * y)[SMRF_CELL * x];
}

/* rectifier is NULL unless the truth is of a raw image. */
static bool read_truth(smrf_object_example_t *example, maker_t *maker, smrf_map_u16_t instances,
                       const smrf_rectifier_t *rectifier)
{
    const int width = smrf_div_up(instances.width, SMRF_CELL);
    const int height = smrf_div_up(instances.height, SMRF_CELL);
    uint8_t *index_of = SMRF_ZERO(&maker->frame_memory, uint8_t, UINT16_MAX + 1);
    smrf_true_object_t *objects = SMRF_ZERO(maker->arena, smrf_true_object_t, MAX_TRUE_OBJECTS);
    *example = (smrf_object_example_t){.truth = smrf_arena_map_u8(maker->arena, width, height),
                                       .objects = objects,
                                       .object_count = 1};
    if (!index_of || maker->arena->failed)
        return false;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const float left = (float)(SMRF_CELL * x), top = (float)(SMRF_CELL * y);
            /* Alternate corners of the cells, so that the masks are not shifted. */
            smrf_point_t at = {left + (float)(y & 1), top + (float)(x & 1)};
            at = rectifier ? smrf_rectifier_raw_point(rectifier, 0, at) : at;
            const bool inside =
                at.x >= 0 && at.x < instances.width && at.y >= 0 && at.y < instances.height;
            const int id = inside ? SMRF_ROW(instances, (int)at.y)[(int)at.x] : 0;
            if (id && !index_of[id] && example->object_count < MAX_TRUE_OBJECTS) {
                index_of[id] = (uint8_t)example->object_count++;
                objects[index_of[id]].bounds = (smrf_bounds_t){left, top, left, top};
            }
            smrf_true_object_t *object = &objects[SMRF_ROW(example->truth, y)[x] = index_of[id]];
            object->cells++;
            object->bounds = smrf_bounds_join(
                object->bounds, (smrf_bounds_t){left, top, left + SMRF_CELL, top + SMRF_CELL});
        }
    }
    return true;
}

/* The clusters at two thresholds, of which the lower gives more false ones. */
static bool keep_frame(smrf_object_example_t *example, maker_t *maker, const smrf_frame_t *frame)
{
    static const float least_beliefs[] = {0.15f, SMRF_LEAST_BELIEF};
    smrf_window_t *windows = SMRF_NEW(maker->arena, smrf_window_t, MAX_WINDOWS);
    smrf_clusters_t clusters;
    example->windows = windows;
    for (int i = 0; i < SMRF_COUNT(least_beliefs); i++) {
        if (!windows || !smrf_clusters_prepare(&clusters, frame, least_beliefs[i]))
            return false;
        smrf_clusters_find(&clusters);
        for (int k = 0; k < smrf_min(clusters.count, MAX_WINDOWS / SMRF_COUNT(least_beliefs)); k++)
            if (clusters.items[k].cells >= LEAST_CELLS)
                windows[example->window_count++] = smrf_window_of_cluster(&clusters, k);
    }
    if (!smrf_window_source_make(&example->source, &clusters))
        return false;
    keep_source(&example->source, maker->arena, frame->segments.count);
    return !maker->arena->failed;
}

typedef struct {
    uint8_t tones[256];
    int channels[3]; /* that each is taken from */
} recolouring_t;

static recolouring_t draw_recolouring(smrf_random_t *random)
{
    recolouring_t how;
    const float gamma = smrf_draw_scale(random, 0.5f, 2);
    for (int value = 0; value < 256; value++)
        how.tones[value] = (uint8_t)(255 * smrf_exp(gamma * smrf_log(((float)value + 0.5f) / 256)));
    const int first = smrf_random_below(random, 3), step = smrf_random_below(random, 3);
    for (int c = 0; c < 3; c++) /* a step of 0 makes it grey */
        how.channels[c] = (first + c * step) % 3;
    return how;
}

/* A copy; how may be NULL. */
static smrf_image_t recoloured(smrf_arena_t *arena, smrf_image_t from, const recolouring_t *how)
{
    smrf_image_t to = from;
    to.stride = (ptrdiff_t)from.width * from.channels;
    to.data = from.data ? SMRF_NEW(arena, uint8_t, to.stride * to.height) : NULL;
    for (int y = 0; to.data && y < to.height; y++) {
        const uint8_t *in = SMRF_ROW(from, y);
        uint8_t *out = SMRF_ROW(to, y);
        for (int x = 0; x < to.stride; x += to.channels)
            for (int c = 0; c < to.channels; c++)
                out[x + c] = how ? how->tones[in[x + how->channels[c] % to.channels]] : in[x + c];
    }
    return to;
}

static smrf_status_t make_version(smrf_object_example_t *example, maker_t *maker,
                                  smrf_input_t input, bool altered)
{
    smrf_params_t params = smrf_params_default();
    params.model = maker->training->model;
    params.want = SMRF_WANT_DISPARITY | SMRF_WANT_BELIEFS;
    params.check_pair = !altered;
    float zoom = 1;
    if (altered) {
        const recolouring_t how = draw_recolouring(&maker->random);
        zoom = smrf_draw_scale(&maker->random, 0.55f, 1.4f);
        input.left = recoloured(&maker->frame_memory, input.left, &how);
        input.right = recoloured(&maker->frame_memory, input.right, &how);
        input.camera.fx *= zoom;
        input.camera.fy *= zoom;
    }
    if (maker->frame_memory.failed ||
        (!input.right.data && !smrf_pair_with_itself(&input, &params, &maker->frame_memory)))
        return smrf_fail_memory(maker->error);
    smrf_result_t result;
    smrf_status_t status = smrf_infer(&result, maker->error, maker->context, &input, &params);
    if (status != SMRF_OK)
        return status;
    smrf_frame_t frame = *result.frame;
    frame.input = &input;
    frame.params = &params;
    frame.camera = result.camera;
    frame.camera.fx /= zoom;
    frame.camera.fy /= zoom;
    frame.planes = (smrf_plane_t *)result.planes;
    status = smrf_find_ground(&frame);
    return status != SMRF_OK || keep_frame(example, maker, &frame) ? status
                                                                   : smrf_fail_memory(maker->error);
}

/* Makes the input a rectified one, and gives the rectifier that did so, or NULL. */
static smrf_status_t rectify(smrf_input_t *input, const smrf_rectifier_t **used, maker_t *maker)
{
    *used = NULL;
    if (!input->rectifier || !input->right.data)
        return SMRF_OK;
    smrf_params_t params = smrf_params_default();
    params.want = SMRF_WANT_RECTIFIED;
    smrf_result_t result;
    const smrf_status_t status = smrf_infer(&result, maker->error, maker->context, input, &params);
    if (status != SMRF_OK)
        return status;
    *used = smrf_rectifier_used(input->rectifier, &result);
    *input = (smrf_input_t){.left = recoloured(&maker->frame_memory, result.rectified_left, NULL),
                            .right = recoloured(&maker->frame_memory, result.rectified_right, NULL),
                            .camera = result.camera,
                            .layout = result.layout};
    return maker->frame_memory.failed ? smrf_fail_memory(maker->error) : SMRF_OK;
}

static smrf_status_t add_frame(smrf_object_examples_t *examples, maker_t *maker, int index)
{
    const smrf_object_training_t *training = maker->training;
    smrf_instance_frame_t given;
    smrf_status_t status = training->load(&given, maker->error, training->user, index);
    if (status != SMRF_OK)
        return status;
    const smrf_image_t left = given.input.left;
    if (given.instances.width != left.width || given.instances.height != left.height)
        return smrf_fail(maker->error, SMRF_UNUSABLE, "size_mismatch",
                         "the instances are %dx%d but left is %dx%d; they must be the same size",
                         given.instances.width, given.instances.height, left.width, left.height);
    /* A set too large for memory gets fewer versions of each frame, and then skips frames evenly.
     */
    const size_t allowed = MAX_BYTES / (size_t)training->frame_count * (size_t)(index + 1);
    const size_t bytes = BYTES_A_PIXEL * (size_t)left.width * (size_t)left.height;
    if (examples->count && maker->arena->used + bytes > allowed)
        return SMRF_OK;
    const smrf_rectifier_t *rectifier;
    smrf_object_example_t truth, *first = &examples->items[examples->count];
    status = rectify(&given.input, &rectifier, maker);
    if (status == SMRF_OK && !read_truth(&truth, maker, given.instances, rectifier))
        return smrf_fail_memory(maker->error);
    for (int i = 0; i < VERSIONS && status == SMRF_OK; i++) {
        if (i > 0 && maker->arena->used + bytes > allowed)
            break;
        first[i] = truth;
        status = make_version(&first[i], maker, given.input, i > 0);
        examples->count++;
    }
    return status;
}

smrf_status_t smrf_object_examples_make(smrf_object_examples_t *examples, smrf_error_t *error,
                                        smrf_arena_t *arena, smrf_context_t *context,
                                        const smrf_object_training_t *training)
{
    *examples = (smrf_object_examples_t){
        SMRF_NEW(arena, smrf_object_example_t, VERSIONS * training->frame_count), 0};
    maker_t maker = {training, context, error, arena, .random = {training->seed}};
    smrf_status_t status = examples->items ? SMRF_OK : smrf_fail_memory(error);
    for (int i = 0; i < training->frame_count && status == SMRF_OK; i++) {
        smrf_arena_reset(&maker.frame_memory);
        status = add_frame(examples, &maker, i);
        if (status == SMRF_OK && training->progress)
            training->progress(training->user, "labelling frames", i + 1, training->frame_count);
    }
    smrf_arena_release(&maker.frame_memory);
    return status;
}
