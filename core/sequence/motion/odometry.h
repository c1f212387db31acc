/* The camera's motion between two frames. */
#ifndef SMRF_SEQUENCE_MOTION_ODOMETRY_H
#define SMRF_SEQUENCE_MOTION_ODOMETRY_H

#include "core/sequence/motion/thumbnail.h"

#define SMRF_FARTHEST_STEP 1e4 /* in baselines, between two frames */

#define SMRF_MOST_BIAS_PX 8.0
#define SMRF_MOST_BIAS_INFORMATION 1e6

/* What must be added to a rig's disparities to make them 0 at infinity. A camera that has turned by
 * a hair since it was calibrated gives a pixel or so, and with it an error of some percent in the
 * distance driven. */
typedef struct {
    double px;
    double information; /* 1 / its variance; 0 where nothing is known */
} smrf_disparity_bias_t;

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
