/* The geometry of raw cameras, in OpenCV's conventions. Matrices are row-major. */
#ifndef SMRF_CAMERA_RIG_H
#define SMRF_CAMERA_RIG_H

#include "core/stereomrf.h"

#define SMRF_DISTORTION_TERMS 14

typedef enum {
    SMRF_LENS_PINHOLE,     /* k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 tau_x tau_y */
    SMRF_LENS_EQUIDISTANT, /* k1 k2 k3 k4, on the angle from the axis */
} smrf_lens_model_t;

typedef struct {
    smrf_lens_model_t model;
    double fx, fy, cx, cy;
    double distortion[SMRF_DISTORTION_TERMS];
    double rotation[9]; /* from this camera's frame to the rectified one */
} smrf_lens_t;

/* Two raw cameras and the rectified pair that is made of them, at one image size. */
typedef struct {
    int width, height;
    smrf_lens_t lens[2]; /* left and right */
    smrf_camera_t camera;
} smrf_rig_t;

#endif
