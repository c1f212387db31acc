/* The trainings' records. Each is the JSON object that the API shows, and a file in
 * DATA_DIR/trainings. Any thread but the loop's.
 *
 *   queued --take--> running --finish--> done | failed | cancelled
 *      ^------restart---'                  '--compare again--> queued
 */
#ifndef SMRF_SERVER_TRAININGS_RECORDS_H
#define SMRF_SERVER_TRAININGS_RECORDS_H

#include "host/store/store.h"

#include <stdatomic.h>

#define SMRF_TRAINING_ID_LENGTH 16

typedef struct smrf_training_records smrf_training_records_t;

/* What was running goes back in the queue. A file that cannot be read is logged and left alone.
 * Close *opened after a failure too. */
smrf_status_t smrf_training_records_open(smrf_training_records_t **opened, smrf_error_t *error,
                                         const char *data_dir);
void smrf_training_records_close(smrf_training_records_t *records);

smrf_job_status_t smrf_training_status(const json_t *record);

/* Each *record below is a copy that the caller owns, or NULL after a failure. Each members is
 * taken, and is out of memory where it is NULL. */

/* Queues a new training, which has these members beside its id, status and times. Where they have
 * the "key" and "created_by" of an earlier one, it gives that instead. */
smrf_status_t smrf_training_add(json_t **record, smrf_error_t *error,
                                smrf_training_records_t *records, json_t *members);
smrf_status_t smrf_training_find(json_t **record, smrf_error_t *error,
                                 smrf_training_records_t *records, const char *id);

/* Copies of the newest, newest first; NULL when memory runs out. */
json_t *smrf_training_list(smrf_training_records_t *records, int limit);

/* Queues a done training to be compared with another model, which members name. */
smrf_status_t smrf_training_requeue(smrf_error_t *error, smrf_training_records_t *records,
                                    const char *id, json_t *members);

/* Cancelling takes an unfinished or cancelled training, and deleting a finished one. */
smrf_status_t smrf_training_cancel(smrf_error_t *error, smrf_training_records_t *records,
                                   const char *id);
smrf_status_t smrf_training_delete(smrf_error_t *error, smrf_training_records_t *records,
                                   const char *id);

void smrf_training_count(int counts[SMRF_JOB_STATUS_COUNT], smrf_training_records_t *records);

/* The rest is for the one thread that trains. */

/* Makes the oldest queued training the running one, and counts an attempt. SMRF_NOT_FOUND where
 * none is waiting. */
smrf_status_t smrf_training_take(json_t **record, smrf_error_t *error,
                                 smrf_training_records_t *records);

/* Set when the running training is to stop. Interrupting sets it for good, without blocking. */
const atomic_bool *smrf_training_stop_flag(const smrf_training_records_t *records);
void smrf_training_interrupt(smrf_training_records_t *records);

/* stage is static, and share is of the whole training. Progress is not stored. */
void smrf_training_set_progress(smrf_training_records_t *records, const char *stage, double share);

/* Stores members of the running training. SMRF_CANCELLED where it has been cancelled. After a last
 * update it can no longer be. */
smrf_status_t smrf_training_update(smrf_error_t *error, smrf_training_records_t *records,
                                   json_t *members, bool last);

/* Ends the running training: done where failure is NULL, and queued again where it was interrupted.
 */
void smrf_training_finish(smrf_training_records_t *records, const smrf_error_t *failure);

#endif
