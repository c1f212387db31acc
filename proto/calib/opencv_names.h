/* OpenCV fixes no names for its matrices, so every script has its own: K1, M1, mtxL, cam_mats_left,
 * left.camera_matrix. This tells what each entry is from the words in its name. */
#ifndef SMRF_PROTO_CALIB_OPENCV_NAMES_H
#define SMRF_PROTO_CALIB_OPENCV_NAMES_H

#include "proto/calib/syntax/entries.h"

typedef enum {
    SMRF_CV_NOTHING,
    SMRF_CV_INTRINSICS,
    SMRF_CV_DISTORTION,
    SMRF_CV_ROTATION, /* with a side it is the rectifying one, R1 or R2 */
    SMRF_CV_TRANSLATION,
    SMRF_CV_POSE, /* R and T in one matrix */
    SMRF_CV_PROJECTION,
    SMRF_CV_REPROJECTION, /* Q */
    SMRF_CV_EPIPOLAR,     /* E and F, which follow from the others */
    SMRF_CV_LENS_MODEL,
    SMRF_CV_SIZE,
    SMRF_CV_WIDTH,
    SMRF_CV_HEIGHT,
    SMRF_CV_ROLES,
} smrf_cv_role_t;

#define SMRF_CV_NO_SIDE 2

/* By role, then left, right or SMRF_CV_NO_SIDE. NULL where there is none. */
typedef struct {
    const smrf_entry_t *at[SMRF_CV_ROLES][3];
    const smrf_entry_t *rivals[SMRF_CV_ROLES][3]; /* as good a claim, with other values */
} smrf_cv_entries_t;

/* Looks at the entries in scope. */
smrf_cv_entries_t smrf_cv_sort(const smrf_entries_t *entries);

#endif
