/* A drive's video.mp4, through FFmpeg: each frame's labels, objects and disparity together. */
#ifndef SMRF_CLIENTS_CLI_INFER_DRIVE_VIDEO_H
#define SMRF_CLIENTS_CLI_INFER_DRIVE_VIDEO_H

#include "clients/cli/recording/child.h"
#include "proto/artifacts/answer.h"

/* Zero-initialise, and release on failure too. */
typedef struct {
    smrf_child_t ffmpeg;
    const char *folder; /* borrowed */
    smrf_buffer_t
        pictures; /* not yet sent: the first frame waits for the second to give the rate */
    bool wide;    /* the pictures go one above another, and not side by side */
    double interval_s;
} smrf_drive_video_t;

/* SMRF_NOT_FOUND where there is no ffmpeg. */
smrf_status_t smrf_drive_video_add(smrf_drive_video_t *video, smrf_error_t *error,
                                   const char *folder, smrf_workspace_t *workspace,
                                   const smrf_answer_t *answer);
smrf_status_t smrf_drive_video_finish(smrf_drive_video_t *video, smrf_error_t *error);
void smrf_drive_video_release(smrf_drive_video_t *video);

#endif
