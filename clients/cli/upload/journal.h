/* A file of receipts for the frames that have been sent or skipped.
 *
 * The journal only saves work. Without it frames are sent again, and their keys make the daemon
 * answer with the jobs that it has; so it is never synced, and a failure to write it is no error.
 * After its title, each line is a receipt. A frame's last line counts, and a job of "-" withdraws
 * the receipt. */
#ifndef SMRF_CLI_UPLOAD_JOURNAL_H
#define SMRF_CLI_UPLOAD_JOURNAL_H

#include "host/file.h"
#include "proto/bytes/json.h"

#define SMRF_DIGEST_LENGTH 32

typedef struct {
    char hex[SMRF_DIGEST_LENGTH + 1];
} smrf_digest_t;

smrf_digest_t smrf_digest(const smrf_bytes_t *pieces, int count);

/* The start of the SHA-256, which is the sum that the daemon shows for an input. */
smrf_digest_t smrf_short_sha256(smrf_bytes_t bytes);

/* A line of the journal. Each pair is for the left and the right image. */
typedef struct {
    smrf_digest_t stamps[2]; /* of the destination, name, size and time of change; "" for no file */
    smrf_digest_t contents[2];
    char job[SMRF_DIGEST_LENGTH + 1]; /* "" until the daemon has the frame */
    smrf_digest_t blurred[2];         /* short SHA-256 of what was sent in their place, or "" */
    bool skipped;                     /* it showed nothing new, and has no job */
} smrf_receipt_t;

/* Zero-initialise, and close on failure too. */
typedef struct {
    char path[PATH_MAX];
    json_t *lines; /* as they were when it was opened, by their left stamp */
    bool warned;
} smrf_journal_t;

/* At the path that the user named, or where that is "" at the usual one. It need not exist. */
smrf_status_t smrf_journal_open(smrf_journal_t *journal, smrf_error_t *error, const char *named,
                                const char *usual);

/* Forgets the lines that were read. It can still be written. */
void smrf_journal_close(smrf_journal_t *journal);

bool smrf_journal_find(smrf_receipt_t *receipt, const smrf_journal_t *journal, smrf_digest_t stamp);

/* A receipt with no job is a withdrawal, unless it is of a skipped frame. */
void smrf_journal_append(smrf_journal_t *journal, const smrf_receipt_t *receipt);

/* Replaces all receipts by the lines that smrf_receipt_write has gathered, and releases those. */
void smrf_journal_replace(smrf_journal_t *journal, smrf_buffer_t *lines);
void smrf_receipt_write(smrf_buffer_t *lines, const smrf_receipt_t *receipt);

#endif
