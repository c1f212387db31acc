/* The frames of a spool folder, and what has become of each. */
#ifndef SMRF_CLI_UPLOAD_SPOOL_H
#define SMRF_CLI_UPLOAD_SPOOL_H

#include "clients/cli/dataset/layout.h"
#include "clients/cli/upload/journal.h"

typedef struct {
    const smrf_dataset_item_t *files;
    smrf_receipt_t receipt;
    struct timespec written; /* when the left image was */
    double seen_ms;          /* since when it has been as it is */
    double retry_ms;         /* when a frame that was set aside is next looked at */
    int refusals;            /* the times that it was set aside */
    int losses;              /* the times that the daemon turned out not to hold it */
    bool requeued;           /* its job was retried since it was last set aside */
    bool removed;
} smrf_spool_frame_t;

/* Zero-initialise, and close on failure too. */
typedef struct {
    smrf_spool_frame_t *frames; /* by name; the next scan ends their life */
    int count;

    const char *folder, *destination;
    smrf_journal_t journal; /* closed by the first scan */
    long journal_lines;
    smrf_arena_t memory;
    int lock;
} smrf_spool_t;

/* Refuses a folder that another uploader has open. The texts stay borrowed. */
smrf_status_t smrf_spool_open(smrf_spool_t *spool, smrf_error_t *error, const char *folder,
                              const char *journal_path, const char *destination);
void smrf_spool_close(smrf_spool_t *spool);

/* Lists the folder. A frame that has not changed keeps what is known of it. After a failure the
 * frames are those of the last scan. */
smrf_status_t smrf_spool_scan(smrf_spool_t *spool, smrf_error_t *error);

/* Whether the frame's images still have the stamps of the last scan. */
bool smrf_spool_unchanged(const smrf_spool_t *spool, const smrf_spool_frame_t *frame);

/* Adds the frame's receipt to the journal. */
void smrf_spool_record(smrf_spool_t *spool, const smrf_spool_frame_t *frame);

/* The short SHA-256 of each of the frame's images; "" for one that has gone. SMRF_STALE
 * where they are not the bytes that were sent. */
smrf_status_t smrf_spool_hash(smrf_digest_t sums[2], smrf_error_t *error,
                              const smrf_spool_frame_t *frame);

/* Removes the frame's two images. SMRF_STALE, and nothing is removed, where they have changed since
 * the last scan. */
smrf_status_t smrf_spool_remove(smrf_error_t *error, const smrf_spool_t *spool,
                                smrf_spool_frame_t *frame);

#endif
