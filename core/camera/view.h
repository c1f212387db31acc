/* The part of the scene that a rig's rectified images show. */
#ifndef SMRF_CAMERA_VIEW_H
#define SMRF_CAMERA_VIEW_H

#include "core/camera/rig.h"

/* Sets the camera's intrinsics and doffs. alpha is OpenCV's: at 0 both raw images fill every pixel,
 * and at 1 every raw pixel is kept. NaN takes 0 unless that would lose most of the scene. False
 * when the cameras have no view in common. */
bool smrf_rig_fit_view(smrf_rig_t *rig, double alpha);

#endif
