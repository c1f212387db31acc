/* A drive's cloud.ply, written as it grows. Where the camera is after a cut is not known, so the
 * points from there on go to cloud-2.ply, and so on. */
#ifndef SMRF_CLIENTS_CLI_INFER_DRIVE_CLOUD_H
#define SMRF_CLIENTS_CLI_INFER_DRIVE_CLOUD_H

#include "core/sequence/cloud.h"
#include "proto/artifacts/answer.h"

#include <limits.h>
#include <stdio.h>

/* Zero-initialise, and release on failure too. */
typedef struct {
    smrf_cloud_t *voxels;
    const char *folder;  /* borrowed */
    FILE *file;          /* of the stretch in hand */
    char path[PATH_MAX]; /* its hidden name */
    size_t points;
    int files_done;
} smrf_drive_cloud_t;

smrf_status_t smrf_drive_cloud_add(smrf_drive_cloud_t *cloud, smrf_error_t *error,
                                   const char *folder, double voxel_m, const smrf_answer_t *answer);
smrf_status_t smrf_drive_cloud_finish(smrf_drive_cloud_t *cloud, smrf_error_t *error);
void smrf_drive_cloud_release(smrf_drive_cloud_t *cloud);

#endif
