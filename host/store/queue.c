/* A job's way from queued to finished. */
#include "host/store/private.h"
#include "host/timestamp.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define WAITING " FROM queue WHERE taken = 0"

/* The client after the last one, in a ring; then, in the same way, that client's next vehicle. */
static sqlite3_stmt *next_in_turn(smrf_store_t *store)
{
    smrf_db_t *db = &store->writer;
    sqlite3_stmt *row = smrf_db_run(db, "SELECT client" WAITING " AND client > ? ORDER BY client",
                                    "t", store->last_client);
    if (!row && !(row = smrf_db_run(db, "SELECT client" WAITING " ORDER BY client", "")))
        return NULL;
    char client[sizeof store->last_client];
    snprintf(client, sizeof client, "%s", smrf_db_text(row, 0));
    memcpy(store->last_client, client, sizeof client);
    row = smrf_db_run(db,
                      "SELECT seq" WAITING " AND client = ?1"
                      " AND vehicle > (SELECT vehicle FROM turns WHERE client = ?1)"
                      " ORDER BY vehicle, seq",
                      "t", store->last_client);
    return row ? row
               : smrf_db_run(db, "SELECT seq" WAITING " AND client = ? ORDER BY vehicle, seq", "t",
                             store->last_client);
}

smrf_status_t smrf_store_take(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store, int most)
{
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_WRITE);
    sqlite3_stmt *row = smrf_db_run(db, "SELECT count(*) FROM queue WHERE taken = 1", "");
    row = row && sqlite3_column_int(row, 0) < most ? next_in_turn(store) : NULL;
    const int64_t seq = row ? sqlite3_column_int64(row, 0) : 0;
    smrf_db_run(db, "UPDATE queue SET taken = 1 WHERE seq = ?", "l", seq);
    smrf_db_run(db, "REPLACE INTO turns SELECT client, vehicle FROM queue WHERE seq = ?", "l", seq);
    row = smrf_db_run(db, "SELECT " SMRF_JOB_COLUMNS " FROM jobs WHERE seq = ?", "l", seq);
    if (row)
        smrf_store_read_row(job, row);
    return smrf_db_end(db, error,
                       row ? SMRF_OK
                           : smrf_fail(error, SMRF_NOT_FOUND, "queue_empty", "no job is waiting"));
}

smrf_status_t smrf_store_taken(smrf_buffer_t *ids, smrf_error_t *error, smrf_store_t *store)
{
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    for (sqlite3_stmt *row =
             smrf_db_run(db, "SELECT id FROM queue JOIN jobs USING (seq) WHERE taken = 1", "");
         row; row = smrf_db_next(db, row)) {
        char id[SMRF_JOB_ID_LENGTH + 1] = "";
        snprintf(id, sizeof id, "%s", smrf_db_text(row, 0));
        smrf_buffer_append(ids, id, sizeof id);
    }
    return smrf_db_end(db, error, smrf_buffer_check(ids, error));
}

static smrf_status_t fail_finished(smrf_error_t *error, const smrf_job_t *job)
{
    return smrf_fail(error, SMRF_CONFLICT, "job_finished", "job %s is already %s", job->id,
                     smrf_job_status_names[job->status]);
}

/* Opens a transaction, which the caller ends whatever this returns. */
static smrf_status_t open_unfinished(smrf_job_t *job, smrf_error_t *error, smrf_db_t *db,
                                     smrf_db_mode_t mode, const char *id)
{
    smrf_db_begin(db, mode);
    const smrf_status_t status = smrf_store_lookup(job, error, db, id);
    return status == SMRF_OK && smrf_job_is_finished(job) ? fail_finished(error, job) : status;
}

static void mark_taken(smrf_db_t *db, const char *id, bool taken)
{
    smrf_db_run(db, "UPDATE queue SET taken = ? WHERE seq = (SELECT seq FROM jobs WHERE id = ?)",
                "it", taken, id);
}

smrf_status_t smrf_store_begin(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                               const char *id)
{
    smrf_db_t *db = &store->writer;
    smrf_status_t status = open_unfinished(job, error, db, SMRF_DB_WRITE, id);
    if (status == SMRF_OK && job->attempts >= store->limits.max_attempts)
        status = smrf_fail(error, SMRF_UNUSABLE, "too_many_attempts",
                           "the process running this job died or was cut off %d times, so the job "
                           "was given up; POST /v1/jobs/%s/retry queues it again",
                           job->attempts, id);
    if (status == SMRF_OK) {
        smrf_db_run(db, "UPDATE jobs SET status = 1, attempts = attempts + 1 WHERE id = ?", "t",
                    id);
        mark_taken(db, id, true);
    }
    return smrf_db_end(db, error, status);
}

