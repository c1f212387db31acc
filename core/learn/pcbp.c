/* Each pair is joined by a collage (pcbp/collage.h). The energy's weights are learned from a few of
 * both (pcbp/primal_dual.c), and then the choice net from all. What that net sees depends on its
 * own earlier choices, so it is trained in generations, each of which gathers examples by running
 * the last (DAgger: Ross, Gordon and Bagnell 2011). */
#include "core/learn/pcbp.h"

#include "core/base/numbers.h"
#include "core/depth/pcbp/choice/choice.h"
#include "core/learn/pcbp/collage.h"
#include "core/learn/pcbp/descent.h"
#include "core/learn/pcbp/primal_dual.h"

#include <string.h>

#define WEIGHT_PAIRS 10 /* as in the paper */
#define MOST_EXAMPLES 4000000
#define EXAMPLES_A_CELL 8 /* at most */
#define CELLS_A_STEP 22
#define LEAST_STEPS 4000
#define MOST_STEPS 90000

const char *const smrf_pcbp_parts[] = {"segment_match", "photo",     "boundary_match", "colour",
                                       "compatibility", "junctions", "choice",         NULL};

enum {
    SEGMENT_MATCH = 1 << 0,
    PHOTO = 1 << 1,
    BOUNDARY_MATCH = 1 << 2,
    COLOUR = 1 << 3,
    COMPATIBILITY = 1 << 4,
    JUNCTIONS = 1 << 5,
    CHOICE = 1 << 6,
    EVERY_TERM = CHOICE - 1,
};

static const unsigned part_of_term[SMRF_TERMS] = {
    [SMRF_TERM_SEGMENT_MATCH] = SEGMENT_MATCH,   [SMRF_TERM_PHOTO] = PHOTO,
    [SMRF_TERM_BOUNDARY_MATCH] = BOUNDARY_MATCH, [SMRF_TERM_COLOUR] = COLOUR,
    [SMRF_TERM_OCCLUSION] = COMPATIBILITY,       [SMRF_TERM_HINGE] = COMPATIBILITY,
    [SMRF_TERM_ORDER] = COMPATIBILITY,           [SMRF_TERM_HINGE_GAP] = COMPATIBILITY,
    [SMRF_TERM_COPLANAR_GAP] = COMPATIBILITY,    [SMRF_TERM_LIKENESS] = COLOUR,
    [SMRF_TERM_JUNCTION_3] = JUNCTIONS,          [SMRF_TERM_JUNCTION_4] = JUNCTIONS,
};

typedef struct {
    const smrf_pcbp_training_t *training;
    smrf_context_t *context;
    smrf_arena_t memory;
    smrf_lesson_t *lessons;     /* the pairs, and then as many collages */
    smrf_image_t *photos;       /* the pairs' left images */
    int64_t cells, known_cells; /* of the pairs */
    smrf_ticker_t ticker;
} course_t;

static bool keep_photo(smrf_image_t *photo, smrf_arena_t *arena, const smrf_image_t *image)
{
    *photo = *image;
    photo->stride = (ptrdiff_t)image->width * image->channels;
    photo->data = SMRF_NEW(arena, uint8_t, photo->stride * image->height);
    for (int y = 0; y < image->height && photo->data; y++)
        memcpy(SMRF_ROW(*photo, y), SMRF_ROW(*image, y), (size_t)photo->stride);
    return photo->data != NULL;
}

static smrf_status_t read_pairs(course_t *course, smrf_error_t *error)
{
    const smrf_pcbp_training_t *training = course->training;
    for (int i = 0; i < training->pair_count; i++) {
        smrf_pcbp_pair_t pair = {0};
        smrf_lesson_t *lesson = &course->lessons[i];
        if (training->load(&pair, error, training->user, i) != SMRF_OK ||
            smrf_lesson_make(lesson, error, course->context, &pair) != SMRF_OK)
            return error->status;
        if (!keep_photo(&course->photos[i], &course->memory, &pair.input.left))
            return smrf_fail_memory(error);
        course->cells += (int64_t)lesson->truth.width * lesson->truth.height;
        for (int y = 0; y < lesson->truth.height; y++)
            for (int x = 0; x < lesson->truth.width; x++)
                course->known_cells += SMRF_ROW(lesson->truth, y)[x] > 0;
    }
    if (course->known_cells == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "no_disparity",
                         "no pixel of any pair has a true disparity above 0");
    return SMRF_OK;
}

static bool learn_weights(float weights[SMRF_TERMS], course_t *course)
{
    const int pair_count = course->training->pair_count, count = smrf_min(pair_count, WEIGHT_PAIRS);
    for (int term = 0; term < SMRF_TERMS; term++)
        weights[term] = course->training->without & part_of_term[term]
                            ? 0
                            : smrf_pcbp_weights_or_default(NULL)[term];
    smrf_problem_t *problems = SMRF_ZERO(&course->memory, smrf_problem_t, 2 * count);
    if (!problems)
        return false;
    for (int i = 0; i < 2 * count; i++)
        if (!smrf_problem_init(&problems[i], &course->memory,
                               &course->lessons[(2 * i + 1) * pair_count / (2 * count)], weights))
            return false;
    smrf_primal_dual(weights, problems, 2 * count, &course->ticker);
    return true;
}

