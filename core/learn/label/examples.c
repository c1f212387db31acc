#include "core/learn/label/examples.h"

#include "core/camera/rectifier.h"
#include "core/label/net/resample.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define HELD_OUT_ONE_IN 6
#define MAX_HELD_OUT 16
#define MAX_CANDIDATES 144
#define THUMBNAIL_ROWS 4
#define THUMBNAIL_COLUMNS (SMRF_THUMBNAIL_CELLS / THUMBNAIL_ROWS)

static bool make_thumbnail(smrf_thumbnail_t *thumbnail, smrf_context_t *context, smrf_map_u8_t luma)
{
    const smrf_map_u8_t small =
        smrf_arena_map_u8(&context->scratch, THUMBNAIL_COLUMNS, THUMBNAIL_ROWS);
    if (!small.data || !smrf_resample(small, context, luma))
        return false;
    for (int cell = 0; cell < SMRF_THUMBNAIL_CELLS; cell++)
        thumbnail->of[cell] = SMRF_ROW(small, cell / THUMBNAIL_COLUMNS)[cell % THUMBNAIL_COLUMNS];
    return true;
}

/* A raw camera's labels are moved to the rectified view. What none reaches has no label. */
static void rectify_values(smrf_map_u8_t to, const smrf_frame_t *frame,
                           const smrf_rectifier_t *rectifier, smrf_map_u8_t labels)
{
    for (int y = 0; y < labels.height; y++) {
        for (int x = 0; x < labels.width; x++) {
            const smrf_point_t point = smrf_rectifier_point(rectifier, 0, (smrf_point_t){x, y});
            const double u = (point.x + 0.5) * to.width / frame->width;
            const double v = (point.y + 0.5) * to.height / frame->height;
            if (u >= 0 && u < to.width && v >= 0 && v < to.height)
                SMRF_ROW(to, (int)v)[(int)u] = SMRF_ROW(labels, y)[x];
        }
    }
}

/* labels has the pixels of the left image as it was given. It may have no data. */
static void sample_values(smrf_map_u8_t to, const smrf_measured_frame_t *frame,
                          smrf_map_u8_t labels)
{
    memset(to.data, SMRF_NO_LABEL, (size_t)to.stride * (size_t)to.height);
    if (labels.data && frame->result.was_raw) {
        rectify_values(to, frame->result.frame,
                       smrf_rectifier_used(frame->given.input.rectifier, &frame->result), labels);
        return;
    }
    for (int y = 0; labels.data && y < to.height; y++) {
        const uint8_t *row = SMRF_ROW(labels, smrf_centre_in(labels.height, y, to.height));
        for (int x = 0; x < to.width; x++)
            SMRF_ROW(to, y)[x] = row[smrf_centre_in(labels.width, x, to.width)];
    }
}

/* Of a set's classes, the adviser's choice, or without one the first. Under the mask, none. Pixels
 * with no label have one only if everywhere is set. */
static void choose_likeliest(const smrf_picture_t *picture, const smrf_learner_t *learner,
                             const smrf_measured_frame_t *frame, const smrf_teacher_t *adviser,
                             const smrf_nn_tensor_t *logits, bool everywhere)
{
    const smrf_map_u8_t mask = frame->given.input.mask;
    if (mask.data) /* each of its pixels is read before the class replaces it */
        sample_values(picture->likeliest, frame, mask);
    for (int y = 0; y < picture->values.height; y++) {
        uint8_t *likeliest = SMRF_ROW(picture->likeliest, y);
        for (int x = 0; x < picture->values.width; x++) {
            uint64_t set = learner->sets[SMRF_ROW(picture->values, y)[x]];
            set = !set && everywhere ? UINT64_MAX : set;
            if (!set || (mask.data && likeliest[x]))
                likeliest[x] = SMRF_NO_LABEL;
            else if (!adviser)
                likeliest[x] = (uint8_t)__builtin_ctzll(set);
            else
                likeliest[x] = (uint8_t)smrf_teacher_choice(
                    adviser, logits, x / SMRF_EXAMPLE_FINENESS, y / SMRF_EXAMPLE_FINENESS, set);
        }
    }
}

