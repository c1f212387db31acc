/* The record of every job: a row in SQLite, and two blobs, its inputs and its result, which are in
 * the data folder or in a bucket.
 *
 *   queued --begin--> running --finish--> done | failed
 *      ^-----release-----'                cancelled, from queued or running
 *
 * Any thread but the loop's: every call may wait for the disk, and those that touch a blob for the
 * bucket. Unless a function says otherwise, its change survives a power cut once it has returned.
 *
 * An unknown id is SMRF_NOT_FOUND. Whatever is read is checked first, and damage is SMRF_INTERNAL
 * with the code job_damaged. A bucket that cannot be used is SMRF_BUSY. */
#ifndef SMRF_HOST_STORE_STORE_H
#define SMRF_HOST_STORE_STORE_H

#include "host/blobs/bucket.h"
#include "host/timestamp.h"
#include "proto/api/parts.h"

#include <limits.h>

#define SMRF_JOB_ID_LENGTH 32
#define SMRF_RUN_ID_LENGTH 16
#define SMRF_MAX_VEHICLE 128    /* bytes */
#define SMRF_MAX_FRAME_NAME 511 /* bytes; a longer name keeps its end */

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

typedef enum {
    SMRF_JOB_INPUTS, /* a pack */
    SMRF_JOB_RESULT, /* result.json */
    SMRF_JOB_FILE_COUNT,
} smrf_job_file_t;

/* Times count from 1970. A text is "" where there is none. */
typedef struct {
    char id[SMRF_JOB_ID_LENGTH + 1];
    char client[SMRF_MAX_NAME + 1]; /* the name of the token that sent it */
    char vehicle[SMRF_MAX_VEHICLE + 1];

    /* The file name of the left image, with its folders, or else the metadata's name. It is the
     * sender's text: check it before it names a file. */
    char name[SMRF_MAX_FRAME_NAME + 1];

    char model[SMRF_MAX_NAME + 1], model_version[SMRF_MAX_NAME + 1];
    int relabelled; /* how often; after that, those are not the ones that its inputs name */
    char classes[SMRF_MAX_NAME + 1]; /* the option of that name */
    int width, height;
    int64_t time_ns; /* of the capture, or else of the upload */
    bool has_capture_time;
    int64_t created_ms, finished_ms; /* the second is 0 for an unfinished job */

    smrf_job_status_t status;
    int attempts;       /* runs that were begun and not given back */
    double uncertainty; /* negative where there are no labels */

    int corrections_version; /* 0 until corrections are first saved */
    bool approved;
    char approver[SMRF_MAX_NAME + 1]; /* the name of the token */
    int64_t approved_ms;              /* 0 where it is not known */

    smrf_blob_t files[SMRF_JOB_FILE_COUNT]; /* only a done job has a result */
} smrf_job_t;

/* The version of its labels that callers name when they save or approve. Labelling a job again
 * counts as a change too, so that nobody approves labels that they have not seen. */
static inline int smrf_job_labels_version(const smrf_job_t *job)
{
    return job->corrections_version + job->relabelled;
}

/* The parts of a row that have no fixed size: JSON, or NULL. */
typedef struct {
    const char *metadata, *options, *camera, *classes;
    const char *problem; /* why the job failed, or why its last run was given back */
} smrf_job_texts_t;

static inline bool smrf_job_is_finished(const smrf_job_t *job)
{
    return job->status >= SMRF_JOB_DONE;
}

static inline bool smrf_job_has_file(const smrf_job_t *job, smrf_job_file_t file)
{
    return file == SMRF_JOB_INPUTS || job->status == SMRF_JOB_DONE;
}

typedef struct {
    const char *data_dir;
    smrf_bucket_t *bucket;   /* borrowed; NULL keeps new blobs in the data folder */
    uint64_t quota_bytes;    /* 0 is no limit */
    uint64_t min_free_bytes; /* uploads leave this much of the disk, but at most a twentieth */
    int max_attempts;

    /* The owner holds the data folder's lock. Opening then makes or upgrades the store, and puts
     * interrupted jobs back in the queue. Anyone else needs a store of the current format. */
    bool is_owner;
} smrf_store_options_t;

/* Refuses to make a new store beside the files of another. */
smrf_status_t smrf_store_open(smrf_store_t **opened, smrf_error_t *error,
                              const smrf_store_options_t *options);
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

/* Writes a job's damaged inputs again. Fails with job_damaged unless head and parts are the very
 * bytes that were stored. */
smrf_status_t smrf_store_restore_inputs(smrf_error_t *error, smrf_store_t *store,
                                        const smrf_job_t *job, smrf_bytes_t head,
                                        const smrf_parts_t *parts);

smrf_status_t smrf_store_find(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                              const char *id);
smrf_status_t smrf_store_find_key(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                                  const char *client, const char *key);

smrf_status_t smrf_fail_unknown_job(smrf_error_t *error, const char *id);

/* Whether a failure was damage to what is stored. */
bool smrf_is_damage(smrf_status_t status, const smrf_error_t *error);

