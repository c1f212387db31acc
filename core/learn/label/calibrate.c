/* Minimises the cross-entropy of BP's beliefs against the true labels, pixel by pixel, over the
 * gain and the edge weights. Fitting through the very inference that will be run makes up for its
 * approximations (Domke, PAMI 2013). There are five numbers, so a compass search is enough.
 *
 * Strong edges swamp small things, and a few frames cannot show where that starts, so each weight
 * is bounded in proportion to the gain. */
#include "core/learn/label/calibrate.h"

#include "core/base/exp_log.h"
#include "core/label/edges.h"
#include "core/label/mrf/bp.h"

#define MAX_CASES 32
#define MAX_SEEN_CASES 4
#define LEAST_CASES_TO_RECALIBRATE 4 /* with fewer, a tuned net keeps its parent's numbers */
#define MAX_ROUNDS 16
#define FIRST_STRIDE 0.2f
#define LAST_STRIDE 0.02f
#define LEAST_GAIN 0.1f
/* A taught net is surer than it should be on drives that it has not seen, beyond what held-out
 * frames of its own drives show. This factor was fitted on whole drives that were kept out. */
#define TAUGHT_CAUTION 0.85f
#define MOST_SURE_ERROR 0.9f
#define PRIOR_SHARE                                                                                \
    0.01 /* of all pixels: a class with fewer takes mostly the variant's own error */

/* Cues that ignore colour do the most harm. */
static const float most_weights[SMRF_CUES] = {[SMRF_CUE_BORDER] = 0.1f,
                                              [SMRF_CUE_COLOUR] = 0.6f,
                                              [SMRF_CUE_CLOSENESS] = 0.4f,
                                              [SMRF_CUE_BOTH] = 1.4f};

/* The edge weights as multiples of the gain, then the gain. */
enum {
    GAIN = SMRF_CUES,
    UNKNOWNS
};

/* Enough of a frame to solve its MRF again. */
typedef struct {
    int node_count, edge_count;
    const smrf_edge_t *edges;
    const smrf_edge_cues_t *cues;
    const float *energies; /* at a gain of 1 */
    const smrf_segment_t *segments;
    const smrf_truth_t *truths;
} case_t;

typedef struct {
    smrf_arena_t *scratch;
    int class_count, case_count;
    case_t cases[MAX_CASES];
    bool failed;
} problem_t;

static smrf_edge_weights_t weights_of(const float guess[UNKNOWNS])
{
    smrf_edge_weights_t weights;
    for (int k = 0; k < SMRF_CUES; k++)
        weights.of[k] = guess[k] * guess[GAIN];
    return weights;
}

static double case_loss(problem_t *problem, const case_t *item, const float guess[UNKNOWNS])
{
    const int classes = problem->class_count, values = item->node_count * classes;
    smrf_arena_reset(problem->scratch);
    float *nodes = SMRF_NEW(problem->scratch, float, values);
    float *beliefs = SMRF_NEW(problem->scratch, float, values);
    float *edges = SMRF_NEW(problem->scratch, float, item->edge_count);
    if ((problem->failed |= problem->scratch->failed))
        return 0;
    const smrf_edge_weights_t weights = weights_of(guess);
    for (int i = 0; i < values; i++)
        nodes[i] = guess[GAIN] * item->energies[i];
    for (int e = 0; e < item->edge_count; e++)
        edges[e] = smrf_edge_energy(&item->cues[e], &weights);
    const smrf_mrf_t mrf = {
        item->node_count, classes, item->edge_count, item->edges, nodes, edges,
    };
    if ((problem->failed |= !smrf_bp_beliefs(beliefs, problem->scratch, &mrf, SMRF_BP_SWEEPS_WEAK)))
        return 0;

    double loss = 0;
    for (int i = 0; i < item->node_count; i++) {
        const smrf_truth_t *truth = &item->truths[i];
        for (int k = 0; k < SMRF_TRUTH_CLASSES && truth->shares[k] > 0; k++)
            loss -= item->segments[i].cells.count * truth->shares[k] *
                    smrf_log(beliefs[i * classes + truth->labels[k]] + 1e-3f);
    }
    return loss;
}

