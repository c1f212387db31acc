/* A hint is evidence about the segments that are like the one it lies on, its seed s.
 *
 * With path(s, i) the shortest way over the links of likeness.c, and t the traits, it reaches
 * segment i by
 *
 *   k(s, i) = JOINED_SHARE fade(path(s, i)) + (1 - JOINED_SHARE) fade(|t_s - t_i|^2)
 *
 * The first term fills the object and stops at its outline. The second is weak and wide: the model
 * tends to repeat a mistake across a frame. A box around an object has the first term alone.
 *
 * The seeds are taken in turn, as a kernel perceptron takes examples. Where the hinted class does
 * not yet lead at s by MARGIN in log belief, the shortfall times k(s, i) is moved at every i from
 * the leading class to the hinted one. A hint that agrees with a sure model thus changes little,
 * and a second pass settles hints that pull against each other.
 *
 * Near a hint the model has been shown to be unreliable, so the MRF's edges gain strength there,
 * along short links alone. That clears the specks which evidence by itself would leave.
 */
#include "core/refine/spread.h"

#include "core/base/exp_log.h"

#define LANES 8        /* seeds whose k is worked out together */
#define MAX_BLOCKS 256 /* of those, which bounds the time; seeds left over still hold */
#define PASSES 2
#define SWEEPS 4 /* of path finding, forwards and backwards in turn */
#define FAR 1e6f

#define JOINED_SHARE 0.83f
#define MARGIN 2.0f
#define RAISE_SHARE 0.8f /* of a shortfall goes to the hinted class; the rest comes off the other  \
                          */
#define LEAST_BELIEF 0.002f
#define OBJECT_EVIDENCE 8.0f /* the least shortfall of a box, which vouches for a whole object */

typedef struct {
    float of[LANES];
} lanes_t;

typedef struct {
    const smrf_snapshot_t *snapshot;
    const smrf_marks_t *marks;
    float *evidence; /* segments by classes, in the units of the node energies */
    float *nearness; /* a segment each: its largest k */
    const smrf_seed_t *block[LANES];
    int size, pass;
    lanes_t *kernel; /* a segment each */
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
    float best[2] = {-FAR, -FAR};
    int label[2] = {0, 0};
    for (int c = 0; c < first->class_count; c++) {
        const bool allowed = smrf_class_set_has(spreader->marks->allowed[segment], c);
        const float score =
            smrf_log(first->beliefs[segment * first->class_count + c] + LEAST_BELIEF) + evidence[c];
        if (score > best[allowed]) {
            best[allowed] = score;
            label[allowed] = c;
        }
    }
    const bool object = seed->hint->shape == SMRF_HINT_OBJECT && spreader->pass == 0;
    return (verdict_t){label[1], label[0],
                       smrf_maxf(MARGIN - (best[1] - best[0]), object ? OBJECT_EVIDENCE : 0)};
}

static void find_paths(const spreader_t *spreader)
{
    const smrf_likeness_t *likeness = &spreader->snapshot->likeness;
    const int count = spreader->snapshot->result.segment_count;
    lanes_t *paths = spreader->kernel;
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            paths[i].of[lane] = FAR;
    for (int lane = 0; lane < spreader->size; lane++)
        paths[spreader->block[lane]->segment].of[lane] = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int step = 0; step < count; step++) {
            const int i = sweep % 2 ? count - 1 - step : step;
            lanes_t own = paths[i];
            for (int k = likeness->first_link[i]; k < likeness->first_link[i + 1]; k++)
                for (int lane = 0; lane < LANES; lane++)
                    own.of[lane] = smrf_minf(own.of[lane], paths[likeness->neighbours[k]].of[lane] +
                                                               likeness->lengths[k]);
            paths[i] = own;
        }
}

static void find_kernel(const spreader_t *spreader)
{
    const smrf_snapshot_t *snapshot = spreader->snapshot;
    const ptrdiff_t trait_count = SMRF_TRAITS + snapshot->result.class_count;
    const float *traits = snapshot->likeness.traits;
    lanes_t seeds[SMRF_TRAITS + SMRF_MAX_CLASSES] = {0};
    lanes_t joined = {0};
    for (int lane = 0; lane < spreader->size; lane++) {
        const smrf_seed_t *seed = spreader->block[lane];
        joined.of[lane] = seed->hint->shape == SMRF_HINT_OBJECT ? 1 : JOINED_SHARE;
        for (int t = 0; t < trait_count; t++)
            seeds[t].of[lane] = traits[seed->segment * trait_count + t];
    }
    find_paths(spreader);
    for (int i = 0; i < snapshot->result.segment_count; i++) {
        lanes_t looks = {0};
        for (int t = 0; t < trait_count; t++)
            for (int lane = 0; lane < LANES; lane++) {
                const float gap = traits[i * trait_count + t] - seeds[t].of[lane];
                looks.of[lane] += gap * gap;
            }
        float *kernel = spreader->kernel[i].of;
        for (int lane = 0; lane < LANES; lane++)
            kernel[lane] = joined.of[lane] * smrf_fade(kernel[lane]) +
                           (1 - joined.of[lane]) * smrf_fade(looks.of[lane]);
    }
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
            spreader->kernel[i].of[lane] = 0;
    }
}

static void apply_block(spreader_t *spreader)
{
    const smrf_result_t *first = &spreader->snapshot->result;
    const ptrdiff_t classes = first->class_count;
    find_kernel(spreader);
    for (int lane = 0; lane < spreader->size; lane++) {
        const smrf_seed_t *seed = spreader->block[lane];
        const verdict_t verdict = judge(spreader, seed);
        if (seed->hint->shape == SMRF_HINT_OBJECT)
            confine(spreader, lane);
        const float raise = seed->hint->negative ? 0 : RAISE_SHARE * verdict.shortfall;
        const float lower = verdict.shortfall - raise;
        for (int i = 0; verdict.shortfall > 0 && i < first->segment_count; i++) {
            const float k = spreader->kernel[i].of[lane];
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

bool smrf_spread(float *node_energy, float *edge_energy, smrf_arena_t *arena,
                 const smrf_snapshot_t *snapshot, const smrf_marks_t *marks)
{
    const smrf_result_t *first = &snapshot->result;
    const int count = first->segment_count, size = count * first->class_count;
    spreader_t spreader = {
        .snapshot = snapshot,
        .marks = marks,
        .evidence = SMRF_ZERO(arena, float, size),
        .nearness = SMRF_ZERO(arena, float, count),
        .kernel = SMRF_NEW(arena, lanes_t, count),
    };
    if (arena->failed)
        return false;
    gather_evidence(&spreader);
    for (int i = 0; i < size; i++)
        node_energy[i] = snapshot->node_energy[i] - spreader.evidence[i];
    for (int e = 0; e < first->edge_count; e++) {
        const float nearness =
            spreader.nearness[first->edges[e].first] + spreader.nearness[first->edges[e].second];
        edge_energy[e] = snapshot->edge_energy[e] + nearness * snapshot->likeness.bonds[e];
    }
    return true;
}
