/* One labelled point cloud of a whole drive, in memory that does not grow with it.
 *
 * Points are pooled in voxels, in the first camera's coordinates. A voxel that has been left behind
 * is handed to the caller and forgotten, so a street that is driven twice gives its points twice.
 */
#ifndef SMRF_SEQUENCE_CLOUD_H
#define SMRF_SEQUENCE_CLOUD_H

#include "core/stereomrf.h"

typedef struct {
    float position_m[3]; /* the mean of its points */
    uint8_t colour[3];
    uint8_t label;  /* by their vote */
    uint8_t frames; /* that saw it, up to 255 */
} smrf_cloud_point_t;

typedef void smrf_cloud_point_fn(void *data, const smrf_cloud_point_t *point);

typedef struct smrf_cloud smrf_cloud_t;

/* Holds up to most_voxels at once, a power of two from 2. Owned by the caller; NULL when memory
 * runs out. */
smrf_cloud_t *smrf_cloud_create(double voxel_m, int most_voxels, smrf_cloud_point_fn *take,
                                void *data);
void smrf_cloud_destroy(smrf_cloud_t *cloud);

/* Adds what a calibrated frame of a sequence shows of the still world. Countable things are left
 * out unless they are objects that are known to stand still. */
void smrf_cloud_add(smrf_cloud_t *cloud, const smrf_result_t *result, const smrf_model_t *model,
                    double min_confidence);

/* Hands over all that is left. A voxel that one frame alone saw is taken for noise, unless there
 * has been no other frame. */
void smrf_cloud_flush(smrf_cloud_t *cloud);

#endif
