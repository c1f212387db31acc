#include "core/model/gmm.h"

#include "core/base/exp_log.h"

#include <float.h>

float smrf_gmm_log_density(float shares[SMRF_GMM_COMPONENTS], const smrf_gmm_t *gmm,
                           smrf_vec3_t point)
{
    float logs[SMRF_GMM_COMPONENTS], top = -FLT_MAX, sum = 0;
    for (int k = 0; k < SMRF_GMM_COMPONENTS; k++) {
        const float x = point.of[0] - gmm->mean[0][k], y = point.of[1] - gmm->mean[1][k];
        const float z = point.of[2] - gmm->mean[2][k];
        const float a = gmm->whiten[0][k] * x;
        const float b = gmm->whiten[1][k] * x + gmm->whiten[2][k] * y;
        const float c = gmm->whiten[3][k] * x + gmm->whiten[4][k] * y + gmm->whiten[5][k] * z;
        logs[k] = gmm->log_peak[k] - 0.5f * (a * a + b * b + c * c);
        top = smrf_maxf(top, logs[k]);
    }
    for (int k = 0; k < SMRF_GMM_COMPONENTS; k++) {
        shares[k] = logs[k] < top - 20 ? 0 : smrf_exp(logs[k] - top);
        sum += shares[k];
    }
    const float scale = 1 / sum;
    for (int k = 0; k < SMRF_GMM_COMPONENTS; k++)
        shares[k] *= scale;
    return top + smrf_log(sum);
}
