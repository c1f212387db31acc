/* What the store's own files share. */
#ifndef SMRF_HOST_STORE_PRIVATE_H
#define SMRF_HOST_STORE_PRIVATE_H

#include "host/store/db.h"
#include "host/store/store.h"

#define SMRF_STORE_STRIPES 32
#define SMRF_STORE_IDS 64

struct smrf_store {
    char folder[PATH_MAX - 64]; /* leaves room for a job's file names */
    char name[SMRF_JOB_ID_LENGTH + 1];
    smrf_store_limits_t limits;
    smrf_db_t writer, reader;            /* two, so that no lookup waits for an fsync */
    char last_client[SMRF_MAX_NAME + 1]; /* to have had a turn; under the writer's lock */

    pthread_mutex_t naming; /* guards the unused ids; taken outside any transaction */
    char ids[SMRF_STORE_IDS][SMRF_JOB_ID_LENGTH + 1];
    int id_count;

    /* Held, outside any transaction, while a stored job's files change. */
    pthread_mutex_t stripes[SMRF_STORE_STRIPES];
};

/* The first columns of a row, as smrf_store_read_row wants them. */
#define SMRF_JOB_COLUMNS                                                                           \
    "id, client, model, model_version, status, attempts, corrections_version, approved"
#define SMRF_JOB_COLUMN_COUNT 8

void smrf_store_read_row(smrf_job_t *job, sqlite3_stmt *row);

/* Within a transaction. */
smrf_status_t smrf_store_lookup(smrf_job_t *job, smrf_error_t *error, smrf_db_t *db,
                                const char *id);

/* Makes the tables, or checks their version. */
smrf_status_t smrf_store_prepare_schema(smrf_store_t *store, smrf_error_t *error);

/* Makes the folder that the job's files go in. One thread at a time. */
smrf_status_t smrf_store_make_folder(smrf_error_t *error, const smrf_store_t *store,
                                     const char *id);

/* Writes head and then the parts (or NULL), durably but in place: no row may vouch for it yet. */
smrf_status_t smrf_store_write(smrf_error_t *error, const smrf_store_t *store, const char *id,
                               smrf_job_file_t file, smrf_bytes_t head, const smrf_parts_t *parts);
void smrf_store_unlink(const smrf_store_t *store, const char *id, smrf_job_file_t file);

/* Fails where a file of this size would eat into the disk's reserve. Results may use most of it. */
smrf_status_t smrf_store_check_disk(smrf_error_t *error, const smrf_store_t *store,
                                    smrf_job_file_t file, size_t bytes);

/* Deleting a job writes to the database, and so does opening it. A spare file is given up for these
 * when some other program has filled the disk. */
void smrf_store_keep_spare(const smrf_store_t *store);
void smrf_store_spend_spare(const smrf_store_t *store);

pthread_mutex_t *smrf_store_stripe(smrf_store_t *store, const char *id);

#endif
