/* The record of every job: a row in SQLite, a file of inputs and a file of results.
 *
 *   queued --begin--> running --finish--> done | failed
 *      ^-----release-----'                cancelled, from queued or running
 *
 * Any thread but the loop's: every call may wait for the disk. Unless a function says otherwise,
 * its change survives a power cut once it has returned. An unknown id is SMRF_NOT_FOUND. */
#ifndef SMRF_HOST_STORE_STORE_H
#define SMRF_HOST_STORE_STORE_H

#include "proto/api/parts.h"

#include <limits.h>

#define SMRF_JOB_ID_LENGTH 32

typedef struct smrf_store smrf_store_t;

/* The values are stored. */
typedef enum {
    SMRF_JOB_QUEUED,
    SMRF_JOB_RUNNING,
    SMRF_JOB_DONE,
    SMRF_JOB_FAILED,
    SMRF_JOB_CANCELLED,
    SMRF_JOB_STATUS_COUNT,
} smrf_job_status_t;

/* Ends with NULL. */
extern const char *const smrf_job_status_names[];

typedef struct {
    char id[SMRF_JOB_ID_LENGTH + 1];
    char client[SMRF_MAX_NAME + 1]; /* the name of the token that sent it */
    char model[SMRF_MAX_NAME + 1], model_version[SMRF_MAX_NAME + 1];
    smrf_job_status_t status;
    int attempts;            /* runs that were begun and not given back */
    int corrections_version; /* 0 until corrections are first saved */
    bool approved;
} smrf_job_t;

static inline bool smrf_job_is_finished(const smrf_job_t *job)
{
    return job->status >= SMRF_JOB_DONE;
}

typedef struct {
    uint64_t quota_bytes;    /* 0 is no limit */
    uint64_t min_free_bytes; /* uploads leave this much of the disk, but at most a twentieth */
    int max_attempts;
} smrf_store_limits_t;

/* Makes or opens the store in folder, and puts interrupted jobs back in the queue. */
smrf_status_t smrf_store_open(smrf_store_t **opened, smrf_error_t *error, const char *folder,
                              const smrf_store_limits_t *limits);
void smrf_store_close(smrf_store_t *store);

/* A random name, which this store keeps for life. */
const char *smrf_store_name(const smrf_store_t *store);

/* All borrowed. Texts are UTF-8. */
typedef struct {
    const char *client, *vehicle; /* "" for none */
    const char *key;              /* the idempotency key, or NULL */
    const char *captured_at;      /* or NULL */
    int64_t time_ns;              /* of the capture, or else of the upload */
    const char *model, *model_version;
    int width, height;
    const char *metadata, *options; /* JSON; NULL for none */
    smrf_bytes_t head;              /* of the inputs' pack, which the parts follow */
    const smrf_parts_t *parts;
} smrf_new_job_t;

/* Where the client has used the key before, job is that earlier one and *added is false. */
smrf_status_t smrf_store_add(smrf_job_t *job, bool *added, smrf_error_t *error, smrf_store_t *store,
                             const smrf_new_job_t *fresh);

smrf_status_t smrf_store_find(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                              const char *id);
smrf_status_t smrf_store_find_key(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                                  const char *client, const char *key);

smrf_status_t smrf_fail_unknown_job(smrf_error_t *error, const char *id);

/* Appends the job's JSON. */
smrf_status_t smrf_store_describe(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                                  const char *id);

typedef enum {
    SMRF_JOB_INPUTS, /* a pack */
    SMRF_JOB_RESULT, /* result.json */
} smrf_job_file_t;

/* Appends the file, and a zero byte that size does not count. */
smrf_status_t smrf_store_read(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                              const char *id, smrf_job_file_t file);

/* Cancelling takes a job that is unfinished or cancelled, and retrying one that is not done. Others
 * are SMRF_CONFLICT. */
smrf_status_t smrf_store_cancel(smrf_error_t *error, smrf_store_t *store, const char *id);
smrf_status_t smrf_store_retry(smrf_error_t *error, smrf_store_t *store, const char *id);

/* A job with corrections or approval is SMRF_FORBIDDEN unless even_corrected. */
smrf_status_t smrf_store_delete(smrf_error_t *error, smrf_store_t *store, const char *id,
                                bool even_corrected);

