/* What the store's own files share. */
#ifndef SMRF_HOST_STORE_PRIVATE_H
#define SMRF_HOST_STORE_PRIVATE_H

#include "host/blobs/folder.h"
#include "host/store/db.h"
#include "host/store/store.h"

#define SMRF_STORE_FORMAT 2
#define SMRF_STORE_STRIPES 32
#define SMRF_STORE_IDS 64
#define SMRF_SWEEP_CLAIM_MS 600000 /* a sweeper keeps others off its batch by putting it off */

struct smrf_store {
    smrf_store_options_t options;
    char folder[PATH_MAX - 128]; /* DATA_DIR/jobs; leaves room for the names within */
    char database[PATH_MAX];
    smrf_blob_folder_t frames;
    char name[SMRF_JOB_ID_LENGTH + 1];
    smrf_db_t writer, reader;            /* two, so that no lookup waits for an fsync */
    smrf_db_t scanner;                   /* nor for a query that may read every row */
    char last_client[SMRF_MAX_NAME + 1]; /* to have had a turn; under the writer's lock */

    atomic_bool damaged;          /* the database; never cleared */
    atomic_bool bound;            /* the database says that blobs may be in a bucket */
    atomic_bool bucket_is_usable; /* when it was last checked */

    pthread_mutex_t naming; /* guards the unused ids; taken outside any transaction */
    char ids[SMRF_STORE_IDS][SMRF_JOB_ID_LENGTH + 1];
    int id_count;

    /* Held, outside any transaction, by whoever writes a file of a stored job. */
    pthread_mutex_t stripes[SMRF_STORE_STRIPES];
};

/* rows.c */

/* The first columns of a row, as smrf_store_read_row wants them. */
#define SMRF_JOB_COLUMNS                                                                           \
    "id, client, vehicle, name, model, model_version, relabelled, width, height, time_ns,"         \
    " captured_at IS NOT NULL, created_ms, finished_ms, status, attempts, uncertainty_ppm,"        \
    " corrections_version, approved, approver, approved_ms, run,"                                  \
    " inputs_size, inputs_checksum, result_size, result_checksum, options"
#define SMRF_JOB_COLUMN_COUNT 26

void smrf_store_read_row(smrf_job_t *job, sqlite3_stmt *row);

/* Within a transaction. */
smrf_status_t smrf_store_lookup(smrf_job_t *job, smrf_error_t *error, smrf_db_t *db,
                                const char *id);

/* Within a transaction: whether a row names this blob. */
bool smrf_store_names_blob(smrf_db_t *db, const char *name);

/* The frame's name, from the first line of its inputs. */
smrf_status_t smrf_store_frame_name(char name[SMRF_MAX_FRAME_NAME + 1], smrf_error_t *error,
                                    smrf_bytes_t head);

/* descriptors.c */

/* Within a transaction, as smrf_store_describe. An empty descriptor is none. */
void smrf_store_add_descriptor(smrf_db_t *db, const char *id, smrf_bytes_t descriptor);

/* filter.c */

/* Appends " AND ..." for each of the filter's conditions on the table jobs. */
void smrf_store_add_conditions(smrf_db_query_t *query, const smrf_job_filter_t *filter);

/* Gives a connection the SQL functions that those conditions call. */
smrf_status_t smrf_store_define_functions(smrf_error_t *error, smrf_db_t *db);

/* queue.c */

/* Within a transaction: makes a done job a cancelled one, with no result. */
void smrf_store_forget_result(smrf_db_t *db, const char *id);

/* schema.c */

/* Opens the writer, and makes, upgrades or checks the tables. */
smrf_status_t smrf_store_open_database(smrf_store_t *store, smrf_error_t *error);

/* files.c */

/* ID.inputs, or ID.RUN.result, with no size yet. Format 1 had no runs, and wrote ID.result. */
smrf_blob_t smrf_store_blob(const char *id, const char *run, smrf_job_file_t file);

/* Durably, to the bucket if there is one. */
smrf_status_t smrf_store_write(smrf_error_t *error, smrf_store_t *store, const char *name,
                               const smrf_bytes_t *pieces, int count);

/* As smrf_store_read, for a row that may be out of date. */
smrf_status_t smrf_store_read_file(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                                   const smrf_job_t *job, smrf_job_file_t file);

/* how completes the sentence. */
smrf_status_t smrf_fail_damaged(smrf_error_t *error, const char *id, smrf_job_file_t file,
                                const char *how);

/* Fails where a file of this size would eat into the disk's reserve. Results may use most of it. */
smrf_status_t smrf_store_check_disk(smrf_error_t *error, const smrf_store_t *store,
                                    smrf_job_file_t file, size_t bytes);

/* Deleting a job writes to the database, and so does opening it. A spare file is given up for these
 * when some other program has filled the disk. */
void smrf_store_keep_spare(const smrf_store_t *store);
void smrf_store_spend_spare(const smrf_store_t *store);

pthread_mutex_t *smrf_store_stripe(smrf_store_t *store, const char *id);

/* upkeep.c */

/* Has a blob removed unless a row names it, and returns whether it does so. */
bool smrf_store_discard(smrf_store_t *store, const char *name);

/* Sweeps now where that takes no more than the disk. */
void smrf_store_sweep_folder(smrf_store_t *store);

smrf_status_t smrf_store_require_undamaged(smrf_error_t *error, const smrf_store_t *store);

#endif
