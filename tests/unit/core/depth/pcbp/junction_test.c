#include "core/base/random.h"
#include "core/depth/pcbp/junction.h"
#include "tests/support/check.h"

static smrf_junction_t ring_of(int arms)
{
    return (smrf_junction_t){.arms = arms, .edges = {0, 1, 2, 3}};
}

static void unpack(uint8_t labels[SMRF_MAX_ARMS], int code)
{
    for (int arm = 0; arm < SMRF_MAX_ARMS; arm++)
        labels[arm] = (uint8_t)(code >> 2 * arm & 3);
}

static int count_of(const uint8_t labels[3], int label)
{
    return (labels[0] == label) + (labels[1] == label) + (labels[2] == label);
}

/* The seven families of impossible junctions, as rules. */
static bool impossible_by_rule(const uint8_t labels[3])
{
    const int coplanar = count_of(labels, SMRF_COPLANAR), hinges = count_of(labels, SMRF_HINGE);
    const int forward = count_of(labels, SMRF_FIRST_IN_FRONT);
    const int backward = count_of(labels, SMRF_SECOND_IN_FRONT);
    if (forward + backward == 0)
        return coplanar == 2;
    if (forward + backward > 1)
        return forward == 0 || backward == 0;
    if (coplanar != hinges)
        return true;
    int arm = 0;
    while (labels[arm] < SMRF_FIRST_IN_FRONT)
        arm++;
    const int other_arm_of_front = (arm + (forward ? 2 : 1)) % 3;
    return labels[other_arm_of_front] == SMRF_COPLANAR;
}

TEST(three_arms_follow_the_rules)
{
    const smrf_junction_t junction = ring_of(3);
    int impossible = 0;
    for (int code = 0; code < 64; code++) {
        uint8_t labels[SMRF_MAX_ARMS];
        unpack(labels, code);
        CHECK_EQUAL(smrf_junction_possible(&junction, labels), !impossible_by_rule(labels));
        impossible += impossible_by_rule(labels);
    }
    CHECK_EQUAL(impossible, 35);
}

/* Boundaries worked out from surfaces: segments on one surface are coplanar, else the higher
 * surface is in front. */
TEST(four_arms_allow_one_straight_boundary)
{
    const smrf_junction_t junction = ring_of(4);
    for (int scene = 0; scene < 256; scene++) {
        uint8_t surface[SMRF_MAX_ARMS], labels[SMRF_MAX_ARMS];
        unpack(surface, scene);
        for (int arm = 0; arm < 4; arm++) {
            const int here = surface[arm], next = surface[(arm + 1) % 4];
            labels[arm] = here > next ? SMRF_FIRST_IN_FRONT : SMRF_SECOND_IN_FRONT;
            if (here == next)
                labels[arm] = SMRF_COPLANAR;
        }
        const bool straight = (surface[0] == surface[1] && surface[2] == surface[3]) ||
                              (surface[1] == surface[2] && surface[3] == surface[0]);
        CHECK_EQUAL(smrf_junction_possible(&junction, labels), straight);
    }
}

static double summed_message(const smrf_junction_t *junction, int arm, int label,
                             const smrf_arm_costs_t *costs, double penalty, double temperature)
{
    double least = INFINITY, sum = 0;
    for (int code = 0; code < 1 << 2 * junction->arms; code++) {
        uint8_t labels[SMRF_MAX_ARMS];
        unpack(labels, code);
        if (labels[arm] != label)
            continue;
        double energy = smrf_junction_possible(junction, labels) ? 0 : penalty;
        for (int k = 0; k < junction->arms; k++)
            energy += k == arm ? 0 : costs->of[k][labels[k]];
        least = fmin(least, energy);
        sum += temperature > 0 ? exp(-energy / temperature) : 0;
    }
    return temperature > 0 ? -temperature * log(sum) : least;
}

TEST(messages_agree_with_summing_every_labelling)
{
    smrf_random_t random = {1};
    for (int trial = 0; trial < 200; trial++) {
        smrf_junction_t junction = ring_of(3 + trial % 2);
        smrf_arm_costs_t costs;
        for (int arm = 0; arm < SMRF_MAX_ARMS; arm++) {
            junction.reversed[arm] = smrf_random_below(&random, 2);
            for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
                costs.of[arm][label] = 3 * smrf_random_normal(&random);
        }
        const int arm = smrf_random_below(&random, junction.arms);
        const float penalty = (float)smrf_random_below(&random, 8);
        const float temperature = 0.75f * (float)(trial % 3);
        float message[SMRF_BOUNDARY_LABELS];
        smrf_junction_message(message, &junction, arm, &costs, penalty, temperature);
        for (int label = 0; label < SMRF_BOUNDARY_LABELS; label++)
            CHECK_NEAR(message[label],
                       summed_message(&junction, arm, label, &costs, penalty, temperature), 1e-4);
    }
}
