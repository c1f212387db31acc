/* Erasing many jobs, so that nothing of them is left in the store's files:
 *
 *   list_batch and erase_jobs, until the cursor ends -> erase_blobs, likewise -> scrub
 *
 * The last two also finish what an earlier erasure, or a plain deletion, has left. */
#ifndef SMRF_HOST_STORE_ERASE_H
#define SMRF_HOST_STORE_ERASE_H

#include "host/store/store.h"

#define SMRF_ERASE_BATCH 128

typedef struct {
    smrf_job_t jobs[SMRF_ERASE_BATCH];
    int count;
} smrf_job_batch_t;

/* The next page of a listing. */
smrf_status_t smrf_store_list_batch(smrf_job_batch_t *batch, smrf_job_cursor_t *cursor,
                                    smrf_error_t *error, smrf_store_t *store,
                                    const smrf_job_filter_t *filter);

/* Deletes the rows of the jobs that still pass the filter, and leaves only those in the batch. */
smrf_status_t smrf_store_erase_jobs(smrf_job_batch_t *batch, smrf_error_t *error,
                                    smrf_store_t *store, const smrf_job_filter_t *filter);

/* Removes, from the folder and the bucket, the next few blobs that are waiting for a sweep. The
 * name of last is "" at first, and again when there are no more. */
smrf_status_t smrf_store_erase_blobs(smrf_blob_t *last, smrf_error_t *error, smrf_store_t *store);

/* Writes the database anew and empties its log, since both keep the bytes of deleted rows. Other
 * writers wait meanwhile. */
smrf_status_t smrf_store_scrub(smrf_error_t *error, smrf_store_t *store);

#endif
