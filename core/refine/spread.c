/* A hint is evidence about the segments that are like the one it lies on, its seed s.
 *
 * With path(s, i) the shortest way over the links of likeness.c, and t the traits, it reaches
 * segment i by
 *
 *   k(s, i) = JOINED_SHARE fade(path(s, i)) + (1 - JOINED_SHARE) fade(|t_s - t_i|^2)
 *
 * where fade(d) is about exp(-d). The first term fills the object and stops at its outline. The
 * second is weak and wide: the model tends to repeat a mistake across a frame. A box around an
 * object has the first term alone.
 *
 * The seeds are taken in turn, as a kernel perceptron takes examples. Where the hinted class does
 * not yet lead at s by MARGIN in log belief, the shortfall times k(s, i) is moved at every i from
 * the leading class to the hinted one. A hint that agrees with a sure model thus changes little,
 * and a second pass settles hints that pull against each other.
 *
 * Near a hint the model has been shown to be unreliable, so the MRF's edges gain strength there,
 * along short links alone. That clears the specks which evidence by itself would leave. Where it
 * was wrong by more than USUAL_SURPRISE in log belief, its own energies are also scaled down, at s
 * to that much; else a model that is sure of itself would give up no more than the seed.
 */
#include "core/refine/spread.h"

#include "core/base/exp_log.h"
#include "core/refine/reach_kernel.h"

#include <float.h>

#define LANES ((ptrdiff_t)SMRF_REACH_LANES)
#define MAX_BLOCKS 128 /* of that many seeds, which bounds the time; seeds left over still hold */
#define PASSES 2

#define JOINED_SHARE 0.7f
#define MARGIN 1.5f
#define RAISE_SHARE                                                                                \
    0.7f /* of a shortfall goes to the hinted class; the rest comes off the other                  \
          */
#define LEAST_BELIEF 1e-15f
#define USUAL_SURPRISE 2.5f
#define OBJECT_EVIDENCE 8.0f /* the least shortfall of a box, which vouches for a whole object */

typedef struct {
    const smrf_reach_kernels_t *kernels;
    const smrf_snapshot_t *snapshot;
    const smrf_marks_t *marks;
    float *evidence; /* segments by classes, in the units of the node energies */
    float *temper;   /* a segment each: the model's energies are divided by 1 plus this */
    float *nearness; /* a segment each: its largest k */
    const smrf_seed_t *block[LANES];
    int size, pass;
    float *reach; /* k, as segments by lanes */
} spreader_t;

typedef struct {
    int right, wrong;
    float shortfall;
} verdict_t;

static verdict_t judge(const spreader_t *spreader, const smrf_seed_t *seed)
{
    const smrf_result_t *first = &spreader->snapshot->result;
    const ptrdiff_t segment = seed->segment;
    const float *evidence = spreader->evidence + segment * first->class_count;
    float best[2] = {-FLT_MAX, -FLT_MAX};
    int label[2] = {0, 0};
    for (int c = 0; c < first->class_count; c++) {
        const bool allowed = smrf_class_set_has(spreader->marks->allowed[segment], c);
        const float belief = first->beliefs[segment * first->class_count + c];
        const float score =
            smrf_log(belief + LEAST_BELIEF) / (1 + spreader->temper[segment]) + evidence[c];
        if (score > best[allowed]) {
            best[allowed] = score;
            label[allowed] = c;
        }
    }
    const bool object = seed->hint->shape == SMRF_HINT_OBJECT && spreader->pass == 0;
    return (verdict_t){label[1], label[0],
                       smrf_maxf(MARGIN - (best[1] - best[0]), object ? OBJECT_EVIDENCE : 0)};
}

static void find_reach(const spreader_t *spreader)
{
    smrf_reach_block_t block = {.count = spreader->size};
    for (int lane = 0; lane < spreader->size; lane++) {
        const smrf_seed_t *seed = spreader->block[lane];
        block.segments[lane] = seed->segment;
        block.joined_share[lane] = seed->hint->shape == SMRF_HINT_OBJECT ? 1 : JOINED_SHARE;
    }
    spreader->kernels->reach(spreader->reach, &spreader->snapshot->likeness, &block);
}