static double total_loss(problem_t *problem, const float guess[UNKNOWNS])
{
    double loss = 0;
    for (int i = 0; i < problem->case_count; i++)
        loss += case_loss(problem, &problem->cases[i], guess);
    return loss;
}

/* Moves one unknown, and keeps the move if it lowers the loss. */
static bool try_move(float best[UNKNOWNS], double *least, problem_t *problem, int unknown, float by,
                     float most_gain)
{
    const float before = best[unknown];
    best[unknown] = unknown == GAIN ? smrf_clampf(before + by / 2, LEAST_GAIN, most_gain)
                                    : smrf_clampf(before + by, 0, most_weights[unknown]);
    const double loss = best[unknown] == before ? *least : total_loss(problem, best);
    if (loss < *least) {
        *least = loss;
        return true;
    }
    best[unknown] = before;
    return false;
}

static void search(float best[UNKNOWNS], problem_t *problem, float most_gain)
{
    double least = total_loss(problem, best);
    float stride = FIRST_STRIDE;
    for (int round = 0; round < MAX_ROUNDS && stride > LAST_STRIDE; round++) {
        bool moved = false;
        for (int unknown = UNKNOWNS - 1; unknown >= 0; unknown--)
            moved |= try_move(best, &least, problem, unknown, stride, most_gain) ||
                     try_move(best, &least, problem, unknown, -stride, most_gain);
        stride = moved ? stride : stride / 2;
    }
}

static smrf_status_t make_case(case_t *item, smrf_learner_t *learner, int index)
{
    smrf_measured_frame_t measured;
    smrf_status_t status = smrf_frame_load(&measured, learner, index);
    if (status == SMRF_OK)
        status = smrf_frame_measure(&measured, learner, SMRF_VARIANT_LEARNED);
    if (status != SMRF_OK)
        return status;
    smrf_arena_t *arena = &learner->memory;
    const smrf_frame_t *frame = measured.result.frame;
    const int nodes = frame->segments.count, edges = frame->segments.edge_count;
    *item = (case_t){
        .node_count = nodes,
        .edge_count = edges,
        .edges = smrf_arena_copy(arena, frame->segments.edges, edges, sizeof *item->edges),
        .cues = smrf_edge_cues_make(arena, frame, measured.surfaces),
        .energies = smrf_arena_copy(arena, frame->node_energy, nodes * learner->model->class_count,
                                    sizeof(float)),
        .segments = smrf_arena_copy(arena, frame->segments.items, nodes, sizeof *item->segments),
        .truths = smrf_arena_copy(arena, measured.truths, nodes, sizeof *item->truths),
    };
    const bool kept = item->edges && item->cues && item->energies && item->segments && item->truths;
    return kept ? SMRF_OK : smrf_fail_memory(learner->error);
}

/* The held-out examples or, where there are none, a few labelled ones. Returns their number. */
static int choose_examples(int indices[MAX_CASES], const smrf_example_t *examples, int count)
{
    int chosen = 0;
    for (int i = 0; i < count && chosen < MAX_CASES; i++)
        if (examples[i].held_out)
            indices[chosen++] = i;
    const bool unseen = chosen > 0;
    for (int i = 0; i < count && !unseen && chosen < MAX_SEEN_CASES; i++)
        if (examples[i].labelled)
            indices[chosen++] = i;
    return chosen;
}

