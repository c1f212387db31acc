/* The maps between a rig's raw and rectified pixels, and a cache of them. */
#ifndef SMRF_CAMERA_RECTIFIER_H
#define SMRF_CAMERA_RECTIFIER_H

#include "core/camera/rig.h"
#include "core/camera/warp.h"

/* Read-only once made. */
struct smrf_rectifier {
    smrf_rig_t rig;
    smrf_optics_t optics[2];
    smrf_warp_t to_raw[2];     /* for each rectified pixel, its place in that side's raw image */
    smrf_warp_t to_rectified;  /* for each raw left pixel, its place in the rectified left image */
    double kept_share;         /* of the raw left image, that lies in the rectified one */
    smrf_rectifier_t *fisheye; /* owned: the rig's other reading, if it has a fisheye_camera */
    atomic_int references;
    float nodes[];
};

/* Keeps the most recently used rectifiers, by rig. Any thread may use it. */
typedef struct smrf_rectifier_cache smrf_rectifier_cache_t;

/* Owned by the caller; NULL when memory runs out. */
smrf_rectifier_cache_t *smrf_rectifier_cache_create(void);
void smrf_rectifier_cache_destroy(smrf_rectifier_cache_t *cache);

/* A reference that the caller releases; NULL when memory runs out. cache may be NULL. */
smrf_rectifier_t *smrf_rectifier_acquire(smrf_rectifier_cache_t *cache, const smrf_rig_t *rig);
void smrf_rectifier_release(smrf_rectifier_t *rectifier);

/* Where a pixel of the raw left (side 0) or right image lies in the rectified one, and the reverse.
 * NaN where it has no place. */
smrf_point_t smrf_rectifier_point(const smrf_rectifier_t *rectifier, int side, smrf_point_t raw);
smrf_point_t smrf_rectifier_raw_point(const smrf_rectifier_t *rectifier, int side,
                                      smrf_point_t rectified);

/* The reading of the calibration that rectified a result's pair, or NULL if none did. */
static inline const smrf_rectifier_t *smrf_rectifier_used(const smrf_rectifier_t *rectifier,
                                                          const smrf_result_t *result)
{
    if (!result->was_raw || !rectifier)
        return NULL;
    return result->taken_as_fisheye ? rectifier->fisheye : rectifier;
}

#endif
