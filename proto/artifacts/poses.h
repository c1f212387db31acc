#ifndef SMRF_PROTO_ARTIFACTS_POSES_H
#define SMRF_PROTO_ARTIFACTS_POSES_H

#include "proto/bytes/buffer.h"

/* The twelve numbers of [R | t], row by row, as on a line of KITTI's poses.txt. */
static inline void smrf_pose_write(smrf_buffer_t *out, const void *matrix, const char *between)
{
    const double *pose = matrix;
    for (int i = 0; i < 12; i++)
        smrf_buffer_printf(out, "%s%.9g", i ? between : "", pose[i] + 0.0); /* never -0 */
}

#endif