/* Nothing passes an object's box. */
static void confine(const spreader_t *spreader, int lane)
{
    const smrf_result_t *first = &spreader->snapshot->result;
    const smrf_box_t box = smrf_hint_box(spreader->block[lane]->hint, first->width, first->height);
    for (int i = 0; i < first->segment_count; i++) {
        const smrf_box_t own = spreader->snapshot->footprints[i].box;
        const int x = (own.left + own.right) / 2, y = (own.top + own.bottom) / 2;
        if (x < box.left || x > box.right || y < box.top || y > box.bottom)
            spreader->reach[i * LANES + lane] = 0;
    }
}

static void temper_model(const spreader_t *spreader, int lane)
{
    const smrf_result_t *first = &spreader->snapshot->result;
    const ptrdiff_t segment = spreader->block[lane]->segment;
    float best[2] = {LEAST_BELIEF, LEAST_BELIEF};
    for (int c = 0; c < first->class_count; c++) {
        const bool allowed = smrf_class_set_has(spreader->marks->allowed[segment], c);
        best[allowed] = smrf_maxf(best[allowed], first->beliefs[segment * first->class_count + c]);
    }
    const float excess = smrf_log(best[false] / best[true]) / USUAL_SURPRISE - 1;
    for (int i = 0; excess > 0 && i < first->segment_count; i++)
        spreader->temper[i] =
            smrf_maxf(spreader->temper[i], excess * spreader->reach[i * LANES + lane]);
}

static void apply_block(spreader_t *spreader)
{
    const smrf_result_t *first = &spreader->snapshot->result;
    const ptrdiff_t classes = first->class_count;
    find_reach(spreader);
    for (int lane = 0; lane < spreader->size; lane++) {
        const smrf_seed_t *seed = spreader->block[lane];
        if (seed->hint->shape == SMRF_HINT_OBJECT)
            confine(spreader, lane);
        temper_model(spreader, lane);
        const verdict_t verdict = judge(spreader, seed);
        const float raise = seed->hint->negative ? 0 : RAISE_SHARE * verdict.shortfall;
        const float lower = verdict.shortfall - raise;
        for (int i = 0; verdict.shortfall > 0 && i < first->segment_count; i++) {
            const float k = spreader->reach[i * LANES + lane];
            spreader->evidence[i * classes + verdict.right] += raise * k;
            spreader->evidence[i * classes + verdict.wrong] -= lower * k;
            spreader->nearness[i] = smrf_maxf(spreader->nearness[i], k);
        }
    }
    spreader->size = 0;
}

static void gather_evidence(spreader_t *spreader)
{
    const smrf_marks_t *marks = spreader->marks;
    for (int blocks = 0; spreader->pass < PASSES; spreader->pass++)
        for (int i = 0; i < marks->seed_count && blocks < MAX_BLOCKS; i++) {
            const smrf_seed_t *seed = &marks->seeds[i];
            if (judge(spreader, seed).shortfall > 0.01f)
                spreader->block[spreader->size++] = seed;
            if (spreader->size == LANES || (spreader->size > 0 && i == marks->seed_count - 1)) {
                apply_block(spreader);
                blocks++;
            }
        }
}

bool smrf_spread(float *node_energy, float *edge_energy, smrf_context_t *context,
                 const smrf_snapshot_t *snapshot, const smrf_marks_t *marks)
{
    const smrf_result_t *first = &snapshot->result;
    const int count = first->segment_count, size = count * first->class_count;
    smrf_arena_t *arena = &context->scratch;
    spreader_t spreader = {
        .kernels = smrf_reach_kernels(context->isa),
        .snapshot = snapshot,
        .marks = marks,
        .evidence = SMRF_ZERO(arena, float, size),
        .temper = SMRF_ZERO(arena, float, count),
        .nearness = SMRF_ZERO(arena, float, count),
        .reach = SMRF_NEW(arena, float, count *LANES),
    };
    if (arena->failed)
        return false;
    gather_evidence(&spreader);
    for (int i = 0; i < size; i++)
        node_energy[i] = snapshot->node_energy[i] / (1 + spreader.temper[i / first->class_count]) -
                         spreader.evidence[i];
    for (int e = 0; e < first->edge_count; e++) {
        const float nearness =
            spreader.nearness[first->edges[e].first] + spreader.nearness[first->edges[e].second];
        edge_energy[e] = snapshot->edge_energy[e] + nearness * snapshot->likeness.bonds[e];
    }
    return true;
}
