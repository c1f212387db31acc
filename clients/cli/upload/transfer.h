/* What becomes of each frame of a spool: it is sent, its job is followed, and it is removed once
 * the daemon has shown that it holds the same bytes. A frame that cannot go on is set aside. */
#ifndef SMRF_CLI_UPLOAD_TRANSFER_H
#define SMRF_CLI_UPLOAD_TRANSFER_H

#include "clients/cli/common/progress.h"
#include "clients/cli/upload/remote.h"
#include "clients/cli/upload/submission.h"

typedef struct {
    bool once, remove, remove_skipped; /* the flags of these names, as is settle_s */
    double settle_s;
    smrf_submission_plan_t plan;
    smrf_spool_t spool;
    smrf_remote_t remote;
    smrf_progress_t progress;
    long handled, shown_total, skipped;
    bool busy; /* something was sent or removed in this round */
} smrf_transfer_t;

/* Whether there is something to do for the frame, and it is not set aside. */
bool smrf_transfer_is_pending(const smrf_transfer_t *transfer, const smrf_spool_frame_t *frame);

/* A round of each, over the frames of the last scan. They fail only where no frame can go on. */
smrf_status_t smrf_transfer_send(smrf_transfer_t *transfer, smrf_error_t *error);
smrf_status_t smrf_transfer_remove(smrf_transfer_t *transfer, smrf_error_t *error);

#endif
