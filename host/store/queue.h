/* The store's queue: a job's way from queued to finished.
 *
 * Taking and releasing survive the death of the process. A power cut may undo them,
 * which costs at most a second run. */
#ifndef SMRF_HOST_STORE_QUEUE_H
#define SMRF_HOST_STORE_QUEUE_H

#include "host/store/store.h"

/* One try at computing a job. Whoever makes the try chooses its id, so that a repeated call can be
 * told from a new try, and each try writes its result under a name of its own. */
typedef struct {
    char job[SMRF_JOB_ID_LENGTH + 1], run[SMRF_RUN_ID_LENGTH + 1];
} smrf_run_id_t;

smrf_run_id_t smrf_run_id_create(const char *job);

/* False unless both are hexadecimal ids of the right length. */
bool smrf_run_id_parse(smrf_run_id_t *id, const char *job, const char *run);

/* The job's inputs, or the run's result, with no size yet. */
smrf_blob_t smrf_run_blob(const smrf_run_id_t *id, smrf_job_file_t file);

/* Sets the next job aside for a backend; it still shows as queued. Clients take turns, and so do
 * the vehicles of one client. SMRF_NOT_FOUND when none is waiting, or most are set aside. */
smrf_status_t smrf_store_take(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store, int most);

/* Appends the ids of the unfinished jobs that are set aside, each with its zero byte. */
smrf_status_t smrf_store_taken(smrf_buffer_t *ids, smrf_error_t *error, smrf_store_t *store);

/* Counts an attempt, once for each run. SMRF_CONFLICT for a finished job or a run that has ended,
 * and SMRF_UNUSABLE for a job that has used up its attempts. */
smrf_status_t smrf_store_begin(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                               const smrf_run_id_t *id);

/* Whether another machine can fetch and check the job's inputs by itself. */
bool smrf_store_inputs_are_in_bucket(const smrf_store_t *store, const smrf_job_t *job);

/* Ends a run with no outcome: it does not count, and the job goes back in the queue. With a problem
 * (JSON) the job first waits, for longer each time. */
smrf_status_t smrf_store_release(smrf_error_t *error, smrf_store_t *store, const smrf_run_id_t *id,
                                 const char *problem);

/* All borrowed. */
typedef struct {
    const char *problem; /* JSON, for a job that failed; the rest is then unused */
    smrf_bytes_t result;
    const smrf_blob_t *uploaded;  /* in place of result: the run has put it in the bucket */
    const char *camera, *classes; /* JSON, or NULL */
    const char *objects;          /* likewise: a [class, metres or null] for each */
    double uncertainty;           /* negative where no labels were made */
    smrf_bytes_t descriptor;      /* may be empty */
} smrf_job_outcome_t;

/* The first outcome stands: SMRF_CONFLICT for a finished job, or a result of a run that has ended.
 */
smrf_status_t smrf_store_finish(smrf_error_t *error, smrf_store_t *store, const smrf_run_id_t *id,
                                const smrf_job_outcome_t *outcome);

#endif
