#include "clients/cli/infer/drive_video.h"

#include "core/base/numbers.h"
#include "host/file.h"
#include "proto/artifacts/artifacts.h"

#include <math.h>

#define SLOWEST_RATE 1.0 /* frames a second, that players take */
#define FASTEST_RATE 120.0

static const char *const pictures[] = {"overlay.png", "objects.png", "disparity-color.png"};

/* FFmpeg tiles the pictures, shrinks what would pass 4096 pixels, and scales frames of a later size
 * to the first one's. H.264 in players needs even sides and 4:2:0. */
static smrf_status_t start(smrf_drive_video_t *video, smrf_error_t *error)
{
    char rate[32], filters[256], path[PATH_MAX];
    const int count = SMRF_COUNT(pictures);
    snprintf(rate, sizeof rate, "%.2f",
             count * fmin(fmax(1 / video->interval_s, SLOWEST_RATE), FASTEST_RATE));
    snprintf(filters, sizeof filters,
             "tile=%dx%d,scale='min(iw,4096)':'min(ih,4096)':force_original_aspect_ratio=decrease,"
             "pad=ceil(iw/2)*2:ceil(ih/2)*2",
             video->wide ? 1 : count, video->wide ? count : 1);
    const char *const arguments[] = {
        "ffmpeg",    "-v",         "error",      "-y",      "-f",      "image2pipe",
        "-c:v",      "png",        "-framerate", rate,      "-i",      "pipe:0",
        "-vf",       filters,      "-pix_fmt",   "yuv420p", "-preset", "veryfast",
        "-movflags", "+faststart", path,         NULL};
    const smrf_status_t status = smrf_path_format(path, error, "file:%s/video.mp4", video->folder);
    return status == SMRF_OK ? smrf_child_start(&video->ffmpeg, error, arguments, SMRF_CHILD_WRITE)
                             : status;
}

static smrf_status_t send_pictures(smrf_drive_video_t *video, smrf_error_t *error)
{
    smrf_status_t status = video->ffmpeg.stream ? SMRF_OK : start(video, error);
    if (status == SMRF_OK &&
        fwrite(video->pictures.data, video->pictures.size, 1, video->ffmpeg.stream) != 1) {
        status = smrf_child_finish(&video->ffmpeg, error);
        if (status == SMRF_OK)
            status =
                smrf_fail(error, SMRF_UPSTREAM, "file_error", "ffmpeg ended before the drive did");
    }
    smrf_buffer_clear(&video->pictures);
    return status;
}

smrf_status_t smrf_drive_video_add(smrf_drive_video_t *video, smrf_error_t *error,
                                   const char *folder, smrf_workspace_t *workspace,
                                   const smrf_answer_t *answer)
{
    const bool first = !video->folder;
    video->folder = folder;
    video->wide = answer->result.width >= 2 * answer->result.height;
    video->interval_s = answer->result.sequence.interval_s;
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < SMRF_COUNT(pictures) && status == SMRF_OK; i++) {
        const smrf_artifact_t *artifact;
        status = smrf_artifact_find(&artifact, error, pictures[i]);
        if (status == SMRF_OK)
            status = smrf_artifact_write(&video->pictures, error, workspace, artifact, answer);
    }
    return status == SMRF_OK && !first ? send_pictures(video, error) : status;
}

smrf_status_t smrf_drive_video_finish(smrf_drive_video_t *video, smrf_error_t *error)
{
    const smrf_status_t status = video->pictures.size ? send_pictures(video, error) : SMRF_OK;
    return status == SMRF_OK && video->ffmpeg.stream ? smrf_child_finish(&video->ffmpeg, error)
                                                     : status;
}

void smrf_drive_video_release(smrf_drive_video_t *video)
{
    smrf_child_stop(&video->ffmpeg);
    smrf_buffer_release(&video->pictures);
}
