/* Sends the frames of a video or a bag.
 *
 * An upload that is started again reads the recording from its start, and makes the same choices of
 * frames to skip. It sends only those whose keys are not in the journal. */
#ifndef SMRF_CLI_UPLOAD_RECORDED_H
#define SMRF_CLI_UPLOAD_RECORDED_H

#include "clients/cli/upload/transfer.h"

/* All borrowed. The last two are the flags of those names, and may be "". */
typedef struct {
    char *const *paths;
    int count;
    const smrf_recording_flags_t *flags;
    const char *journal, *start_time;
} smrf_recorded_upload_t;

/* Uses the transfer's plan, remote and counts. A frame that is refused holds up no others, and
 * makes the upload fail at its end. */
smrf_status_t smrf_upload_recording(smrf_transfer_t *transfer, smrf_error_t *error,
                                    const smrf_recorded_upload_t *upload);

#endif