static void count_mistakes(smrf_example_t *example, smrf_learner_t *learner,
                           const smrf_nn_tensor_t *logits)
{
    for (int y = 0; y < logits->height; y++) {
        const uint8_t *values = SMRF_ROW(example->picture.values, SMRF_EXAMPLE_FINENESS * y);
        for (int x = 0; x < logits->width; x++) {
            const uint64_t set = learner->sets[values[(ptrdiff_t)SMRF_EXAMPLE_FINENESS * x]];
            if (!set)
                continue;
            const int answer = smrf_teacher_choice(learner->parent, logits, x, y, UINT64_MAX);
            example->parent.labelled++;
            example->parent.wrong += !(set & learner->sets_of_groups[answer]);
            if (set & ~learner->parent->unknown)
                continue;
            example->parent.unknown++;
            learner->new_classes |= set & (set - 1) ? 0 : set;
        }
    }
}

static smrf_nn_tensor_t keep(smrf_arena_t *arena, smrf_nn_tensor_t tensor)
{
    tensor.bytes = smrf_arena_copy(arena, tensor.bytes, tensor.height, (size_t)tensor.stride);
    return tensor;
}

static smrf_status_t ask_teacher(smrf_picture_t *picture, smrf_learner_t *learner,
                                 const smrf_measured_frame_t *frame, const smrf_teacher_t *teacher,
                                 smrf_net_input_t input)
{
    const smrf_backbone_t *backbone = teacher->model->net.backbone,
                          *own = learner->model->net.backbone;
    smrf_status_t status = SMRF_OK;
    if (own && backbone && own != backbone)
        status =
            smrf_net_input_make(&input, learner->error, &learner->frame_memory, frame->result.frame,
                                frame->surfaces, &learner->model->net, backbone);
    if (status == SMRF_OK &&
        !smrf_teacher_logits(&picture->logits, &learner->memory, learner->context, teacher, input))
        return smrf_fail_memory(learner->error);
    return status;
}

/* The teacher's logits stay with the picture. The parent is asked again for each crop. */
static smrf_status_t label_picture(smrf_example_t *example, smrf_learner_t *learner,
                                   const smrf_measured_frame_t *frame, smrf_net_input_t input)
{
    smrf_picture_t *picture = &example->picture;
    sample_values(picture->values, frame, frame->given.labels);
    smrf_nn_tensor_t parent_logits = {0};
    if (learner->parent && !smrf_teacher_logits(&parent_logits, &learner->frame_memory,
                                                learner->context, learner->parent, input))
        return smrf_fail_memory(learner->error);
    if (learner->parent)
        count_mistakes(example, learner, &parent_logits);
    if (!learner->teacher || example->rehearsed) {
        choose_likeliest(picture, learner, frame, learner->parent, &parent_logits,
                         example->rehearsed);
        return SMRF_OK;
    }
    const smrf_status_t status = ask_teacher(picture, learner, frame, learner->teacher, input);
    if (status == SMRF_OK)
        choose_likeliest(picture, learner, frame, learner->teacher, &picture->logits, true);
    return status;
}

static smrf_status_t make_picture(smrf_example_t *example, smrf_learner_t *learner,
                                  const smrf_measured_frame_t *frame)
{
    smrf_arena_t *arena = &learner->memory;
    smrf_picture_t *picture = &example->picture;
    const smrf_backbone_t *own = learner->model->net.backbone;
    const bool taught = learner->teacher && !example->rehearsed;
    smrf_net_input_t input;
    const smrf_status_t status = smrf_net_input_make(
        &input, learner->error, &learner->frame_memory, frame->result.frame, frame->surfaces,
        &learner->model->net, own || !taught ? own : learner->teacher->model->net.backbone);
    if (status != SMRF_OK)
        return status;
    const int width = SMRF_EXAMPLE_FINENESS * input.scene.width;
    const int height = SMRF_EXAMPLE_FINENESS * input.scene.height;
    picture->depth = keep(arena, input.depth);
    if (own || !learner->parent) /* a tuning is too short to learn a teacher's features */
        picture->features = keep(arena, input.backbone);
    picture->values = smrf_arena_map_u8(arena, width, height);
    picture->likeliest = smrf_arena_map_u8(arena, width, height);
    if (!smrf_scene_allocate(&picture->scene, arena, width, height) ||
        !smrf_scene_resample(&picture->scene, frame->result.frame))
        return smrf_fail_memory(learner->error);
    picture->scene.focal_y = SMRF_EXAMPLE_FINENESS * input.scene.focal_y;
    picture->scene.horizon_y = SMRF_EXAMPLE_FINENESS * input.scene.horizon_y;
    return label_picture(example, learner, frame, input);
}

