/* The bias of a rig's disparities, which driving reveals.
 *
 * A camera that has turned by a hair since it was calibrated, or whose focal length is a little
 * off, adds a plane to every disparity. A pixel of that is some percent of the distance driven. */
#ifndef SMRF_SEQUENCE_MOTION_BIAS_H
#define SMRF_SEQUENCE_MOTION_BIAS_H

#include <math.h>
#include <stdbool.h>

#define SMRF_BIAS_TERMS 3
#define SMRF_MOST_BIAS_PX 8.0
#define SMRF_MOST_BIAS_INFORMATION 1e9

/* All zeros while nothing is known. */
typedef struct {
    double px[SMRF_BIAS_TERMS];
    double information[SMRF_BIAS_TERMS][SMRF_BIAS_TERMS]; /* the inverse of their covariance */
} smrf_disparity_bias_t;

/* What to add to the disparity along the ray (x, y, 1). */
static inline double smrf_bias_px(const smrf_disparity_bias_t *bias, double x, double y)
{
    return bias->px[0] + bias->px[1] * x + bias->px[2] * y;
}

static inline bool smrf_bias_is_valid(const smrf_disparity_bias_t *bias)
{
    bool valid = true;
    for (int i = 0; i < SMRF_BIAS_TERMS; i++) {
        valid &= fabs(bias->px[i]) <= SMRF_MOST_BIAS_PX && bias->information[i][i] >= 0;
        for (int j = 0; j < SMRF_BIAS_TERMS; j++)
            valid &= fabs(bias->information[i][j]) <= SMRF_MOST_BIAS_INFORMATION;
    }
    return valid;
}

#endif
