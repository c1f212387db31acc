/* The matrices that calibration formats share, read from entries and checked. */
#ifndef SMRF_CALIB_MATRICES_H
#define SMRF_CALIB_MATRICES_H

#include "core/camera/rig.h"
#include "proto/calib/entries.h"

/* Leaves the size 0 where the entries are absent. pair names an entry that holds both numbers. */
void smrf_read_size(smrf_rig_t *rig, smrf_entries_t *entries, const char *pair);

/* A 3x3 camera matrix, and a list of distortion coefficients for the lens's model. */
void smrf_read_intrinsics(smrf_lens_t *lens, smrf_entries_t *entries, const char *names);
void smrf_read_distortion(smrf_lens_t *lens, smrf_entries_t *entries, const char *names);

/* A 3x3 matrix or a rotation vector. */
void smrf_read_rotation(double rotation[9], smrf_entries_t *entries, const char *names);

/* A 3x4 projection matrix. */
void smrf_read_projection(double projection[12], smrf_entries_t *entries, const char *names);

/* The camera of two rectified projections. Its baseline is in the file's unit, and negative where
 * the second camera is on the left. */
smrf_camera_t smrf_camera_of_projections(smrf_entries_t *entries, const double left[12],
                                         const double right[12]);

/* Sets the rig's rotations and baseline from the right camera's pose. */
void smrf_rig_of_pose(smrf_rig_t *rig, smrf_entries_t *entries, const double rotation[9],
                      const double translation[3]);

bool smrf_is_rotation(const double m[9]);

#endif