smrf_status_t smrf_example_make(smrf_example_t *example, smrf_learner_t *learner,
                                const smrf_measured_frame_t *frame, bool rehearsed)
{
    *example = (smrf_example_t){.source = frame->given.source,
                                .has_depth = frame->surfaces != NULL,
                                .rehearsed = rehearsed};
    for (int i = 0; frame->truths && i < frame->result.segment_count; i++)
        example->labelled |= frame->truths[i].shares[0] > 0;
    if (!make_thumbnail(&example->thumbnail, learner->context, frame->result.frame->luv[0]))
        return smrf_fail_memory(learner->error);
    return learner->training->gmms_only ? SMRF_OK : make_picture(example, learner, frame);
}

/* The distance to the example that looks most like this one. */
static int loneliness(const smrf_example_t *examples, int count, int index)
{
    int least = INT_MAX;
    for (int other = 0; other < count; other++) {
        int distance = 0;
        for (int cell = 0; cell < SMRF_THUMBNAIL_CELLS; cell++)
            distance +=
                abs(examples[index].thumbnail.of[cell] - examples[other].thumbnail.of[cell]);
        least = other == index ? least : smrf_min(least, distance);
    }
    return least;
}

/* Which examples may be held out. A source of -1 is any. */
typedef struct {
    bool pairs_only;
    int source;
} filter_t;

static bool passes(const smrf_example_t *example, filter_t filter)
{
    return example->labelled && (example->has_depth || !filter.pairs_only) &&
           (filter.source < 0 || example->source == filter.source);
}

static int count_passing(const smrf_example_t *examples, int count, filter_t filter)
{
    int passing = 0;
    for (int i = 0; i < count; i++)
        passing += passes(&examples[i], filter);
    return passing;
}

static filter_t choose_filter(const smrf_example_t *examples, int count)
{
    const filter_t wide = {count_passing(examples, count, (filter_t){true, -1}) >= HELD_OUT_ONE_IN,
                           -1};
    const int least = smrf_max(count_passing(examples, count, wide) / 2 + 1, HELD_OUT_ONE_IN);
    int sources = 0;
    for (int i = 0; i < count; i++)
        sources = smrf_max(sources, examples[i].source + 1);
    for (filter_t narrow = {wide.pairs_only, 0}; narrow.source < sources; narrow.source++)
        if (count_passing(examples, count, narrow) >= least)
            return narrow;
    return wide;
}

void smrf_examples_hold_out(smrf_example_t *examples, int count)
{
    const filter_t filter = choose_filter(examples, count);
    const int eligible = count_passing(examples, count, filter);
    const int every = smrf_max(smrf_div_up(eligible, MAX_CANDIDATES), 1);
    struct {
        int index, loneliness;
    } candidates[MAX_CANDIDATES] = {0};
    int candidate_count = 0;
    for (int i = 0, rank = 0; i < count; i++)
        if (passes(&examples[i], filter) && rank++ % every == 0) {
            candidates[candidate_count].index = i;
            candidates[candidate_count++].loneliness = loneliness(examples, count, i);
        }
    for (int held = 0; held < smrf_min(eligible / HELD_OUT_ONE_IN, MAX_HELD_OUT); held++) {
        int best = 0;
        for (int k = 1; k < candidate_count; k++)
            best = candidates[k].loneliness > candidates[best].loneliness ? k : best;
        examples[candidates[best].index].held_out = true;
        candidates[best].loneliness = -1;
    }
}
