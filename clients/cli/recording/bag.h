/* Stereo frames from a ROS bag or an MCAP file, read by the Python client's program stereomrf-bag.
 * clients/python/stereomrf/bags/stream.py describes what that writes. */
#ifndef SMRF_CLI_RECORDING_BAG_H
#define SMRF_CLI_RECORDING_BAG_H

#include "clients/cli/recording/child.h"
#include "clients/cli/recording/frame.h"

/* As the functions of recording.h. Stop the reader on failure too. */
smrf_status_t smrf_bag_open(smrf_child_t *reader, smrf_error_t *error, const char *path,
                            const smrf_recording_flags_t *flags);
smrf_status_t smrf_bag_next(smrf_recorded_frame_t *frame, smrf_error_t *error,
                            smrf_child_t *reader);

#endif