/* Deletes some of the jobs that were done or cancelled before that time and that have neither
 * corrections nor approval, and returns their number. */
int smrf_store_expire(smrf_store_t *store, int64_t before_ms);

/* Corrections are one document a job, which the store does not look into. */

/* Appends the document: nothing at version 0. job is the job at that same moment. */
smrf_status_t smrf_store_corrections(smrf_buffer_t *out, smrf_job_t *job, smrf_error_t *error,
                                     smrf_store_t *store, const char *id);

/* Both are SMRF_STALE unless version is the job's corrections_version. Saving adds one to it and
 * withdraws any approval. */
smrf_status_t smrf_store_correct(smrf_error_t *error, smrf_store_t *store, const char *id,
                                 int version, smrf_bytes_t document);
smrf_status_t smrf_store_approve(smrf_error_t *error, smrf_store_t *store, const char *id,
                                 int version, bool approved);

/* Listing. An odd value is the one before it, reversed. */
typedef enum {
    SMRF_SORT_OLDEST,
    SMRF_SORT_NEWEST,
    SMRF_SORT_FIRST_CAPTURED,
    SMRF_SORT_LAST_CAPTURED,
    SMRF_SORT_SUREST,
    SMRF_SORT_LEAST_SURE,
} smrf_job_sort_t;

/* All zero lists every job, oldest first. A NULL pointer sets no condition. */
typedef struct {
    const char *client, *vehicle, *class_name;
    const int64_t *since_ns, *until_ns; /* since <= time < until */
    const bool *approved;
    unsigned statuses; /* a bit for each status wanted; 0 is all */
    smrf_job_sort_t sort;
} smrf_job_filter_t;

/* A place in a listing: "" before the first page, and again after the last. */
typedef struct {
    char text[48];
} smrf_job_cursor_t;

/* Called with the store locked, so it must not call the store. */
typedef void smrf_job_visit_fn(void *data, const smrf_job_t *job, const char *json);

/* Visits the next page of up to limit jobs, and moves the cursor on. */
smrf_status_t smrf_store_list(smrf_job_cursor_t *cursor, smrf_error_t *error, smrf_store_t *store,
                              const smrf_job_filter_t *filter, int limit, smrf_job_visit_fn *visit,
                              void *data);

typedef struct {
    int64_t jobs[SMRF_JOB_STATUS_COUNT];
    int64_t bytes;
} smrf_store_totals_t;

smrf_status_t smrf_store_totals(smrf_store_totals_t *totals, smrf_error_t *error,
                                smrf_store_t *store);

/* True too where that cannot be found out. */
bool smrf_store_uses_model(smrf_store_t *store, const char *version);

/* The queue. Taking, beginning and releasing survive the death of the process, but a power cut may
 * undo them, which costs at most a second run. */

/* Sets the next job aside for a backend; it still shows as queued. Clients take turns, and so do
 * the vehicles of one client. SMRF_NOT_FOUND when none is waiting, or most are set aside. */
smrf_status_t smrf_store_take(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store, int most);

/* Appends the ids of the unfinished jobs that are set aside, each with its zero byte. */
smrf_status_t smrf_store_taken(smrf_buffer_t *ids, smrf_error_t *error, smrf_store_t *store);

/* Counts an attempt. SMRF_CONFLICT for a finished job, and SMRF_UNUSABLE for one that has used up
 * its attempts. */
smrf_status_t smrf_store_begin(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                               const char *id);

/* Puts an unfinished job back in the queue. A run that is given back does not count. */
smrf_status_t smrf_store_release(smrf_error_t *error, smrf_store_t *store, const char *id);

/* All borrowed. */
typedef struct {
    const char *problem; /* JSON, for a job that failed; the rest is then unused */
    smrf_bytes_t result;
    const char *camera, *classes; /* JSON, or NULL */
    double uncertainty;           /* negative where no labels were made */
} smrf_job_outcome_t;

/* The first outcome stands: SMRF_CONFLICT for a finished job. */
smrf_status_t smrf_store_finish(smrf_error_t *error, smrf_store_t *store, const char *id,
                                const smrf_job_outcome_t *outcome);

#endif
