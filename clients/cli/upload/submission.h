/* One frame on its way to the daemon:
 *
 *   read or take -> is_similar (optional) -> finish -> send it -> note_sent -> release
 */
#ifndef SMRF_CLIENTS_CLI_UPLOAD_SUBMISSION_H
#define SMRF_CLIENTS_CLI_UPLOAD_SUBMISSION_H

#include "clients/cli/recording/recording.h"
#include "clients/cli/upload/change.h"
#include "clients/cli/upload/spool.h"
#include "host/privacy/blurring.h"

/* What every frame is sent with. All borrowed. */
typedef struct {
    smrf_options_t options;
    const char *vehicle;
    const char *calib[SMRF_CALIB_MAX_FILES]; /* in place of the frame's own; NULL for none */
    json_t *metadata;
    smrf_blurring_t blurring; /* has no model unless frames are blurred */
    int jpeg_quality;         /* of pictures that are made here; 0 makes PNG files */

    double min_change;          /* percent; 0 skips nothing */
    smrf_thumbnail_t last_sent; /* the only member that changes */
} smrf_submission_plan_t;

/* Zero-initialise, and release on failure too. */
typedef struct {
    smrf_parts_t parts;
    smrf_buffer_t path;
    smrf_digest_t key;
    smrf_receipt_t receipt; /* its contents and, once finished, blurred */

    smrf_options_t options;
    struct timespec captured; /* zero where it is not known */
    smrf_buffer_t files[SMRF_MAX_PARTS], made[3];
    bool uncompressed; /* its views are bare pixels */
    smrf_image_t views[2];
    smrf_thumbnail_t thumbnail;
    smrf_arena_t memory;
} smrf_submission_t;

/* From a folder. Fails where a file cannot be read, or an image is not whole. */
smrf_status_t smrf_submission_read(smrf_submission_t *submission, smrf_error_t *error,
                                   const smrf_spool_frame_t *frame,
                                   const smrf_submission_plan_t *plan);

/* From a recording, whose frame stays borrowed. captured_ns is 0 where it is not known. */
smrf_status_t smrf_submission_take(smrf_submission_t *submission, smrf_error_t *error,
                                   const smrf_recorded_frame_t *frame, const char *name,
                                   int64_t captured_ns, const smrf_submission_plan_t *plan);

/* Whether it differs too little from the frame last sent. One that cannot be decoded does not. */
bool smrf_submission_is_similar(smrf_submission_t *submission, const smrf_submission_plan_t *plan);
void smrf_submission_note_sent(const smrf_submission_t *submission, smrf_submission_plan_t *plan);

/* Blurs and compresses the views where that is called for, and makes the path. */
smrf_status_t smrf_submission_finish(smrf_submission_t *submission, smrf_error_t *error,
                                     const smrf_submission_plan_t *plan);
void smrf_submission_release(smrf_submission_t *submission);

#endif
