/* The energy's weights are learned (primal_dual.c) from a few of the pairs and from as many
 * collages, which have the edges and occlusions that laser truth leaves out. */
#include "core/learn/pcbp/train.h"

#include "core/base/numbers.h"
#include "core/learn/depth/pair.h"
#include "core/learn/pcbp/primal_dual.h"
#include "core/render/collage.h"

#include <string.h>

enum {
    MOST_EXAMPLES = 10, /* pairs, as in the paper */
    COLLAGE_WIDTH = 704,
    COLLAGE_HEIGHT = 320,
};

const char *const smrf_pcbp_parts[] = {
    "segment_match", "photo", "boundary_match", "colour", "compatibility", "junctions", NULL};

enum {
    SEGMENT_MATCH = 1 << 0,
    PHOTO = 1 << 1,
    BOUNDARY_MATCH = 1 << 2,
    COLOUR = 1 << 3,
    COMPATIBILITY = 1 << 4,
    JUNCTIONS = 1 << 5,
    EVERY_TERM = (1 << 6) - 1,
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
    int count;
    smrf_pcbp_example_t examples[2 * MOST_EXAMPLES]; /* count pairs, and then as many collages */
    smrf_image_t photos[MOST_EXAMPLES];              /* the pairs' left images */
    smrf_ticker_t ticker;
} job_t;

static smrf_status_t read_pairs(job_t *job, smrf_error_t *error)
{
    const smrf_pcbp_training_t *training = job->training;
    bool any_truth = false;
    for (int i = 0; i < job->count; i++) {
        smrf_pcbp_pair_t pair = {0};
        smrf_pcbp_example_t *example = &job->examples[i];
        const int index = (2 * i + 1) * training->pair_count / (2 * job->count);
        smrf_status_t status = training->load(&pair, error, training->user, index);
        if (status == SMRF_OK)
            status = smrf_pcbp_example_make(example, error, job->context, &pair);
        if (status != SMRF_OK)
            return status;
        job->photos[i] = smrf_image_copy(&job->memory, &pair.input.left);
        if (!job->photos[i].data)
            return smrf_fail_memory(error);
        for (int y = 0; y < example->truth.height; y++)
            for (int x = 0; x < example->truth.width; x++)
                any_truth |= SMRF_ROW(example->truth, y)[x] > 0;
    }
    if (any_truth)
        return SMRF_OK;
    return smrf_fail(error, SMRF_UNUSABLE, "no_disparity",
                     "no pixel of any pair has a true disparity above 0");
}

static smrf_status_t make_collages(job_t *job, smrf_error_t *error)
{
    const smrf_collage_plan_t plan = {job->photos, job->count,
                                      smrf_min(job->photos->width, COLLAGE_WIDTH),
                                      smrf_min(job->photos->height, COLLAGE_HEIGHT)};
    smrf_random_t random = {~job->training->seed};
    for (int i = 0; i < job->count; i++) {
        smrf_collage_t collage;
        if (!smrf_render_collage(&collage, &job->memory, job->context->pool, &random, &plan))
            return smrf_fail_memory(error);
        const smrf_pcbp_pair_t pair = {{.left = collage.views[0],
                                        .right = collage.views[1],
                                        .camera = {.fx = collage.focal_px, .fy = collage.focal_px}},
                                       collage.truth};
        const smrf_status_t status =
            smrf_pcbp_example_make(&job->examples[job->count + i], error, job->context, &pair);
        if (status != SMRF_OK)
            return status;
        smrf_tick(&job->ticker);
    }
    return SMRF_OK;
}

static bool learn_weights(float weights[SMRF_TERMS], job_t *job)
{
    for (int term = 0; term < SMRF_TERMS; term++)
        weights[term] = job->training->without & part_of_term[term]
                            ? 0
                            : smrf_pcbp_weights_or_default(NULL)[term];
    smrf_problem_t *problems = SMRF_ZERO(&job->memory, smrf_problem_t, 2 * job->count);
    if (!problems)
        return false;
    for (int i = 0; i < 2 * job->count; i++)
        if (!smrf_problem_init(&problems[i], &job->memory, &job->examples[i], weights))
            return false;
    smrf_primal_dual(weights, problems, 2 * job->count, &job->ticker);
    return true;
}

smrf_status_t smrf_pcbp_learn(smrf_pcbp_weights_t *weights, smrf_error_t *error,
                              smrf_context_t *context, const smrf_pcbp_training_t *training)
{
    if ((training->without & EVERY_TERM) == EVERY_TERM)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "every term of PCBP's energy is left out; keep at least one");
    const int count = smrf_min(training->pair_count, MOST_EXAMPLES);
    job_t job = {.training = training,
                 .context = context,
                 .count = count,
                 .ticker = {.training = training, .total = count + SMRF_PRIMAL_DUAL_STEPS}};
    smrf_status_t status = read_pairs(&job, error);
    if (status == SMRF_OK)
        status = make_collages(&job, error);
    if (status == SMRF_OK && !learn_weights(weights->of, &job))
        status = smrf_fail_memory(error);
    for (int i = 0; i < 2 * count; i++)
        smrf_arena_release(&job.examples[i].memory);
    smrf_arena_release(&job.memory);
    return status;
}
