/* The motion that best explains where known points are seen. */
#ifndef SMRF_SEQUENCE_MOTION_FIT_H
#define SMRF_SEQUENCE_MOTION_FIT_H

#include "core/sequence/motion/bias.h"
#include "core/sequence/motion/thumbnail.h"

#define SMRF_FARTHEST_STEP 1e4 /* in baselines, between two frames */

/* A point of the previous frame, and where the current one shows it. */
typedef struct {
    float ray[2], inverse_depth;
    float x, y;       /* in pixels from the principal point */
    float xx, xy, yy; /* how well each direction is known, at most 1 */
    float weight;
} smrf_sighting_t;

typedef struct {
    smrf_pinhole_t camera;
    int count;
    smrf_sighting_t *items;
} smrf_sightings_t;

/* Sets x and y to where a motion puts a point. False where that is behind the camera. */
bool smrf_sighting_place(smrf_sighting_t *sighting, const smrf_pinhole_t *camera,
                         const smrf_rigid_t *motion, const float ray[2]);

/* One Gauss-Newton step. Errors well beyond width_px hardly count. */
void smrf_fit_motion(smrf_rigid_t *motion, const smrf_sightings_t *sightings, double width_px);

/* Fits the motion again together with the bias, which it updates. frame_fx is the focal length in
 * the pixels that the bias counts. */
void smrf_fit_motion_and_bias(smrf_rigid_t *motion, smrf_disparity_bias_t *bias,
                              const smrf_sightings_t *sightings, double frame_fx);

int smrf_count_inliers(const smrf_sightings_t *sightings, const smrf_rigid_t *motion,
                       double within_px);

/* How far apart two motions put the points, on average. */
double smrf_mean_shift_px(const smrf_sightings_t *sightings, const smrf_rigid_t *first,
                          const smrf_rigid_t *second);

#endif
