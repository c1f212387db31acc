/* Expectation-maximisation for a Gaussian mixture (Dempster, Laird and Rubin 1977).
 *
 *   E: r_nk = the share of p(x_n) that is due to component k
 *   M: N_k = sum_n r_nk;  weight_k = N_k / N;  mean_k and covariance_k are the moments under r_nk
 *
 * It starts from narrow components at points chosen as k-means++ chooses them, and stops when the
 * mean log likelihood stops rising. A variance floor keeps a component from collapsing on a point.
 */
#include "core/learn/mixtures/em.h"

#include "core/base/exp_log.h"
#include "core/base/random.h"

#include <float.h>
#include <math.h>

#define MAX_ROUNDS 60
#define LEAST_GAIN 1e-3
#define POINTS_PER_COMPONENT 10
#define LOG_GAUSS_3D 2.7568156f /* 1.5 log(2 pi) */

/* Sums of r, r x and the lower triangle of r x x'. */
typedef struct {
    double weight, first[3], second[6];
} sums_t;

static void add_point(sums_t *sums, smrf_vec3_t point, double share)
{
    sums->weight += share;
    for (int i = 0, at = 0; i < 3; i++) {
        sums->first[i] += share * point.of[i];
        for (int j = 0; j <= i; j++)
            sums->second[at++] += share * point.of[i] * point.of[j];
    }
}

static void set_component(smrf_gmm_t *gmm, int k, const sums_t *sums, int total, double blur)
{
    gmm->log_peak[k] = SMRF_GMM_UNUSED;
    if (sums->weight < 0.5)
        return;
    double c[6];
    for (int i = 0, at = 0; i < 3; i++) {
        gmm->mean[i][k] = (float)(sums->first[i] / sums->weight);
        for (int j = 0; j <= i; j++, at++)
            c[at] =
                (sums->second[at] - sums->first[i] * sums->first[j] / sums->weight) / sums->weight +
                (i == j ? blur : 0);
    }
    /* The Cholesky factor L, and then its inverse. */
    const double l00 = sqrt(fmax(c[0], blur)), l10 = c[1] / l00, l20 = c[3] / l00;
    const double l11 = sqrt(fmax(c[2] - l10 * l10, blur)), l21 = (c[4] - l20 * l10) / l11;
    const double l22 = sqrt(fmax(c[5] - l20 * l20 - l21 * l21, blur));
    const double root_determinant = l00 * l11 * l22;
    const double whiten[6] = {
        1 / l00,
        -l10 / (l00 * l11),
        1 / l11,
        (l10 * l21 - l11 * l20) / root_determinant,
        -l21 / (l11 * l22),
        1 / l22,
    };
    for (int i = 0; i < 6; i++)
        gmm->whiten[i][k] = (float)whiten[i];
    gmm->log_peak[k] = smrf_log((float)(sums->weight / total / root_determinant)) - LOG_GAUSS_3D;
}

/* The nearest centre, and the square of its distance. */
static int nearest(float *least, const smrf_vec3_t *centres, int count, smrf_vec3_t point)
{
    int best = 0;
    *least = FLT_MAX;
    for (int k = 0; k < count; k++) {
        float squared = 0;
        for (int i = 0; i < 3; i++)
            squared += (point.of[i] - centres[k].of[i]) * (point.of[i] - centres[k].of[i]);
        if (squared < *least) {
            *least = squared;
            best = k;
        }
    }
    return best;
}

static void seed_components(sums_t *sums, const smrf_vec3_t *points, int count, uint64_t seed)
{
    const int components = smrf_clamp(count / POINTS_PER_COMPONENT, 1, SMRF_GMM_COMPONENTS);
    smrf_random_t random = {seed};
    smrf_vec3_t centres[SMRF_GMM_COMPONENTS];
    float squared;
    for (int k = 0; k < components; k++) {
        centres[k] = points[smrf_random_below(&random, count)];
        double total = 0;
        for (int n = 0; k > 0 && n < count; n++) {
            nearest(&squared, centres, k, points[n]);
            total += squared;
            if (smrf_random_unit(&random) * total < squared)
                centres[k] = points[n];
        }
    }
    for (int n = 0; n < count; n++)
        add_point(&sums[nearest(&squared, centres, components, points[n])], points[n], 1);
}

/* Returns the mean log likelihood. */
static double expect(sums_t *sums, const smrf_gmm_t *gmm, const smrf_vec3_t *points, int count)
{
    memset(sums, 0, SMRF_GMM_COMPONENTS * sizeof *sums);
    double total = 0;
    for (int n = 0; n < count; n++) {
        float shares[SMRF_GMM_COMPONENTS];
        total += smrf_gmm_log_density(shares, gmm, points[n]);
        for (int k = 0; k < SMRF_GMM_COMPONENTS; k++)
            if (shares[k] > 1e-4f)
                add_point(&sums[k], points[n], shares[k]);
    }
    return total / count;
}

void smrf_gmm_fit(smrf_gmm_t *gmm, const smrf_vec3_t *points, int count, float blur, uint64_t seed)
{
    *gmm = (smrf_gmm_t){0};
    sums_t sums[SMRF_GMM_COMPONENTS] = {0};
    if (count > 0)
        seed_components(sums, points, count, seed);
    double before = -DBL_MAX;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        for (int k = 0; k < SMRF_GMM_COMPONENTS; k++)
            set_component(gmm, k, &sums[k], count, blur);
        const double now = count > 0 ? expect(sums, gmm, points, count) : before;
        if (now - before < LEAST_GAIN)
            break;
        before = now;
    }
}
