#include "core/base/random.h"
#include "core/learn/mixtures/em.h"
#include "tests/support/check.h"

#define POINTS 4000

static float log_density(const smrf_gmm_t *gmm, smrf_vec3_t point)
{
    float shares[SMRF_GMM_COMPONENTS];
    return smrf_gmm_log_density(shares, gmm, point);
}

/* Draws from two far-apart Gaussians, one of them sheared, and gives the true log density. */
static smrf_vec3_t draw(double *truth, smrf_random_t *random)
{
    const float a = smrf_random_normal(random), b = smrf_random_normal(random);
    const float c = smrf_random_normal(random);
    *truth = -0.5 * (a * a + b * b + c * c) - 1.5 * log(2 * M_PI);
    if (smrf_random_unit(random) < 0.25f) {
        *truth += log(0.25);
        return (smrf_vec3_t){{a + 50, b, c}};
    }
    *truth += log(0.75 / (3 * 0.5 * 0.2));
    return (smrf_vec3_t){{3 * a, 4 * a + 0.5f * b, -2 * a + b + 0.2f * c}};
}

TEST(recovers_the_density_of_fresh_points)
{
    static smrf_vec3_t points[POINTS];
    smrf_random_t random = {1};
    double truth, gap = 0;
    for (int n = 0; n < POINTS; n++)
        points[n] = draw(&truth, &random);
    smrf_gmm_t gmm;
    smrf_gmm_fit(&gmm, points, POINTS, 1e-4f, 7);
    for (int n = 0; n < POINTS; n++) {
        const smrf_vec3_t point = draw(&truth, &random);
        gap += (truth - log_density(&gmm, point)) / POINTS;
    }
    CHECK_NEAR(gap, 0, 0.04);
}

TEST(identical_points_give_the_blur_itself)
{
    smrf_vec3_t points[200];
    for (int n = 0; n < 200; n++)
        points[n] = (smrf_vec3_t){{1, 2, 100}};
    for (int count = 1; count <= 200; count += 199) {
        smrf_gmm_t gmm;
        smrf_gmm_fit(&gmm, points, count, 4, 1);
        CHECK_NEAR(log_density(&gmm, (smrf_vec3_t){{3, 2, 100}}), -0.5 - 1.5 * log(8 * M_PI), 1e-4);
    }
}

TEST(no_points_explain_nothing)
{
    smrf_gmm_t gmm;
    smrf_gmm_fit(&gmm, NULL, 0, 1, 1);
    CHECK_NEAR(log_density(&gmm, (smrf_vec3_t){{0, 0, 0}}), SMRF_GMM_UNUSED, 5);
}
