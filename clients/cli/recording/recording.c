#include "clients/cli/recording/recording.h"

#include "clients/cli/recording/bag.h"
#include "clients/cli/recording/video.h"
#include "core/base/numbers.h"
#include "host/file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define AT(member) offsetof(smrf_recording_flags_t, member)
#define TOPIC(member, words)                                                                       \
    SMRF_FIELD_TEXT, AT(member), words, .max = sizeof((smrf_recording_flags_t *)0)->member - 1

const smrf_field_t smrf_recording_flags[] = {
    {"left_topic", TOPIC(left_topic, "A bag's left or side-by-side images, if there is a choice")},
    {"right_topic", TOPIC(right_topic, "A bag's right images, if there is a choice")},
    {"max_skew_ms", SMRF_FIELD_NUMBER, AT(max_skew_ms),
     "The most by which a recording's two views may differ in time", .fallback = "10", .min = 0,
     .max = 1000},
    {"right_offset_s", SMRF_FIELD_NUMBER, AT(right_offset_s),
     "Added to the time stamps of a recording's right view", .fallback = "0", .min = -4e9,
     .max = 4e9},
    {0},
};

static const char *const video_endings[] = {"mp4",   "m4v",  "mov",  "mkv",  "webm", "avi", "ts",
                                            "mts",   "m2ts", "mpg",  "mpeg", "wmv",  "flv", "ogv",
                                            "3gp",   "nut",  "mxf",  "h264", "264",  "265", "h265",
                                            "mjpeg", "mjpg", "hevc", "y4m",  "ivf",  NULL};
static const char *const bag_endings[] = {"bag", "mcap", "db3", NULL};

struct smrf_recording {
    bool is_bag;
    smrf_child_t bag;
    smrf_videos_t videos;
};

static bool ends_with_any(const char *path, const char *const *endings)
{
    const char *dot = strrchr(path, '.');
    for (; dot && *endings; endings++)
        if (strcasecmp(dot + 1, *endings) == 0)
            return true;
    return false;
}

bool smrf_is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

/* A folder of frames may have a metadata.yaml of its own, so the file's first key is looked at. */
static bool is_bag(const char *path)
{
    if (!smrf_is_folder(path))
        return ends_with_any(path, bag_endings);
    char metadata[PATH_MAX];
    smrf_error_t ignored;
    smrf_buffer_t text = {0};
    const bool found = smrf_path_format(metadata, &ignored, "%s/metadata.yaml", path) == SMRF_OK &&
                       smrf_file_read(&text, &ignored, metadata, SMRF_MAX_IMAGE_BYTES) == SMRF_OK &&
                       strstr((const char *)text.data, "rosbag2_bagfile_information");
    smrf_buffer_release(&text);
    return found;
}

static bool is_video(const char *path)
{
    return ends_with_any(path, video_endings) && !smrf_is_folder(path);
}

bool smrf_is_recording(const char *path)
{
    return is_video(path) || is_bag(path);
}

smrf_status_t smrf_recording_open(smrf_recording_t **out, smrf_error_t *error, char *const *paths,
                                  int count, const smrf_recording_flags_t *flags)
{
    smrf_recording_t *recording = *out = calloc(1, sizeof *recording);
    if (!recording)
        return smrf_fail_memory(error);
    for (int i = 0; i < count; i++)
        if (access(paths[i], R_OK) != 0)
            return smrf_fail_file(error, "read", paths[i]);
    recording->is_bag = is_bag(paths[0]);
    if (count > 2 || (count == 2 && (recording->is_bag || !is_video(paths[1]))))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "give one recording at a time: a bag, a side-by-side video, or a left "
                         "and a right video");
    return recording->is_bag ? smrf_bag_open(&recording->bag, error, paths[0], flags)
                             : smrf_videos_open(&recording->videos, error, paths, count, flags);
}

void smrf_recording_close(smrf_recording_t *recording)
{
    if (!recording)
        return;
    smrf_child_stop(&recording->bag);
    smrf_videos_close(&recording->videos);
    free(recording);
}

smrf_status_t smrf_recording_next(smrf_recorded_frame_t *frame, smrf_error_t *error,
                                  smrf_recording_t *recording)
{
    frame->present = false;
    frame->parts.count = 0;
    return recording->is_bag ? smrf_bag_next(frame, error, &recording->bag)
                             : smrf_videos_next(frame, error, &recording->videos);
}

int64_t smrf_recording_start_ns(const smrf_recording_t *recording)
{
    return recording->is_bag ? 0 : smrf_video_start_ns(recording->videos.sides[0].path);
}

void smrf_recorded_frame_release(smrf_recorded_frame_t *frame)
{
    for (int i = 0; i < SMRF_COUNT(frame->files); i++)
        smrf_buffer_release(&frame->files[i]);
}

void smrf_recorded_frame_settle(smrf_options_t *options, const smrf_recorded_frame_t *frame)
{
    if (options->bayer == SMRF_BAYER_NONE)
        options->bayer = frame->bayer;
    if (options->rectified == SMRF_RECTIFIED_AUTO && frame->rectified)
        options->rectified = SMRF_RECTIFIED_YES;
}
