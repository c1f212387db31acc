#include "core/learn/depth/pairs.h"

#include "core/render/collage.h"
#include "core/render/photos.h"

#include <string.h>

#define MOST_PIXELS 160e6 /* of the left images; each takes 11 bytes */

/* Of a true value. A pair's sparse truth counts for as much as dense truth, up to a limit. */
#define DENSE_WEIGHT 0.7f
#define MOST_WEIGHT 2.2f
#define RENDERED_WEIGHT 0.45f
#define TAUGHT_WEIGHT 0.4f

/* The teacher's answers that count: right 3 times in 4, and sky or not 19 times in 20. */
#define TAUGHT_LOGIT 9
#define SKY_LOGIT 24

enum {
    COLLAGE_WIDTH = 768,
    COLLAGE_HEIGHT = 352,
    ROOM_WIDTH = 672,
    ROOM_HEIGHT = 448,
    ROOM_PERCENT = 60,    /* of the rendered pairs */
    PHOTOS_A_PATTERN = 3, /* so many of the pairs' images for each made-up texture */
    DRAWS_A_RENDERING = 10,
    TAUGHT_PERCENT = 12,
};

smrf_status_t smrf_depth_refine(smrf_refiner_t *refiner, smrf_result_t *result, smrf_error_t *error,
                                smrf_context_t *context, const smrf_input_t *input,
                                int max_disparity, const smrf_refiner_plan_t *plan)
{
    static const smrf_params_t params = {.want = SMRF_WANT_PLANES, .has_min_disparity = true};
    smrf_params_t ranged = params;
    ranged.max_disparity = max_disparity;
    const smrf_status_t status = smrf_infer(result, error, context, input, &ranged);
    if (status != SMRF_OK)
        return status;
    smrf_frame_t *frame = SMRF_NEW(&context->kept, smrf_frame_t, 1);
    if (!frame)
        return smrf_fail_memory(error);
    *frame = *result->frame;
    frame->params = &params;
    return smrf_refiner_run(refiner, frame, plan) ? SMRF_OK : smrf_fail_memory(error);
}

static bool make_pair(smrf_depth_pair_t *pair, smrf_arena_t *arena, const smrf_image_t *left,
                      const smrf_image_t *right, bool sky)
{
    *pair =
        (smrf_depth_pair_t){.views = {smrf_image_copy(arena, left), smrf_image_copy(arena, right)},
                            .truth = smrf_arena_map_f32(arena, left->width, left->height)};
    if (sky)
        pair->sky = smrf_arena_map_u8(arena, left->width, left->height);
    return !arena->failed;
}

static bool keep_truth(smrf_depth_pair_t *pair, smrf_arena_t *arena,
                       const smrf_depth_frame_t *frame)
{
    if (!make_pair(pair, arena, &frame->input.left, &frame->input.right,
                   frame->labels.data && frame->sky_class >= 0))
        return false;
    const int width = pair->truth.width, height = pair->truth.height;
    int known = 1;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const float truth = SMRF_ROW(frame->truth, y)[x];
            const bool valid = truth > 0 && truth <= SMRF_MAX_DISPARITY;
            SMRF_ROW(pair->truth, y)[x] = valid ? truth : 0;
            known += valid;
            if (!pair->sky.data)
                continue;
            const int label = SMRF_ROW(frame->labels, y)[x];
            SMRF_ROW(pair->sky, y)
            [x] = label == frame->sky_class ? SMRF_SKY_YES
                  : label == SMRF_NO_LABEL  ? SMRF_SKY_UNKNOWN
                                            : SMRF_SKY_NO;
        }
    pair->focal_px = frame->input.camera.fx;
    pair->sparse = 2 * known < width * height;
    pair->weight = smrf_minf(DENSE_WEIGHT * (float)(width * height) / (float)known, MOST_WEIGHT);
    return true;
}