smrf_status_t smrf_calibrate_net(smrf_learner_t *learner, const smrf_example_t *examples)
{
    smrf_model_t *model = learner->model;
    int indices[MAX_CASES];
    problem_t problem = {.scratch = &learner->context->scratch, .class_count = model->class_count};
    problem.case_count = choose_examples(indices, examples, learner->example_count);
    const bool unseen = problem.case_count > 0 && examples[indices[0]].held_out;
    const smrf_model_t *start = learner->training->start;
    if (start && !start->net.head && problem.case_count * unseen < LEAST_CASES_TO_RECALIBRATE) {
        model->net.gain = start->net.gain;
        model->edges = start->edges;
        return SMRF_OK;
    }
    model->net.gain = 1;
    for (int i = 0; i < problem.case_count; i++) {
        const smrf_status_t status = make_case(&problem.cases[i], learner, indices[i]);
        if (status != SMRF_OK)
            return status;
    }
    /* Frames that the net has learned flatter it, so they may not raise its confidence. */
    float best[UNKNOWNS] = {[SMRF_CUE_BOTH] = 0.2f, [GAIN] = 0.7f};
    search(best, &problem, unseen ? 2 : 0.7f);
    model->edges = weights_of(best);
    model->net.gain = best[GAIN];
    if (learner->training->teacher) {
        model->net.gain *= TAUGHT_CAUTION;
        for (int k = 0; k < SMRF_CUES; k++)
            model->edges.of[k] *= TAUGHT_CAUTION;
    }
    return problem.failed ? smrf_fail_memory(learner->error) : SMRF_OK;
}

/* Of the labelled pixels that were given a class: how many were right, and how many the beliefs
 * expected to be. */
typedef struct {
    double right, expected;
} tally_t;

static void add_to_tallies(tally_t *tallies, const smrf_measured_frame_t *frame)
{
    const smrf_result_t *result = &frame->result;
    for (int i = 0; i < result->segment_count; i++) {
        const int label = result->segment_labels[i];
        for (int k = 0; k < SMRF_TRUTH_CLASSES; k++) {
            const float area =
                result->frame->segments.items[i].cells.count * frame->truths[i].shares[k];
            tallies[label].right += frame->truths[i].labels[k] == label ? area : 0;
            tallies[label].expected += area * result->beliefs[i * result->class_count + label];
        }
    }
}

static void settle_errors(float *errors, const tally_t *tallies, int class_count)
{
    tally_t all = {1e-9, 1e-9};
    for (int c = 0; c < class_count; c++)
        all = (tally_t){all.right + tallies[c].right, all.expected + tallies[c].expected};
    for (int c = 0; c < class_count; c++) {
        const double kept = (tallies[c].right + PRIOR_SHARE * all.right) /
                            (tallies[c].expected + PRIOR_SHARE * all.expected);
        errors[c] = smrf_clampf(1 - (float)kept, 0, MOST_SURE_ERROR);
    }
}

/* Mixtures have so few numbers that frames which they have seen hardly flatter them. */
smrf_status_t smrf_calibrate_mixtures(smrf_learner_t *learner, const smrf_example_t *examples)
{
    smrf_model_t *model = learner->model;
    int indices[MAX_CASES];
    const int count = choose_examples(indices, examples, learner->example_count);
    tally_t tallies[SMRF_VARIANT_LEARNED][SMRF_MAX_CLASSES] = {0};
    for (int i = 0; i < count; i++) {
        smrf_measured_frame_t frame;
        smrf_status_t status = smrf_frame_load(&frame, learner, indices[i]);
        const int last =
            examples[indices[i]].has_depth ? SMRF_VARIANT_NW3D_E3D : SMRF_VARIANT_NW2D_EP;
        for (int variant = SMRF_VARIANT_NW_EP; variant <= last && status == SMRF_OK; variant++)
            if (smrf_model_holds(model, variant) &&
                (status = smrf_frame_measure(&frame, learner, variant)) == SMRF_OK)
                add_to_tallies(tallies[variant], &frame);
        if (status != SMRF_OK)
            return status;
    }
    for (int variant = SMRF_VARIANT_NW_EP; variant < SMRF_VARIANT_LEARNED; variant++)
        settle_errors(model->sure_errors[variant], tallies[variant], model->class_count);
    return SMRF_OK;
}
