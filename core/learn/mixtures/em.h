#ifndef SMRF_LEARN_MIXTURES_EM_H
#define SMRF_LEARN_MIXTURES_EM_H

#include "core/model/gmm.h"

#include <stdint.h>

/* Fits a mixture to points. blur is added to every variance, in the points' units squared. Few
 * points get few components, and no points a mixture that explains nothing. */
void smrf_gmm_fit(smrf_gmm_t *gmm, const smrf_vec3_t *points, int count, float blur, uint64_t seed);

#endif
