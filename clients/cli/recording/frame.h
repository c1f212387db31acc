/* One stereo frame of a recording, and the flags that say how a recording is read. */
#ifndef SMRF_CLI_RECORDING_FRAME_H
#define SMRF_CLI_RECORDING_FRAME_H

#include "proto/api/options.h"
#include "proto/api/parts.h"

typedef struct {
    char left_topic[256], right_topic[256];
    double max_skew_ms, right_offset_s;
} smrf_recording_flags_t;

/* Zero-initialise. One can be read into again and again, and is then released. */
typedef struct {
    bool present;       /* false after the recording's last frame */
    char name[16];      /* its left image's number in the recording, such as 000123 */
    double time_s;      /* since the recording's first frame */
    int64_t clock_ns;   /* since 1970, in a bag; else 0 */
    smrf_parts_t parts; /* left and right, or pair; and a bag's camera_info as two calib */
    smrf_bayer_t bayer;
    bool rectified; /* the recording says so */

    smrf_buffer_t files[4]; /* which the parts borrow */
} smrf_recorded_frame_t;

#endif
