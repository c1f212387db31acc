/* ffmpeg's tee muxer writes each decoded frame twice to one pipe: first as a line of its framecrc
 * format, which gives the time stamp and the size, and then as bare pixels. So the stamps are the
 * decoder's own, and stay with their frames when some cannot be decoded. */
#include "clients/cli/recording/video.h"

#include "clients/cli/common/flags.h"
#include "host/file.h"
#include "host/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIMENSIONS "#dimensions 0:"
#define TICKS_PER_S 1e6 /* as in -enc_time_base */

/* A file named like a video may be a playlist, which would have FFmpeg open other files or URLs. */
static const char formats[] =
    "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,nut,mxf,h264,hevc,mjpeg,jpeg_pipe,yuv4mpegpipe,ivf";
#define ONLY_THE_FILE_ITSELF "-protocol_whitelist", "file", "-format_whitelist", formats

/* With file: before it, a name such as -x.mp4 or concat:a.mp4 is only a name. */
static smrf_status_t url_of(char url[PATH_MAX], smrf_error_t *error, const char *path)
{
    return smrf_path_format(url, error, "file:%s", path);
}

/* The option has only its old name before FFmpeg 5.1, and only its new one in FFmpeg 9. */
static const char *frame_rate_option(void)
{
    const char *const arguments[] = {"ffmpeg", "-fps_mode", "passthrough", "-version", NULL};
    smrf_error_t ignored;
    smrf_child_t ffmpeg;
    const bool known =
        smrf_child_start(&ffmpeg, &ignored, arguments, SMRF_CHILD_WRITE) == SMRF_OK &&
        smrf_child_finish(&ffmpeg, &ignored) == SMRF_OK;
    smrf_child_stop(&ffmpeg);
    return known ? "-fps_mode" : "-vsync";
}

static smrf_status_t start_decoder(smrf_video_t *video, smrf_error_t *error,
                                   const char *rate_option)
{
    char url[PATH_MAX];
    /* clang-format off */
    const char *const arguments[] = {
        "ffmpeg", "-nostdin", "-v", "error", ONLY_THE_FILE_ITSELF, "-copyts", "-i", url,
        "-map", "0:V:0",                 /* the first video that is no cover picture */
        rate_option, "passthrough",      /* no frame is repeated or dropped to even the rate */
        "-enc_time_base", "1:1000000",
        "-vf", "format=gray|gray16be|rgb24",
        "-sws_flags", "bilinear+accurate_rnd+full_chroma_int+bitexact",
        "-c:v", "rawvideo", "-f", "tee",
        "[f=framecrc:flush_packets=1]pipe:1|[f=rawvideo:flush_packets=1]pipe:1", NULL};
    /* clang-format on */
    const smrf_status_t status = url_of(url, error, video->path);
    return status == SMRF_OK ? smrf_child_start(&video->ffmpeg, error, arguments, SMRF_CHILD_READ)
                             : status;
}

smrf_status_t smrf_videos_open(smrf_videos_t *videos, smrf_error_t *error, char *const *paths,
                               int count, const smrf_recording_flags_t *flags)
{
    *videos = (smrf_videos_t){.count = count, .flags = flags};
    const char *rate_option = frame_rate_option();
    smrf_status_t status = SMRF_OK;
    for (int side = 0; side < count && status == SMRF_OK; side++) {
        videos->sides[side].path = paths[side];
        status = start_decoder(&videos->sides[side], error, rate_option);
    }
    return status;
}

void smrf_videos_close(smrf_videos_t *videos)
{
    for (int side = 0; side < videos->count; side++)
        smrf_child_stop(&videos->sides[side].ffmpeg);
}

static smrf_status_t finish_decoder(smrf_video_t *video, smrf_error_t *error)
{
    const smrf_status_t status = smrf_child_finish(&video->ffmpeg, error);
    if (status != SMRF_OK || !video->frames)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_video", "%s cannot be read as a video%s: %s",
                         video->path, video->frames ? " to its end" : "",
                         status != SMRF_OK ? error->detail : "it has no frame");
    if (*video->ffmpeg.complaint)
        smrf_cli_say("%s: warning: it is damaged, so frames may be missing or spoilt: %s",
                     video->path, video->ffmpeg.complaint);
    return SMRF_OK;
}

/* A frame's line is "stream, dts, pts, duration, size, checksum". */
static smrf_status_t read_pixels(smrf_buffer_t *pnm, smrf_error_t *error, smrf_video_t *video,
                                 char *line)
{
    double fields[5];
    for (int i = 0; i < 5; i++) {
        fields[i] = strtod(line, &line);
        line += *line == ',';
    }
    const double pixels = (double)video->width * video->height, pixel_bytes = fields[4] / pixels;
    if (pixels > 2.0 * SMRF_MAX_PIXELS)
        return smrf_fail(error, SMRF_TOO_LARGE, "image_too_large",
                         "%s is %dx%d; a view may have %d pixels", video->path, video->width,
                         video->height, SMRF_MAX_PIXELS);
    if (pixel_bytes != 1 && pixel_bytes != 2 && pixel_bytes != 3)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_video",
                         "ffmpeg gave %.0f bytes for a frame of %s, which is %dx%d", fields[4],
                         video->path, video->width, video->height);
    smrf_buffer_clear(pnm);
    smrf_buffer_printf(pnm, "P%d\n%d %d\n%d\n", pixel_bytes == 3 ? 6 : 5, video->width,
                       video->height, pixel_bytes == 2 ? UINT16_MAX : UINT8_MAX);
    if (!smrf_child_read(&video->ffmpeg, pnm, (size_t)fields[4]))
        return pnm->failed ? smrf_fail_memory(error) : finish_decoder(video, error);
    video->time_s = fields[2] / TICKS_PER_S;
    video->duration_s = fields[3] / TICKS_PER_S;
    if (video->frames++ == 0)
        video->first_s = video->time_s;
    return SMRF_OK;
}

