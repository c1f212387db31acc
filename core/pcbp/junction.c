/* Junction feasibility (Malik 1987), as Yamaguchi et al. use it.
 *
 * Labels are read round the ring: C is coplanar, H a hinge, F puts the arm's own segment in front
 * and B the next one. Of the 64 labellings of three arms, 35 contradict themselves: a cycle of
 * occlusions, a third segment both before and behind two that are joined, an occlusion between
 * segments that are joined through the third, and the like. Four segments meet only where the
 * segmenter's grid cuts a surface, so at most one straight boundary runs through such a point.
 */
#include "core/pcbp/junction.h"

#include "core/base/numbers.h"
#include "core/pcbp/soft_min.h"

#include <string.h>

enum {
    C = SMRF_COPLANAR,
    H = SMRF_HINGE,
    F = SMRF_FIRST_IN_FRONT,
    B = SMRF_SECOND_IN_FRONT
};

typedef uint8_t ring_t[SMRF_MAX_ARMS];

/* clang-format off */
static const ring_t possible_of_three[] = {
    /* one surface, a corner, and a fold that passes the point */
    {C, C, C}, {H, H, H}, {C, H, H}, {H, C, H}, {H, H, C},
    /* one segment before, or behind, two that are joined */
    {C, F, B}, {B, C, F}, {F, B, C}, {C, B, F}, {F, C, B}, {B, F, C},
    {H, F, B}, {B, H, F}, {F, B, H}, {H, B, F}, {F, H, B}, {B, F, H},
    /* three layers */
    {F, F, B}, {F, B, F}, {B, F, F}, {B, B, F}, {B, F, B}, {F, B, B},
    /* the bottom corner of a box that stands on the ground */
    {C, H, F}, {F, C, H}, {H, F, C}, {C, B, H}, {H, C, B}, {B, H, C},
};

static const ring_t possible_of_four[] = {
    {C, C, C, C},
    {H, C, H, C}, {C, H, C, H},
    {F, C, B, C}, {B, C, F, C}, {C, F, C, B}, {C, B, C, F},
};
/* clang-format on */

static const ring_t *possible_rings(int *count, int arms)
{
    *count = arms == 3 ? SMRF_COUNT(possible_of_three) : SMRF_COUNT(possible_of_four);
    return arms == 3 ? possible_of_three : possible_of_four;
}

/* From an edge's label to the ring's, and back. */
static int turn(const smrf_junction_t *junction, int arm, int label)
{
    return junction->reversed[arm] && label >= F ? F + B - label : label;
}

static int edge_between(const smrf_segments_t *segments, int one, int other)
{
    int slot = segments->incident_start[one];
    while (smrf_edge_other(segments->edges[segments->incident[slot]], one) != other)
        slot++;
    return segments->incident[slot];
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
        junction.edges[k] = edge_between(segments, ring[k], next);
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
    int count;
    const ring_t *possible = possible_rings(&count, junction->arms);
    for (int i = 0; i < count; i++)
        if (memcmp(ring, possible[i], sizeof ring) == 0)
            return true;
    return false;
}

/* Every labelling at the price of the penalty, and the possible ones again without it. That counts
 * the possible ones twice, so a soft minimum discounts their second showing. */
void smrf_junction_message(float message[SMRF_BOUNDARY_LABELS], const smrf_junction_t *junction,
                           int arm, const smrf_arm_costs_t *costs, float penalty, float temperature)
{
    smrf_arm_costs_t ring = {0};
    float any = penalty;
    for (int k = 0; k < junction->arms; k++) {
        if (k == arm)
            continue;
        for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
            ring.of[k][turn(junction, k, label)] = costs->of[k][label];
        any += smrf_soft_min(ring.of[k], SMRF_BOUNDARY_LABELS, temperature);
    }

    int count;
    const ring_t *possible = possible_rings(&count, junction->arms);
    float sums[SMRF_BOUNDARY_LABELS][SMRF_COUNT(possible_of_three) + 1];
    int used[SMRF_BOUNDARY_LABELS] = {0};
    const float discount =
        temperature > 0 ? -temperature * logf(-expm1f(-penalty / temperature)) : 0;
    for (int i = 0; i < count; i++) {
        const uint8_t *labels = possible[i];
        sums[labels[arm]][used[labels[arm]]++] = discount + ring.of[0][labels[0]] +
                                                 ring.of[1][labels[1]] + ring.of[2][labels[2]] +
                                                 ring.of[3][labels[3]];
    }
    for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++) {
        sums[label][used[label]] = any;
        message[turn(junction, arm, label)] =
            smrf_soft_min(sums[label], used[label] + 1, temperature);
    }
}
