/* The frames of a spool folder, and a journal of those that have been sent.
 *
 * The journal only saves work. Without it frames are sent again, and their keys make the daemon
 * answer with the jobs that it has; so it is never synced, and a failure to write it is no error.
 * After its title, each line is a receipt. A frame's last line counts, and a job of "-" withdraws
 * the receipt. */
#ifndef SMRF_CLI_UPLOAD_SPOOL_H
#define SMRF_CLI_UPLOAD_SPOOL_H

#include "clients/cli/dataset/layout.h"
#include "host/file.h"
#include "proto/bytes/json.h"

#define SMRF_DIGEST_LENGTH 32

typedef struct {
    char hex[SMRF_DIGEST_LENGTH + 1];
} smrf_digest_t;

smrf_digest_t smrf_digest(const smrf_bytes_t *pieces, int count);

/* A line of the journal. Each pair is for the left and the right image. */
typedef struct {
    smrf_digest_t stamps[2]; /* of the destination, name, size and time of change; "" for no file */
    smrf_digest_t contents[2];
    char job[SMRF_DIGEST_LENGTH + 1]; /* "" until the daemon has the frame */
} smrf_receipt_t;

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
    char journal_path[PATH_MAX];
    json_t *receipts; /* the journal's lines by their left stamp, until the first scan */
    long journal_lines;
    smrf_arena_t memory;
    int lock;
    bool warned;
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

/* Adds the frame's receipt to the journal, or its withdrawal where it names no job. */
void smrf_spool_record(smrf_spool_t *spool, const smrf_spool_frame_t *frame);

#define SMRF_SHA256_LENGTH 64

/* The SHA-256 of each of the frame's images, in hexadecimal; "" for one that has gone. SMRF_STALE
 * where they are not the bytes that were sent. */
smrf_status_t smrf_spool_hash(char sums[2][SMRF_SHA256_LENGTH + 1], smrf_error_t *error,
                              const smrf_spool_frame_t *frame);

/* Removes the frame's two images. SMRF_STALE, and nothing is removed, where they have changed since
 * the last scan. */
smrf_status_t smrf_spool_remove(smrf_error_t *error, const smrf_spool_t *spool,
                                smrf_spool_frame_t *frame);

#endif
