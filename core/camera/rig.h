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
    double skew; /* the camera matrix's second entry, over fx */
    double distortion[SMRF_DISTORTION_TERMS];
    double rotation[9]; /* from this camera's frame to the rectified one */
} smrf_lens_t;

/* Two raw cameras and the rectified pair that is made of them, at one image size. */
typedef struct {
    int width, height;
    smrf_lens_t lens[2]; /* left and right */
    smrf_camera_t camera;
    smrf_layout_t layout;
    /* Where the lenses' four coefficients may be a fisheye's: the camera in that case. Else 0. */
    smrf_camera_t fisheye_camera;
} smrf_rig_t;

typedef struct {
    double x, y;
} smrf_point_t;

/* A lens made ready for use. Points on the rectified side are (X / Z, Y / Z). */
typedef struct {
    smrf_lens_t lens;
    double tilt[9];
    double max_radius; /* past it the distortion polynomial folds back, and means nothing */
} smrf_optics_t;

smrf_optics_t smrf_optics_make(const smrf_lens_t *lens);

/* The raw pixel that sees a rectified point, and the reverse. NaN where there is none. */
smrf_point_t smrf_optics_project(const smrf_optics_t *optics, smrf_point_t rectified);
smrf_point_t smrf_optics_unproject(const smrf_optics_t *optics, smrf_point_t pixel);

/* The rotation about a vector by its length in radians. */
void smrf_rotation_from_vector(double rotation[9], const double vector[3]);

/* For cameras with right = left + (x, y, z). */
smrf_layout_t smrf_layout_of_translation(double x, double y);

/* The rig with its coefficients read as a fisheye's. */
static inline smrf_rig_t smrf_rig_as_fisheye(smrf_rig_t rig)
{
    rig.lens[0].model = rig.lens[1].model = SMRF_LENS_EQUIDISTANT;
    rig.camera = rig.fisheye_camera.fx > 0 ? rig.fisheye_camera : rig.camera;
    rig.fisheye_camera = (smrf_camera_t){0};
    return rig;
}

/* Sets the layout and both lenses' rotations, for cameras with right = rotation * left +
 * translation. */
void smrf_rig_align(smrf_rig_t *rig, const double rotation[9], const double translation[3]);

#endif
