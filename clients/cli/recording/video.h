/* Stereo frames from a side-by-side video or from two videos, decoded by the ffmpeg program. */
#ifndef SMRF_CLI_RECORDING_VIDEO_H
#define SMRF_CLI_RECORDING_VIDEO_H

#include "clients/cli/recording/child.h"
#include "clients/cli/recording/frame.h"

typedef struct {
    const char *path;
    smrf_child_t ffmpeg; /* its stream is NULL after the last frame */
    int width, height;
    long frames; /* read so far */
    double first_s, time_s, duration_s;
} smrf_video_t;

/* Zero-initialise, and close on failure too. */
typedef struct {
    smrf_video_t sides[2];
    int count;
    const smrf_recording_flags_t *flags;
    long pairs;
} smrf_videos_t;

/* As the functions of recording.h. */
smrf_status_t smrf_videos_open(smrf_videos_t *videos, smrf_error_t *error, char *const *paths,
                               int count, const smrf_recording_flags_t *flags);
smrf_status_t smrf_videos_next(smrf_recorded_frame_t *frame, smrf_error_t *error,
                               smrf_videos_t *videos);
void smrf_videos_close(smrf_videos_t *videos);

/* The creation_time that a video states, in nanoseconds since 1970; 0 where it has none. */
int64_t smrf_video_start_ns(const char *path);

#endif