smrf_status_t smrf_store_release(smrf_error_t *error, smrf_store_t *store, const char *id)
{
    smrf_job_t job;
    smrf_db_t *db = &store->writer;
    const smrf_status_t status = open_unfinished(&job, error, db, SMRF_DB_WRITE, id);
    smrf_db_run(db,
                "UPDATE jobs SET status = 0, attempts = attempts - 1 WHERE id = ? AND status = 1",
                "t", id);
    mark_taken(db, id, false);
    return smrf_db_end(db, error, status);
}

static smrf_status_t record(smrf_error_t *error, smrf_db_t *db, const char *id,
                            const smrf_job_outcome_t *outcome)
{
    smrf_job_t job;
    const smrf_status_t status = open_unfinished(&job, error, db, SMRF_DB_DURABLE, id);
    smrf_db_run(db, "INSERT OR IGNORE INTO class_sets (names) VALUES (?)", "t", outcome->classes);
    if (outcome->problem)
        smrf_db_run(db, "UPDATE jobs SET status = 3, finished_ms = ?, problem = ? WHERE id = ?",
                    "ltt", smrf_timestamp_now_ms(), outcome->problem, id);
    else
        smrf_db_run(db,
                    "UPDATE jobs SET status = 2, finished_ms = ?, bytes = bytes + ?, camera = ?,"
                    " classes = (SELECT number FROM class_sets WHERE names = ?),"
                    " uncertainty_ppm = ? WHERE id = ?",
                    "llttit", smrf_timestamp_now_ms(), (int64_t)outcome->result.size,
                    outcome->camera, outcome->classes,
                    outcome->uncertainty >= 0 ? (int)lround(outcome->uncertainty * 1e6) : -1, id);
    return smrf_db_end(db, error, status);
}

static smrf_status_t write_and_record(smrf_error_t *error, smrf_store_t *store, const char *id,
                                      const smrf_job_outcome_t *outcome)
{
    smrf_job_t job;
    smrf_db_t *reader = &store->reader;
    if (smrf_db_end(reader, error, open_unfinished(&job, error, reader, SMRF_DB_READ, id)) !=
        SMRF_OK)
        return error->status;
    smrf_status_t status =
        smrf_store_check_disk(error, store, SMRF_JOB_RESULT, outcome->result.size);
    if (status == SMRF_OK && !outcome->problem)
        status = smrf_store_write(error, store, id, SMRF_JOB_RESULT, outcome->result, NULL);
    if (status == SMRF_OK)
        status = record(error, &store->writer, id, outcome);

    /* A commit whose sync failed may yet be recovered, and would then need its file. */
    if (status != SMRF_OK && status != SMRF_INTERNAL)
        smrf_store_unlink(store, id, SMRF_JOB_RESULT);
    return status;
}

smrf_status_t smrf_store_finish(smrf_error_t *error, smrf_store_t *store, const char *id,
                                const smrf_job_outcome_t *outcome)
{
    pthread_mutex_lock(smrf_store_stripe(store, id));
    const smrf_status_t status = write_and_record(error, store, id, outcome);
    pthread_mutex_unlock(smrf_store_stripe(store, id));
    return status;
}

smrf_status_t smrf_store_cancel(smrf_error_t *error, smrf_store_t *store, const char *id)
{
    smrf_job_t job = {0};
    smrf_db_t *db = &store->writer;
    const smrf_status_t status = open_unfinished(&job, error, db, SMRF_DB_DURABLE, id);
    smrf_db_run(db, "UPDATE jobs SET status = 4, finished_ms = ? WHERE id = ? AND status < 2", "lt",
                smrf_timestamp_now_ms(), id);
    return smrf_db_end(db, error, job.status == SMRF_JOB_CANCELLED ? SMRF_OK : status);
}

smrf_status_t smrf_store_retry(smrf_error_t *error, smrf_store_t *store, const char *id)
{
    smrf_job_t job;
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    smrf_status_t status = smrf_store_lookup(&job, error, db, id);
    if (status == SMRF_OK && job.status == SMRF_JOB_DONE)
        status = fail_finished(error, &job);
    smrf_db_run(db,
                "UPDATE jobs SET status = 0, attempts = 0, finished_ms = NULL, problem = NULL"
                " WHERE id = ? AND status > 2",
                "t", id);
    return smrf_db_end(db, error, status);
}
