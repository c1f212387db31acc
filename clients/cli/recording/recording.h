/* The stereo frames of a video or a ROS bag, in order. docs/recordings.md describes them.
 *
 *   open -> next, next, ... until a frame is not present -> close
 *
 * Other programs do the decoding, so nothing is loaded for them when the command line starts. */
#ifndef SMRF_CLI_RECORDING_RECORDING_H
#define SMRF_CLI_RECORDING_RECORDING_H

#include "clients/cli/recording/frame.h"

extern const smrf_field_t smrf_recording_flags[]; /* of smrf_recording_flags_t */

typedef struct smrf_recording smrf_recording_t;

/* By the ending of its name, or for a ROS 2 bag's folder by what that holds. */
bool smrf_is_recording(const char *path);
bool smrf_is_folder(const char *path);

/* One bag, one side-by-side video, or a left and a right video. The paths and the flags stay
 * borrowed. Close it on failure too. */
smrf_status_t smrf_recording_open(smrf_recording_t **out, smrf_error_t *error, char *const *paths,
                                  int count, const smrf_recording_flags_t *flags);
void smrf_recording_close(smrf_recording_t *recording);

/* When a video states that it began, in nanoseconds since 1970. 0 where it does not, and for a bag,
 * whose frames each have a clock. */
int64_t smrf_recording_start_ns(const smrf_recording_t *recording);

/* Says on stderr what was left out, such as frames with no partner. Fails at the end of a
 * recording that gave no pair. */
smrf_status_t smrf_recording_next(smrf_recorded_frame_t *frame, smrf_error_t *error,
                                  smrf_recording_t *recording);
void smrf_recorded_frame_release(smrf_recorded_frame_t *frame);

/* Sets the options that the recording knows, unless the user has set them. */
void smrf_recorded_frame_settle(smrf_options_t *options, const smrf_recorded_frame_t *frame);

#endif
