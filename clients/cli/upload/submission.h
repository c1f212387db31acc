/* One frame of a spool, read and made ready to send. */
#ifndef SMRF_CLIENTS_CLI_UPLOAD_SUBMISSION_H
#define SMRF_CLIENTS_CLI_UPLOAD_SUBMISSION_H

#include "clients/cli/upload/spool.h"
#include "proto/api/parts.h"
#include "proto/bytes/json.h"

/* What every frame is sent with. All borrowed. */
typedef struct {
    const char *query;                       /* the options and the vehicle, each ending with & */
    const char *calib[SMRF_CALIB_MAX_FILES]; /* in place of the folder's own; NULL for none */
    bool stored_camera;                      /* the options name one */
    json_t *metadata;
} smrf_submission_plan_t;

/* Zero-initialise, and release on failure too. */
typedef struct {
    smrf_parts_t parts;
    smrf_buffer_t path;
    smrf_digest_t key, contents[2];
    smrf_buffer_t files[SMRF_MAX_PARTS];
} smrf_submission_t;

/* Fails where a file cannot be read, or an image is not whole. */
smrf_status_t smrf_submission_make(smrf_submission_t *submission, smrf_error_t *error,
                                   const smrf_spool_frame_t *frame,
                                   const smrf_submission_plan_t *plan);
void smrf_submission_release(smrf_submission_t *submission);

#endif
