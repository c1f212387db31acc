/* Luxonis' OAK cameras: the JSON that DepthAI's eepromToJsonFile writes. Each socket has a lens and
 * a pose that leads to another socket, so the poses form a chain. */
#include "core/base/numbers.h"
#include "proto/calib/formats.h"
#include "proto/calib/matrices.h"

#include <math.h>

#define MAX_SOCKETS 16
#define NO_SOCKET (-1)
#define CAMERA(socket, key) SMRF_KEY("cameraData.%d.%s", socket, key)

/* A whole number below limit, or NO_SOCKET for anything else. */
static int read_index(smrf_entries_t *entries, const char *key, int limit, int absent)
{
    const double value = smrf_entries_number_or(entries, key, absent);
    return value >= 0 && value < limit && value == floor(value) ? (int)value : NO_SOCKET;
}

/* One link of the chain, in centimetres. */
static smrf_pose_t read_link(smrf_entries_t *entries, int socket)
{
    static const double centimetres[] = {100, 1, 0.1, 2.54, 30.48}; /* DepthAI's LengthUnit */
    const int unit =
        read_index(entries, CAMERA(socket, "extrinsics.lengthUnit"), SMRF_COUNT(centimetres), 1);
    if (unit < 0)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's socket %d has a lengthUnit that is not known", socket);
    smrf_pose_t link;
    smrf_read_rotation(link.rotation, entries, CAMERA(socket, "extrinsics.rotationMatrix"));
    for (int i = 0; i < 3; i++)
        link.translation[i] =
            centimetres[smrf_max(unit, 0)] *
            smrf_entries_number(
                entries, SMRF_KEY("cameraData.%d.extrinsics.translation.%c", socket, "xyz"[i]));
    return link;
}

/* Follows the chain from a socket to the goal, or else to its end, and returns where it stopped. */
static int follow(smrf_pose_t *pose, smrf_entries_t *entries, int socket, int goal)
{
    *pose = (smrf_pose_t){.rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    for (int step = 0; step < MAX_SOCKETS && socket != goal; step++) {
        const int next = read_index(entries, CAMERA(socket, "extrinsics.toCameraSocket"),
                                    MAX_SOCKETS, NO_SOCKET);
        if (next == NO_SOCKET)
            break;
        *pose = smrf_pose_then(*pose, read_link(entries, socket));
        socket = next;
    }
    return socket;
}

static void read_lens(smrf_lens_t *lens, smrf_rig_t *size, smrf_entries_t *entries, int socket)
{
    const int type = read_index(entries, CAMERA(socket, "cameraType"), 2, 0);
    if (type < 0)
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's socket %d has a cameraType other than 0 (perspective) and 1 "
                          "(fisheye), which are the ones that are read",
                          socket);
    lens->model = type == 1 ? SMRF_LENS_EQUIDISTANT : SMRF_LENS_PINHOLE;
    smrf_read_intrinsics(lens, entries, CAMERA(socket, "intrinsicMatrix"));
    smrf_read_distortion(lens, entries, CAMERA(socket, "distortionCoeff"));
    smrf_read_sides(size, entries, CAMERA(socket, "width"), CAMERA(socket, "height"));
    smrf_entries_refuse_strays(entries, SMRF_KEY("cameraData.%d", socket));
}

/* The sensors' shorter modes are the middle rows of their full ones. */
static void add_cropped_mode(smrf_calibration_t *calibration)
{
    static const int crops[][3] = {{1280, 800, 720}, {640, 480, 400}, {1920, 1200, 1080}};
    const smrf_calib_mode_t *full = &calibration->modes[0];
    for (int i = 0; i < SMRF_COUNT(crops); i++) {
        if (full->rig.width != crops[i][0] || full->rig.height != crops[i][1])
            continue;
        smrf_calib_mode_t *mode = smrf_add_mode(calibration);
        const double top = (crops[i][1] - crops[i][2]) / 2.0;
        *mode = *full;
        mode->rig.height = crops[i][2];
        mode->rig.camera.cy -= top;
        mode->rig.lens[0].cy -= top;
        mode->rig.lens[1].cy -= top;
    }
}

smrf_baseline_unit_t smrf_read_oak(smrf_calibration_t *calibration, smrf_entries_t *entries)
{
    int left = read_index(entries, "stereoRectificationData.leftCameraSocket", MAX_SOCKETS, -1);
    int right = read_index(entries, "stereoRectificationData.rightCameraSocket", MAX_SOCKETS, -1);
    if (left == NO_SOCKET || right == NO_SOCKET || left == right) {
        left = 1; /* CAM_B and CAM_C */
        right = 2;
    }
    smrf_calib_mode_t *mode = smrf_add_mode(calibration);
    smrf_rig_t *rig = &mode->rig, sizes[2] = {{0}};
    read_lens(&rig->lens[0], &sizes[0], entries, left);
    read_lens(&rig->lens[1], &sizes[1], entries, right);
    smrf_join_sizes(rig, entries, sizes);

    smrf_pose_t from_left, from_right;
    const int meeting = follow(&from_left, entries, left, right);
    if (follow(&from_right, entries, right, meeting) != meeting)
        smrf_entries_fail(entries, "calibration_incomplete",
                          "calib's extrinsics do not link socket %d to socket %d", left, right);
    /* The device rectifies both views to the right camera's matrix. With the same view, its
     * rectified pairs are measured as rightly as its raw ones. */
    const smrf_lens_t *view = &rig->lens[1];
    rig->camera = (smrf_camera_t){view->fx, view->fy, view->cx, view->cy, 0, 0};
    mode->raw = true;
    const smrf_pose_t pose = smrf_pose_between(from_left, from_right);
    smrf_rig_of_pose(rig, entries, pose.rotation, pose.translation);
    add_cropped_mode(calibration);
    return smrf_usually(0.01);
}
