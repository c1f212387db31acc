/* Minimises the cross-entropy of BP's beliefs against the true labels, pixel by pixel, over the
 * gain and the edge weights. Fitting through the very inference that will be run makes up for its
 * approximations (Domke, PAMI 2013). There are five numbers, so a compass search is enough.
 *
 * The cross-entropy hardly changes along the valley where the edges rise and the gain falls, but
 * the labels improve. So the edges are then strengthened, and the gain is fitted again. Far along
 * the valley the edges swamp small things, and a few frames cannot show where that starts, so each
 * weight is bounded in proportion to the gain. */
#include "core/learn/label/calibrate.h"

#include "core/base/exp_log.h"
#include "core/label/mrf/bp.h"

#define MAX_CASES 32
#define MAX_SEEN_CASES 4
#define MAX_ROUNDS 16
#define FIRST_STRIDE 0.2f
#define LAST_STRIDE 0.02f
#define LEAST_GAIN 0.1f
#define EDGE_BOOST 2.5f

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

typedef struct {
    const smrf_example_t *example;
    float *energies; /* at a gain of 1 */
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
    const smrf_replay_t *replay = &item->example->replay;
    const int classes = problem->class_count, values = replay->scene.segment_count * classes;
    smrf_arena_reset(problem->scratch);
    float *nodes = SMRF_NEW(problem->scratch, float, values);
    float *beliefs = SMRF_NEW(problem->scratch, float, values);
    float *edges = SMRF_NEW(problem->scratch, float, replay->edge_count);
    if ((problem->failed |= problem->scratch->failed))
        return 0;
    const smrf_edge_weights_t weights = weights_of(guess);
    for (int i = 0; i < values; i++)
        nodes[i] = guess[GAIN] * item->energies[i];
    for (int e = 0; e < replay->edge_count; e++)
        edges[e] = smrf_edge_energy(&replay->cues[e], &weights);
    const smrf_mrf_t mrf = {
        replay->scene.segment_count, classes, replay->edge_count, replay->edges, nodes, edges,
    };
    if ((problem->failed |= !smrf_bp_beliefs(beliefs, problem->scratch, &mrf, SMRF_BP_SWEEPS)))
        return 0;

    double loss = 0;
    for (int i = 0; i < replay->scene.piece_count; i++) {
        const smrf_piece_t *piece = &replay->scene.pieces[i];
        const smrf_truth_t *truth = &item->example->truths[piece->segment];
        for (int k = 0; k < SMRF_TRUTH_CLASSES && truth->shares[k] > 0; k++)
            loss -= (float)piece->count * truth->shares[k] *
                    smrf_log(beliefs[piece->segment * classes + truth->labels[k]] + 1e-3f);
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

/* Leaves the unknowns before first alone. */
static void search(float best[UNKNOWNS], problem_t *problem, int first, float most_gain)
{
    double least = total_loss(problem, best);
    float stride = FIRST_STRIDE;
    for (int round = 0; round < MAX_ROUNDS && stride > LAST_STRIDE; round++) {
        bool moved = false;
        for (int unknown = UNKNOWNS - 1; unknown >= first; unknown--)
            moved |= try_move(best, &least, problem, unknown, stride, most_gain) ||
                     try_move(best, &least, problem, unknown, -stride, most_gain);
        stride = moved ? stride : stride / 2;
    }
}

bool smrf_calibrate(float *gain, smrf_model_t *model, smrf_context_t *context, smrf_arena_t *arena,
                    const smrf_example_t *examples, int count)
{
    bool unseen = false;
    for (int i = 0; i < count; i++)
        unseen |= examples[i].held_out;
    problem_t problem = {.scratch = &context->scratch, .class_count = model->class_count};
    for (int i = 0; i < count && problem.case_count < (unseen ? MAX_CASES : MAX_SEEN_CASES); i++) {
        if (unseen && !examples[i].held_out)
            continue;
        const smrf_scene_t *scene = &examples[i].replay.scene;
        float *energies = SMRF_NEW(arena, float, scene->segment_count * model->class_count);
        smrf_arena_reset(&context->scratch);
        if (!energies ||
            !smrf_net_energies(energies, context, &model->net, model->class_count, scene))
            return false;
        problem.cases[problem.case_count++] = (case_t){&examples[i], energies};
    }

    /* Frames that the net has learned flatter it, so they may not raise its confidence. */
    const float most_gain = unseen ? 2 : 0.7f;
    float best[UNKNOWNS] = {[SMRF_CUE_BOTH] = 0.6f, [GAIN] = 0.7f};
    search(best, &problem, 0, most_gain);
    for (int k = 0; k < SMRF_CUES; k++)
        best[k] = smrf_minf(EDGE_BOOST * best[k], most_weights[k]);
    search(best, &problem, GAIN, most_gain);
    model->edges = weights_of(best);
    *gain = best[GAIN];
    return !problem.failed;
}