static bool keep_answers(smrf_depth_pair_t *pair, smrf_arena_t *arena,
                         const smrf_refiner_t *refiner)
{
    const smrf_frame_t *frame = refiner->frame;
    if (!make_pair(pair, arena, &frame->left, &frame->right, true))
        return false;
    for (int y = 0; y < frame->height; y++)
        for (int x = 0; x < frame->width; x++) {
            const ptrdiff_t at = smrf_cell_row(refiner, y / SMRF_CELL) + x / SMRF_CELL;
            const int right = refiner->right[at] - SMRF_NN_LOGIT_ZERO;
            const int sky = refiner->sky[at] - SMRF_NN_LOGIT_ZERO;
            const float answer = refiner->answer_q4.data[at];
            SMRF_ROW(pair->truth, y)
            [x] = right >= TAUGHT_LOGIT && sky <= -SKY_LOGIT ? answer / SMRF_Q4 : 0;
            SMRF_ROW(pair->sky, y)
            [x] = sky >= SKY_LOGIT    ? SMRF_SKY_YES
                  : sky <= -SKY_LOGIT ? SMRF_SKY_NO
                                      : SMRF_SKY_UNKNOWN;
        }
    pair->focal_px = frame->camera.fx;
    pair->weight = TAUGHT_WEIGHT;
    pair->sparse = true;
    return true;
}

static smrf_status_t check_truth(smrf_error_t *error, const smrf_depth_frame_t *frame)
{
    const smrf_image_t *left = &frame->input.left;
    if (frame->input.rectifier)
        return smrf_fail(error, SMRF_UNUSABLE, "raw_pair",
                         "true disparity must come with a rectified pair, and this one is raw; "
                         "rectify both first, or leave the true disparity out");
    if (frame->truth.width == left->width && frame->truth.height == left->height)
        return SMRF_OK;
    return smrf_fail(error, SMRF_UNUSABLE, "size_mismatch",
                     "the true disparity is %dx%d but left is %dx%d; they must be the same size",
                     frame->truth.width, frame->truth.height, left->width, left->height);
}

static smrf_status_t keep(smrf_depth_pairs_t *pairs, smrf_error_t *error, smrf_context_t *context,
                          const smrf_depth_training_t *training, const smrf_depth_frame_t *frame)
{
    smrf_result_t result;
    if (frame->truth.data) {
        smrf_status_t status = check_truth(error, frame);
        if (status == SMRF_OK) /* which checks the images */
            status = smrf_infer(&result, error, context, &frame->input, &(smrf_params_t){0});
        if (status != SMRF_OK)
            return status;
        pairs->items[pairs->count++] = pairs->items[pairs->true_count];
        return keep_truth(&pairs->items[pairs->true_count++], &pairs->memory, frame)
                   ? SMRF_OK
                   : smrf_fail_memory(error);
    }
    if (!training->start)
        return SMRF_OK;
    smrf_refiner_t refiner;
    const smrf_refiner_plan_t plan = {.nets = training->start, .passes = SMRF_BEST_PASSES};
    const smrf_status_t status =
        smrf_depth_refine(&refiner, &result, error, context, &frame->input, 0, &plan);
    if (status != SMRF_OK)
        return status;
    return keep_answers(&pairs->items[pairs->count++], &pairs->memory, &refiner)
               ? SMRF_OK
               : smrf_fail_memory(error);
}

static bool gather_photos(smrf_depth_pairs_t *pairs, uint64_t seed)
{
    smrf_random_t random = {~seed};
    for (int i = 0; i < pairs->count; i++)
        pairs->photos[pairs->photo_count++] = pairs->items[i].views[0];
    for (int i = 0; i <= pairs->count / PHOTOS_A_PATTERN; i++)
        pairs->photos[pairs->photo_count++] =
            (i % 4 == 3 ? smrf_random_dots : smrf_dead_leaves)(&pairs->memory, &random);
    return !pairs->memory.failed;
}

