/* Junction feasibility (Malik 1987), as Yamaguchi et al. use it.
 *
 * Labels are read round the ring: C is coplanar, H a hinge, F puts the arm's own segment in front
 * and B the next one. Of the 64 labellings of three arms, 35 contradict themselves: a cycle of
 * occlusions, a third segment both before and behind two that are joined, an occlusion between
 * segments that are joined through the third, and the like. Four segments meet only where the
 * segmenter's grid cuts a surface, so at most one straight boundary runs through such a point.
 */
#include "core/depth/pcbp/junction.h"

#include "core/base/numbers.h"
#include "core/depth/pcbp/soft_min.h"
#include "core/segment/neighbours.h"

#include <string.h>

enum {
    C = SMRF_COPLANAR,
    H = SMRF_HINGE,
    F = SMRF_FIRST_IN_FRONT,
    B = SMRF_SECOND_IN_FRONT
};

typedef uint8_t ring_t[SMRF_MAX_ARMS];

/* A row for each label of the first arm. */
/* clang-format off */
static const ring_t possible_of_three[] = {
    {C, C, C}, {C, H, H}, {C, H, F}, {C, F, B}, {C, B, H}, {C, B, F},
    {H, C, H}, {H, C, B}, {H, H, C}, {H, H, H}, {H, F, C}, {H, F, B}, {H, B, F},
    {F, C, H}, {F, C, B}, {F, H, B}, {F, F, B}, {F, B, C}, {F, B, H}, {F, B, F}, {F, B, B},
    {B, C, F}, {B, H, C}, {B, H, F}, {B, F, C}, {B, F, H}, {B, F, F}, {B, F, B}, {B, B, F},
};

static const ring_t possible_of_four[] = {
    {C, C, C, C}, {C, H, C, H}, {C, F, C, B}, {C, B, C, F},
    {H, C, H, C},
    {F, C, B, C},
    {B, C, F, C},
};
/* clang-format on */

static const int first_with_label[2][SMRF_BOUNDARY_LABELS + 1] = {{0, 6, 13, 21, 29},
                                                                  {0, 4, 5, 6, 7}};

/* From an edge's label to the ring's, and back. */
static int turn(const smrf_junction_t *junction, int arm, int label)
{
    return junction->reversed[arm] && label >= F ? F + B - label : label;
}

/* The distinct segments round a block of four cells; 0 where they make no junction. */
static int ring_of_block(int ring[SMRF_MAX_ARMS], const int corners[SMRF_MAX_ARMS])
{
    if (corners[0] == corners[2] || corners[1] == corners[3])
        return 0;
    int arms = 0;
    for (int k = 0; k < SMRF_MAX_ARMS; k++)
        if (corners[k] != corners[(k + 1) % SMRF_MAX_ARMS])
            ring[arms++] = corners[k];
    return arms >= 3 ? arms : 0;
}

static smrf_junction_t junction_of_ring(const smrf_segments_t *segments, const int *ring, int arms)
{
    smrf_junction_t junction = {.arms = arms};
    for (int k = 0; k < arms; k++) {
        const int next = ring[(k + 1) % arms];
        junction.edges[k] = smrf_edge_between(segments, ring[k], next);
        junction.reversed[k] = ring[k] > next;
    }
    return junction;
}

int smrf_junctions_find(smrf_junction_t *junctions, const smrf_segments_t *segments)
{
    int count = 0;
    for (int y = 1; y < segments->cells.height; y++) {
        const uint16_t *above = SMRF_ROW(segments->cells, y - 1);
        const uint16_t *row = SMRF_ROW(segments->cells, y);
        for (int x = 1; x < segments->cells.width; x++) {
            int ring[SMRF_MAX_ARMS];
            const int arms =
                ring_of_block(ring, (const int[]){above[x - 1], above[x], row[x], row[x - 1]});
            if (arms && junctions)
                junctions[count] = junction_of_ring(segments, ring, arms);
            count += arms != 0;
        }
    }
    return count;
}

bool smrf_junction_possible(const smrf_junction_t *junction, const uint8_t *boundaries)
{
    ring_t ring = {0};
    for (int k = 0; k < junction->arms; k++)
        ring[k] = (uint8_t)turn(junction, k, boundaries[junction->edges[k]]);
    const ring_t *possible = junction->arms == 3 ? possible_of_three : possible_of_four;
    const int *start = first_with_label[junction->arms - 3];
    for (int i = start[ring[0]]; i < start[ring[0] + 1]; i++)
        if (memcmp(ring, possible[i], sizeof ring) == 0)
            return true;
    return false;
}

/* The energies of the possible labellings, whatever the label of arm 0 costs. */
static inline void add_up(float *sums, const ring_t *possible, int count, int arms,
                          const smrf_arm_costs_t *ring)
{
#pragma GCC unroll 32
    for (int i = 0; i < count; i++)
        sums[i] = ring->of[1][possible[i][1]] + ring->of[2][possible[i][2]] +
                  (arms > 3 ? ring->of[3][possible[i][3]] : 0);
}

/* Every labelling at the price of the penalty, and the possible ones again without it. That counts
 * the possible ones twice, so a soft minimum discounts their second showing. The ring is read from
 * the receiving arm on. */
void smrf_junction_message(float message[SMRF_BOUNDARY_LABELS], const smrf_junction_t *junction,
                           int arm, const smrf_arm_costs_t *costs, float penalty, float temperature)
{
    smrf_arm_costs_t ring = {0};
    float any = penalty;
    for (int k = 1, from = arm + 1; k < junction->arms; k++, from++) {
        from = from == junction->arms ? 0 : from;
        for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
            ring.of[k][label] = costs->of[from][turn(junction, from, label)];
        any += smrf_soft_min(costs->of[from], SMRF_BOUNDARY_LABELS, temperature);
    }

    float sums[SMRF_COUNT(possible_of_three)];
    if (junction->arms == 3)
        add_up(sums, possible_of_three, SMRF_COUNT(possible_of_three), 3, &ring);
    else
        add_up(sums, possible_of_four, SMRF_COUNT(possible_of_four), 4, &ring);
    const int *start = first_with_label[junction->arms - 3];
    const float discount =
        temperature > 0
            ? -temperature * smrf_log(smrf_maxf(1 - smrf_exp(-penalty / temperature), 1e-20f))
            : 0;
    for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++) {
        const float possible =
            smrf_soft_min(sums + start[label], start[label + 1] - start[label], temperature);
        message[turn(junction, arm, label)] =
            smrf_soft_min((const float[]){any, possible + discount}, 2, temperature);
    }
}