/* The next frame as a PGM or PPM file, or else the end of the video. */
static smrf_status_t read_frame(smrf_buffer_t *pnm, smrf_error_t *error, smrf_video_t *video)
{
    char line[256];
    while (video->ffmpeg.stream && fgets(line, sizeof line, video->ffmpeg.stream)) {
        if (*line != '#')
            return read_pixels(pnm, error, video, line);
        if (strncmp(line, DIMENSIONS, strlen(DIMENSIONS)) == 0) {
            char *rest;
            video->width = (int)strtol(line + strlen(DIMENSIONS), &rest, 10);
            video->height = (int)strtol(rest + (*rest == 'x'), NULL, 10);
        }
    }
    return video->ffmpeg.stream ? finish_decoder(video, error) : SMRF_OK;
}

/* The side whose frame is too early to have a partner, or -1 where the two are a pair. Frames
 * that are half a period apart are never one. */
static int early_side(const smrf_videos_t *videos)
{
    const smrf_video_t *left = &videos->sides[0], *right = &videos->sides[1];
    if (!left->ffmpeg.stream || !right->ffmpeg.stream)
        return left->ffmpeg.stream ? 0 : right->ffmpeg.stream ? 1 : -1;
    const double skew_s = right->time_s + videos->flags->right_offset_s - left->time_s;
    const double period_s = fmin(left->duration_s, right->duration_s);
    const double limit_s = fmin(videos->flags->max_skew_ms / 1e3, period_s > 0 ? period_s / 2 : 1);
    return fabs(skew_s) <= limit_s + 1 / TICKS_PER_S ? -1 : skew_s < 0;
}

static smrf_status_t report_unpaired(smrf_error_t *error, const smrf_videos_t *videos)
{
    const smrf_video_t *left = &videos->sides[0], *right = &videos->sides[1];
    if (!videos->pairs)
        return smrf_fail(error, SMRF_UNUSABLE, "no_pairs",
                         "no frames of %s and %s are within --max-skew-ms of each other. They "
                         "start at %.3f s and %.3f s; if that is one moment, give "
                         "--right-offset-s=%.3f",
                         left->path, right->path, left->first_s, right->first_s,
                         left->first_s - right->first_s);
    if (videos->count == 2 && left->frames + right->frames > 2 * videos->pairs)
        smrf_cli_say("%ld left and %ld right frames have no partner at their time, and are left "
                     "out; the videos start at %.3f s and %.3f s",
                     left->frames - videos->pairs, right->frames - videos->pairs, left->first_s,
                     right->first_s);
    return SMRF_OK;
}

smrf_status_t smrf_videos_next(smrf_recorded_frame_t *frame, smrf_error_t *error,
                               smrf_videos_t *videos)
{
    const smrf_video_t *left = &videos->sides[0];
    if (!left->ffmpeg.stream)
        return SMRF_OK;
    smrf_status_t status = SMRF_OK;
    for (int side = 0; side < videos->count && status == SMRF_OK; side++)
        status = read_frame(&frame->files[side], error, &videos->sides[side]);
    for (int side; status == SMRF_OK && videos->count == 2 && (side = early_side(videos)) >= 0;)
        status = read_frame(&frame->files[side], error, &videos->sides[side]);
    if (status != SMRF_OK)
        return status;
    if (!left->ffmpeg.stream)
        return report_unpaired(error, videos);

    videos->pairs++;
    frame->present = true;
    frame->time_s = left->time_s - left->first_s;
    snprintf(frame->name, sizeof frame->name, "%06d", (int)(left->frames - 1));
    const char *const names[] = {videos->count == 2 ? "left" : "pair", "right"};
    for (int side = 0; side < 2 && side < videos->count && status == SMRF_OK; side++)
        status = smrf_parts_add(&frame->parts, error, names[side], NULL,
                                smrf_buffer_bytes(&frame->files[side]));
    return status;
}

int64_t smrf_video_start_ns(const char *path)
{
    char url[PATH_MAX], line[SMRF_TIMESTAMP_SIZE];
    /* clang-format off */
    const char *const arguments[] = {
        "ffprobe", "-v", "error", ONLY_THE_FILE_ITSELF, "-show_entries",
        "format_tags=creation_time", "-of", "default=noprint_wrappers=1:nokey=1", url, NULL};
    /* clang-format on */
    smrf_error_t ignored;
    smrf_child_t ffprobe = {0};
    int64_t ns = 0;
    if (url_of(url, &ignored, path) == SMRF_OK &&
        smrf_child_start(&ffprobe, &ignored, arguments, SMRF_CHILD_READ) == SMRF_OK &&
        fgets(line, sizeof line, ffprobe.stream)) {
        line[strcspn(line, "\n")] = 0;
        if (smrf_timestamp_parse(&ns, &ignored, "creation_time", line) != SMRF_OK)
            ns = 0;
    }
    smrf_child_stop(&ffprobe);
    return ns;
}