static smrf_status_t make_collages(course_t *course, smrf_error_t *error)
{
    smrf_context_t *context = course->context;
    const int count = course->training->pair_count;
    smrf_random_t random = {~course->training->seed};
    smrf_arena_t canvas = {0};
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < count && status == SMRF_OK; i++) {
        smrf_pcbp_pair_t pair;
        smrf_arena_reset(&canvas);
        status = smrf_collage_make(&pair, &canvas, context->pool, &random, course->photos, count)
                     ? smrf_lesson_make(&course->lessons[count + i], error, context, &pair)
                     : smrf_fail_memory(error);
        smrf_tick(&course->ticker);
    }
    smrf_arena_release(&canvas);
    return status;
}

static bool improve_planes(course_t *course, const float *weights)
{
    for (int i = 0; i < 2 * course->training->pair_count; i++) {
        smrf_arena_reset(&course->context->scratch);
        if (!smrf_pcbp_improve(&course->lessons[i].frame, &course->memory, weights))
            return false;
        smrf_tick(&course->ticker);
    }
    return true;
}

/* Each learns from what the last one meets in its part of the lessons, and from all earlier
 * examples. The first starts from a net of zeros, which doubts everything, so it needs little. */
static const struct {
    unsigned lessons; /* bit i takes every eighth, from the i-th on */
    int rounds;
    float share, steps;
} generations[] = {
    {0x01, 1, 0.25f, 0.05f},
    {0x24, SMRF_CHOICE_ROUNDS, 1, 0.15f},
    {0xdb, SMRF_CHOICE_ROUNDS, 1, 0.8f},
};

static int choice_steps(const course_t *course, int generation)
{
    const float suited =
        smrf_clampf((float)course->known_cells / CELLS_A_STEP, LEAST_STEPS, MOST_STEPS);
    const int given = course->training->steps;
    return (int)(generations[generation].steps * (given ? (float)given : suited)) + 1;
}

static bool learn_choice(smrf_pcbp_weights_t *weights, course_t *course)
{
    const int pair_count = course->training->pair_count;
    smrf_choice_examples_t examples = {
        .capacity = (int)smrf_minf(EXAMPLES_A_CELL * (float)course->cells, MOST_EXAMPLES),
        .random = {course->training->seed}};
    examples.items = SMRF_NEW(&course->memory, smrf_choice_example_t, examples.capacity);
    smrf_choice_net_t *net = SMRF_NEW(&course->memory, smrf_choice_net_t, 1);
    if (course->memory.failed)
        return false;
    for (int g = 0; g < SMRF_COUNT(generations); g++) {
        smrf_choice_net_init(net, weights->choice);
        for (int i = 0; i < 2 * pair_count; i++) {
            if ((generations[g].lessons >> i % pair_count % 8 & 1) &&
                !smrf_choice_examples_gather(&examples, &course->lessons[i], net,
                                             generations[g].rounds, generations[g].share))
                return false;
            smrf_tick(&course->ticker);
        }
        if (!smrf_choice_descend(weights->choice, course->context, &examples,
                                 choice_steps(course, g), &course->ticker))
            return false;
    }
    weights->chooses = 1;
    return true;
}

static smrf_status_t learn(smrf_pcbp_weights_t *weights, smrf_error_t *error, course_t *course)
{
    const smrf_pcbp_training_t *training = course->training;
    if (read_pairs(course, error) != SMRF_OK)
        return error->status;
    const bool choice = !(training->without & CHOICE);
    course->ticker = (smrf_ticker_t){.training = training,
                                     .total = training->pair_count + SMRF_PRIMAL_DUAL_STEPS};
    course->ticker.total += choice ? 2 * training->pair_count : 0;
    for (int g = 0; g < SMRF_COUNT(generations) && choice; g++)
        course->ticker.total +=
            2 * training->pair_count + smrf_div_up(choice_steps(course, g), SMRF_STEPS_A_TICK);
    if (make_collages(course, error) != SMRF_OK)
        return error->status;
    const bool learned =
        learn_weights(weights->of, course) &&
        (!choice || (improve_planes(course, weights->of) && learn_choice(weights, course)));
    return learned ? SMRF_OK : smrf_fail_memory(error);
}

smrf_status_t smrf_pcbp_learn(smrf_pcbp_weights_t *weights, smrf_error_t *error,
                              smrf_context_t *context, const smrf_pcbp_training_t *training)
{
    if ((training->without & EVERY_TERM) == EVERY_TERM)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "every term of PCBP's energy is left out; keep at least one");
    memset(weights, 0, sizeof *weights);
    course_t course = {.training = training, .context = context};
    course.lessons = SMRF_ZERO(&course.memory, smrf_lesson_t, 2 * training->pair_count);
    course.photos = SMRF_NEW(&course.memory, smrf_image_t, training->pair_count);
    const smrf_status_t status =
        course.memory.failed ? smrf_fail_memory(error) : learn(weights, error, &course);
    for (int i = 0; i < 2 * training->pair_count && course.lessons; i++)
        smrf_arena_release(&course.lessons[i].memory);
    smrf_arena_release(&course.memory);
    return status;
}
