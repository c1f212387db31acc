/* A mixture of full-covariance Gaussians in three dimensions, in the form that is quickest to
 * evaluate. With W the inverse of the covariance's Cholesky factor, component k has
 *
 *   log(weight * density(x)) = log_peak[k] - |W (x - mean)|^2 / 2
 */
#ifndef SMRF_MODEL_GMM_H
#define SMRF_MODEL_GMM_H

#define SMRF_GMM_COMPONENTS 10
#define SMRF_GMM_UNUSED (-1e4f) /* the log_peak of a component that explains nothing */

typedef struct {
    float of[3];
} smrf_vec3_t;

typedef struct {
    float log_peak[SMRF_GMM_COMPONENTS];
    float mean[3][SMRF_GMM_COMPONENTS];
    float whiten[6][SMRF_GMM_COMPONENTS]; /* W's lower triangle, row by row */
} smrf_gmm_t;

/* Returns log p(point), and gives each component's share of it. */
float smrf_gmm_log_density(float shares[SMRF_GMM_COMPONENTS], const smrf_gmm_t *gmm,
                           smrf_vec3_t point);

#endif