smrf_status_t smrf_depth_pairs_load(smrf_depth_pairs_t *pairs, smrf_error_t *error,
                                    smrf_context_t *context, const smrf_depth_training_t *training)
{
    const int total = training->frame_count;
    pairs->items = SMRF_ZERO(&pairs->memory, smrf_depth_pair_t, total);
    pairs->photos = SMRF_NEW(&pairs->memory, smrf_image_t, 2 * total + 1);
    if (pairs->memory.failed)
        return smrf_fail_memory(error);
    pairs->rendered_percent = (int)(100 * training->rendered_share + 0.5f);
    double pixels = 0;
    for (int i = 0; i < total; i++) {
        if (training->progress)
            training->progress(training->user, "reading pairs", i, total);
        if (pixels > MOST_PIXELS * i / total)
            continue;
        smrf_depth_frame_t frame = {0};
        smrf_status_t status = training->load(&frame, error, training->user, i);
        if (status == SMRF_OK)
            status = keep(pairs, error, context, training, &frame);
        if (status != SMRF_OK)
            return status;
        pixels += (double)frame.input.left.width * frame.input.left.height;
    }
    if (training->progress)
        training->progress(training->user, "reading pairs", total, total);
    if (pairs->count > 0)
        return gather_photos(pairs, training->seed) ? SMRF_OK : smrf_fail_memory(error);
    return smrf_fail(error, SMRF_UNUSABLE, "no_disparity",
                     "depth is learned from pairs, which need true disparity unless there are nets "
                     "to start from, and there is no such pair");
}

void smrf_depth_pairs_release(smrf_depth_pairs_t *pairs)
{
    for (int i = 0; i < SMRF_RENDERED_PAIRS; i++)
        smrf_arena_release(&pairs->rendered_memory[i]);
    smrf_arena_release(&pairs->memory);
}

/* Rendering costs more than learning, so each pair serves several times. */
const smrf_depth_pair_t *smrf_depth_pairs_render(smrf_depth_pairs_t *pairs, smrf_pool_t *pool,
                                                 smrf_random_t *random)
{
    if (pairs->rendered_drawn++ % DRAWS_A_RENDERING != 0)
        return &pairs->rendered[smrf_random_below(
            random, smrf_min(pairs->rendered_made, SMRF_RENDERED_PAIRS))];
    const int slot = pairs->rendered_made++ % SMRF_RENDERED_PAIRS;
    const smrf_image_t *first = pairs->photos; /* small pairs get small collages */
    const bool room = smrf_random_below(random, 100) < ROOM_PERCENT;
    const smrf_collage_plan_t plan = {
        pairs->photos, pairs->photo_count,
        smrf_min(room ? ROOM_WIDTH : COLLAGE_WIDTH, 2 * first->width),
        smrf_min(room ? ROOM_HEIGHT : COLLAGE_HEIGHT, 2 * first->height)};
    smrf_collage_t collage;
    smrf_arena_reset(&pairs->rendered_memory[slot]);
    if (!(room ? smrf_render_room : smrf_render_collage)(&collage, &pairs->rendered_memory[slot],
                                                         pool, random, &plan))
        return NULL;
    smrf_map_u8_t sky = {0};
    if (collage.open)
        sky = smrf_arena_map_u8(&pairs->rendered_memory[slot], plan.width, plan.height);
    if (collage.open && !sky.data)
        return NULL;
    for (int y = 0; y < sky.height; y++)
        for (int x = 0; x < sky.width; x++)
            SMRF_ROW(sky, y)[x] = SMRF_ROW(collage.truth, y)[x] > 0 ? SMRF_SKY_NO : SMRF_SKY_YES;
    pairs->rendered[slot] = (smrf_depth_pair_t){.views = {collage.views[0], collage.views[1]},
                                                .truth = collage.truth,
                                                .sky = sky,
                                                .focal_px = collage.focal_px,
                                                .weight = RENDERED_WEIGHT};
    return &pairs->rendered[slot];
}

const smrf_depth_pair_t *smrf_depth_pairs_draw(smrf_depth_pairs_t *pairs, smrf_pool_t *pool,
                                               smrf_random_t *random, bool taught_too)
{
    const int percent = smrf_random_below(random, 100);
    const int taught_count = pairs->count - pairs->true_count;
    if (percent < pairs->rendered_percent)
        return smrf_depth_pairs_render(pairs, pool, random);
    if (pairs->true_count == 0 ||
        (taught_too && taught_count > 0 && percent < pairs->rendered_percent + TAUGHT_PERCENT))
        return &pairs->items[pairs->true_count + smrf_random_below(random, taught_count)];
    return &pairs->items[smrf_random_below(random, pairs->true_count)];
}