/* Appends the file, and a zero byte that size does not count. A failure appends nothing. */
smrf_status_t smrf_store_read(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                              const char *id, smrf_job_file_t file);

/* Cancelling takes a job that is unfinished or cancelled. Retrying takes one that is not done, or
 * whose result is damaged, which withdraws an approval of that result. Others are SMRF_CONFLICT. */
smrf_status_t smrf_store_cancel(smrf_error_t *error, smrf_store_t *store, const char *id);
smrf_status_t smrf_store_retry(smrf_error_t *error, smrf_store_t *store, const char *id);

/* Queues done jobs again for another model, and drops their results. One that has been corrected or
 * approved is left as it is. ids has each with its zero byte, and *count is how many were queued.
 */
smrf_status_t smrf_store_relabel(int *count, smrf_error_t *error, smrf_store_t *store,
                                 smrf_bytes_t ids, const char *model, const char *version);

/* A job with corrections or approval is SMRF_FORBIDDEN unless even_corrected. Objects in the bucket
 * go with a later sweep. */
smrf_status_t smrf_store_delete(smrf_error_t *error, smrf_store_t *store, const char *id,
                                bool even_corrected);

/* Corrections are one document a job, which the store does not look into. */

/* Appends the document: nothing at version 0. job is the job at that same moment. */
smrf_status_t smrf_store_corrections(smrf_buffer_t *out, smrf_job_t *job, smrf_error_t *error,
                                     smrf_store_t *store, const char *id);

/* Both are SMRF_STALE unless version is the job's corrections_version. Saving adds one to it and
 * withdraws any approval. */
smrf_status_t smrf_store_correct(smrf_error_t *error, smrf_store_t *store, const char *id,
                                 int version, smrf_bytes_t document);
smrf_status_t smrf_store_approve(smrf_error_t *error, smrf_store_t *store, const char *id,
                                 int version, bool approved, const char *approver);

/* Listing. An odd value is the one before it, reversed. */
typedef enum {
    SMRF_SORT_OLDEST,
    SMRF_SORT_NEWEST,
    SMRF_SORT_FIRST_CAPTURED,
    SMRF_SORT_LAST_CAPTURED,
    SMRF_SORT_SUREST,
    SMRF_SORT_LEAST_SURE,
} smrf_job_sort_t;

#define SMRF_MAX_METADATA_FILTERS 8

/* The metadata's member of this name is that value, or a list that holds it. Dots lead into nested
 * objects. The value is text, and also stands for the number, true, false or null that it spells.
 */
typedef struct {
    const char *key, *value;
} smrf_metadata_filter_t;

/* All zero lists every job, oldest first. A NULL pointer sets no condition. */
typedef struct {
    const char *client, *vehicle, *class_name, *model, *model_version;
    const char *object;                 /* a class; with within_m, one object must meet both */
    double within_m;                    /* 0 sets no condition */
    const int64_t *since_ns, *until_ns; /* since <= time < until */
    const bool *approved, *corrected, *labelled;
    smrf_metadata_filter_t metadata[SMRF_MAX_METADATA_FILTERS];
    int metadata_count;
    unsigned statuses; /* a bit for each status wanted; 0 is all */
    smrf_job_sort_t sort;
} smrf_job_filter_t;

/* A place in a listing: "" before the first page, and again after the last. */
typedef struct {
    char text[48];
} smrf_job_cursor_t;

/* Visitors are called with the store locked, so they must not call the store. */
typedef void smrf_job_visit_fn(void *data, const smrf_job_t *job, const smrf_job_texts_t *texts);
typedef void smrf_name_visit_fn(void *data, const char *name);

smrf_status_t smrf_store_visit(smrf_error_t *error, smrf_store_t *store, const char *id,
                               smrf_job_visit_fn *visit, void *data);

/* Visits the next page of up to limit jobs, and moves the cursor on. */
smrf_status_t smrf_store_list(smrf_job_cursor_t *cursor, smrf_error_t *error, smrf_store_t *store,
                              const smrf_job_filter_t *filter, int limit, smrf_job_visit_fn *visit,
                              void *data);

/* Visit, in order, the first vehicles of the stored jobs, and the classes that jobs have had. */
smrf_status_t smrf_store_vehicles(smrf_error_t *error, smrf_store_t *store, int limit,
                                  smrf_name_visit_fn *visit, void *data);
smrf_status_t smrf_store_classes(smrf_error_t *error, smrf_store_t *store,
                                 smrf_name_visit_fn *visit, void *data);

/* Visits each model version that jobs have, under the name that its first job knew it by. */
typedef void smrf_model_visit_fn(void *data, const char *name, const char *version);
smrf_status_t smrf_store_models(smrf_error_t *error, smrf_store_t *store,
                                smrf_model_visit_fn *visit, void *data);

typedef struct {
    int64_t jobs[SMRF_JOB_STATUS_COUNT];
    int64_t bytes;
} smrf_store_totals_t;

smrf_status_t smrf_store_totals(smrf_store_totals_t *totals, smrf_error_t *error,
                                smrf_store_t *store);

#endif
