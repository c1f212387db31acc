/* The matrices that calibration formats share, read from entries and checked. */
#ifndef SMRF_CALIB_MATRICES_H
#define SMRF_CALIB_MATRICES_H

#include "core/camera/rig.h"
#include "proto/calib/syntax/entries.h"

/* Takes the point p to rotation * p + translation. */
typedef struct {
    double rotation[9], translation[3];
} smrf_pose_t;

/* These leave the size 0 where the entries are absent. pair names an entry that holds both numbers;
 * without it, width and height are looked for. */
void smrf_read_size(smrf_rig_t *rig, smrf_entries_t *entries, const char *pair);
void smrf_read_sides(smrf_rig_t *rig, smrf_entries_t *entries, const char *width,
                     const char *height);
void smrf_set_size(smrf_rig_t *rig, smrf_entries_t *entries, double width, double height);

/* Gives the rig its two cameras' size, which must be the same. */
void smrf_join_sizes(smrf_rig_t *rig, smrf_entries_t *entries, const smrf_rig_t sizes[2]);

/* A 3x3 camera matrix, or the entries fx, fy and those named cx and cy inside parent. */
void smrf_read_intrinsics(smrf_lens_t *lens, smrf_entries_t *entries, const char *names);
void smrf_read_focal_and_centre(smrf_lens_t *lens, smrf_entries_t *entries, const char *parent,
                                const char *cx, const char *cy);

/* Sets the lens's model and returns true, where the entry is there. */
bool smrf_read_lens_model(smrf_lens_t *lens, smrf_entries_t *entries, const char *names);

/* Whether the word is any tool's name for a lens model, even one that is not read. */
bool smrf_names_lens_model(const char *word);

/* A list of coefficients for the lens's model. Returns their number. */
int smrf_read_distortion(smrf_lens_t *lens, smrf_entries_t *entries, const char *names);

/* A 4x4 or 3x4 matrix. */
smrf_pose_t smrf_read_pose(smrf_entries_t *entries, const char *names);
smrf_pose_t smrf_pose_inverse(smrf_pose_t pose);
smrf_pose_t smrf_pose_then(smrf_pose_t first, smrf_pose_t second);

/* From camera a to camera b, given the poses that lead from each to one frame. */
smrf_pose_t smrf_pose_between(smrf_pose_t a, smrf_pose_t b);

/* A 3x3 matrix or a rotation vector. */
void smrf_read_rotation(double rotation[9], smrf_entries_t *entries, const char *names);

/* A 3x4 projection matrix. */
void smrf_read_projection(double projection[12], smrf_entries_t *entries, const char *names);

/* Sets the camera and the layout from two rectified projections. The baseline is in the file's
 * unit, and negative where the second camera is on the left. */
void smrf_rig_of_projections(smrf_rig_t *rig, smrf_entries_t *entries, const double left[12],
                             const double right[12]);

/* Sets the rig's layout, rotations and baseline from the right camera's pose. */
void smrf_rig_of_pose(smrf_rig_t *rig, smrf_entries_t *entries, const double rotation[9],
                      const double translation[3]);

bool smrf_is_rotation(const double m[9]);

#endif
