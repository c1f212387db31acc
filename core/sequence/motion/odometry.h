/* The camera's motion between two frames. */
#ifndef SMRF_SEQUENCE_MOTION_ODOMETRY_H
#define SMRF_SEQUENCE_MOTION_ODOMETRY_H

#include "core/sequence/motion/fit.h"

typedef struct {
    bool found;             /* false after a cut, or where there is too little to see */
    smrf_rigid_t motion;    /* from the previous camera's coordinates to this one's, in baselines */
    smrf_rigid_t corrected; /* the same, for depths without the bias */
    smrf_disparity_bias_t bias; /* give what is known, to have it updated */
} smrf_odometry_t;

/* Reads the depth of previous alone, so it can run before this frame's is known. expected is a
 * guess at the motion. False when scratch memory runs out. */
bool smrf_odometry_run(smrf_odometry_t *odometry, smrf_context_t *context,
                       const smrf_thumbnail_t *previous, const smrf_thumbnail_t *current,
                       const smrf_rigid_t *expected);

#endif
