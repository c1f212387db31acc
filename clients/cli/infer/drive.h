/* stereomrf infer --sequence: hands each frame's state to the next, and writes the files that
 * belong to the whole drive. */
#ifndef SMRF_CLIENTS_CLI_INFER_DRIVE_H
#define SMRF_CLIENTS_CLI_INFER_DRIVE_H

#include "clients/cli/dataset/dataset.h"
#include "clients/cli/infer/drive_cloud.h"
#include "clients/cli/infer/drive_video.h"
#include "proto/api/request.h"

typedef struct {
    unsigned artifacts; /* a bit for each of the drive's files */
    double voxel_m;
} smrf_drive_flags_t;

extern const smrf_field_t smrf_drive_flags[];

/* Zero-initialise but for the flags, and release on failure too. */
typedef struct {
    smrf_drive_flags_t flags;
    bool chosen;     /* the files were named, so one that cannot be made is an error */
    const char *out; /* borrowed */
    double *times_s; /* of a folder's frames, or NULL */
    smrf_buffer_t state, poses;
    double pose[3][4];
    bool calibrated;
    smrf_drive_cloud_t cloud;
    smrf_drive_video_t video;
    smrf_status_t status; /* of the drive's files, whose failure stops no frame */
    smrf_error_t error;
} smrf_drive_t;

/* Settles which files are written to the folder out, and adds what they need to the request. all
 * says that by default they all are, and not the poses alone. */
void smrf_drive_plan(smrf_drive_t *drive, smrf_request_t *request, const char *out, bool all);

/* Puts a folder's frames in the order of their numbers, and reads its times.txt if it has one. */
smrf_status_t smrf_drive_read_folder(smrf_drive_t *drive, smrf_error_t *error,
                                     smrf_dataset_t *dataset, const char *folder);

/* For each frame in turn. answer is NULL for one that failed, which keeps its line in poses.txt. */
void smrf_drive_add(smrf_drive_t *drive, smrf_workspace_t *workspace, const smrf_answer_t *answer,
                    const char *shown_name);

smrf_status_t smrf_drive_finish(smrf_drive_t *drive, smrf_error_t *error);
void smrf_drive_release(smrf_drive_t *drive);

#endif
