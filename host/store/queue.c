#include "host/store/queue.h"

#include "host/store/private.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define WAITING " FROM queue WHERE taken = 0"
#define OF_JOB " WHERE seq = (SELECT seq FROM jobs WHERE id = ?)"

/* The wait after a passing fault. It grows slowly, so that a job which only some workers can run
 * soon meets one of them. */
#define FIRST_DELAY_MS 200
#define DELAY_GROWTH 1.5
#define MAX_DELAY_MS 60000

smrf_run_id_t smrf_run_id_create(const char *job)
{
    smrf_run_id_t id;
    uint8_t random[SMRF_RUN_ID_LENGTH / 2];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(id.run, sizeof id.run, random, sizeof random);
    snprintf(id.job, sizeof id.job, "%s", job);
    return id;
}

static bool copy_hex(char *to, size_t length, const char *text)
{
    snprintf(to, length + 1, "%s", text);
    return strspn(text, "0123456789abcdef") == length && !text[length];
}

bool smrf_run_id_parse(smrf_run_id_t *id, const char *job, const char *run)
{
    return copy_hex(id->job, SMRF_JOB_ID_LENGTH, job) && copy_hex(id->run, SMRF_RUN_ID_LENGTH, run);
}

smrf_blob_t smrf_run_blob(const smrf_run_id_t *id, smrf_job_file_t file)
{
    return smrf_store_blob(id->job, id->run, file);
}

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
    smrf_db_run(db, "UPDATE queue INDEXED BY delayed SET taken = 0 WHERE taken = 2 AND due_ms <= ?",
                "l", smrf_timestamp_now_ms());
    const int64_t taken = smrf_db_number(db, "SELECT count(*) FROM queue WHERE taken = 1");
    sqlite3_stmt *row = taken < most ? next_in_turn(store) : NULL;
    if (!row) {
        const smrf_status_t status = smrf_db_end(db, error, SMRF_OK);
        return status != SMRF_OK
                   ? status
                   : smrf_fail(error, SMRF_NOT_FOUND, "queue_empty", "no job is waiting");
    }
    const int64_t seq = sqlite3_column_int64(row, 0);
    smrf_db_run(db, "UPDATE queue SET taken = 1 WHERE seq = ?", "l", seq);
    smrf_db_run(db, "REPLACE INTO turns SELECT client, vehicle FROM queue WHERE seq = ?", "l", seq);
    row = smrf_db_run(db, "SELECT " SMRF_JOB_COLUMNS " FROM jobs WHERE seq = ?", "l", seq);
    if (row)
        smrf_store_read_row(job, row);
    return smrf_db_end(db, error,
                       row ? SMRF_OK : smrf_fail_unknown_job(error, "for a place in the queue"));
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

/* A run is open while the name of its result is reserved. */
typedef enum {
    RUN_UNKNOWN,
    RUN_OPEN,
    RUN_ENDED,
} run_state_t;

static run_state_t run_state(smrf_db_t *db, const smrf_blob_t *result)
{
    sqlite3_stmt *row =
        smrf_db_run(db, "SELECT due_ms IS NULL FROM loose WHERE name = ?", "t", result->name);
    return !row ? RUN_UNKNOWN : sqlite3_column_int(row, 0) ? RUN_OPEN : RUN_ENDED;
}

static smrf_status_t fail_ended(smrf_error_t *error, const smrf_run_id_t *id)
{
    return smrf_fail(error, SMRF_CONFLICT, "run_ended", "this run of job %s has ended", id->job);
}

static smrf_status_t open_run(smrf_error_t *error, smrf_store_t *store, const smrf_job_t *job,
                              const smrf_blob_t *result)
{
    if (job->attempts >= store->options.max_attempts)
        return smrf_fail(error, SMRF_UNUSABLE, "too_many_attempts",
                         "the process running this job died or was cut off %d times, so the job "
                         "was given up; POST /v1/jobs/%s/retry queues it again",
                         job->attempts, job->id);
    smrf_db_t *db = &store->writer;
    smrf_db_run(db, "INSERT INTO loose (name) VALUES (?)", "t", result->name);
    smrf_db_run(db, "UPDATE jobs SET attempts = attempts + 1 WHERE id = ?", "t", job->id);
    return SMRF_OK;
}

smrf_status_t smrf_store_begin(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                               const smrf_run_id_t *id)
{
    smrf_db_t *db = &store->writer;
    const smrf_blob_t result = smrf_run_blob(id, SMRF_JOB_RESULT);

    /* Durably, or a power cut could leave a result that nothing lists. */
    smrf_status_t status = open_unfinished(job, error, db, SMRF_DB_DURABLE, id->job);
    const run_state_t state = run_state(db, &result);
    if (status == SMRF_OK && state != RUN_OPEN)
        status = state == RUN_ENDED ? fail_ended(error, id) : open_run(error, store, job, &result);
    smrf_db_run(db, "UPDATE jobs SET status = 1 WHERE id = ? AND status = 0", "t", id->job);
    smrf_db_run(db, "UPDATE queue SET taken = 1" OF_JOB, "t", id->job);
    return smrf_db_end(db, error, status);
}

bool smrf_store_inputs_are_in_bucket(const smrf_store_t *store, const smrf_job_t *job)
{
    const smrf_blob_t *inputs = &job->files[SMRF_JOB_INPUTS];
    return store->options.bucket && inputs->size >= 0 &&
           !smrf_blob_folder_has(&store->frames, inputs->name);
}

static void delay(smrf_db_t *db, const char *id, const char *problem)
{
    sqlite3_stmt *row = smrf_db_run(db, "SELECT faults FROM queue" OF_JOB, "t", id);
    const int faults = row ? sqlite3_column_int(row, 0) : 0;
    const double delay_ms = fmin(FIRST_DELAY_MS * pow(DELAY_GROWTH, faults), MAX_DELAY_MS);
    smrf_db_run(db, "UPDATE queue SET taken = 2, faults = faults + 1, due_ms = ?" OF_JOB, "lt",
                smrf_timestamp_now_ms() + (int64_t)delay_ms, id);
    smrf_db_run(db, "UPDATE jobs SET problem = ? WHERE id = ?", "tt", problem, id);
}

smrf_status_t smrf_store_release(smrf_error_t *error, smrf_store_t *store, const smrf_run_id_t *id,
                                 const char *problem)
{
    smrf_job_t job;
    smrf_db_t *db = &store->writer;
    const smrf_blob_t result = smrf_run_blob(id, SMRF_JOB_RESULT);
    const smrf_status_t status = open_unfinished(&job, error, db, SMRF_DB_WRITE, id->job);
    if (status != SMRF_OK)
        return smrf_db_end(db, error, status);
    if (run_state(db, &result) == RUN_OPEN) {
        smrf_db_run(db, "UPDATE jobs SET status = 0, attempts = attempts - 1 WHERE id = ?", "t",
                    id->job);
        job.status = SMRF_JOB_QUEUED;
    }

    /* Even a run that has not begun is ended, since the call to begin it may be on its way. */
    smrf_db_run(db, "REPLACE INTO loose (name, due_ms) VALUES (?, 0)", "t", result.name);
    if (job.status == SMRF_JOB_QUEUED && problem)
        delay(db, id->job, problem);
    else if (job.status == SMRF_JOB_QUEUED)
        smrf_db_run(db, "UPDATE queue SET taken = 0" OF_JOB " AND taken = 1", "t", id->job);
    return smrf_db_end(db, error, SMRF_OK);
}

static smrf_status_t record_failure(smrf_error_t *error, smrf_db_t *db, const smrf_run_id_t *id,
                                    const char *problem)
{
    smrf_job_t job;
    const smrf_status_t status = open_unfinished(&job, error, db, SMRF_DB_DURABLE, id->job);
    smrf_db_run(db, "UPDATE jobs SET status = 3, finished_ms = ?, problem = ? WHERE id = ?", "ltt",
                smrf_timestamp_now_ms(), problem, id->job);
    return smrf_db_end(db, error, status);
}

/* Opens a transaction, which the caller ends whatever this returns. */
static smrf_status_t open_for_result(smrf_error_t *error, smrf_db_t *db, smrf_db_mode_t mode,
                                     const smrf_run_id_t *id, const smrf_blob_t *result)
{
    smrf_job_t job;
    const smrf_status_t status = open_unfinished(&job, error, db, mode, id->job);
    return status == SMRF_OK && run_state(db, result) != RUN_OPEN ? fail_ended(error, id) : status;
}

static smrf_status_t record_result(smrf_error_t *error, smrf_db_t *db, const smrf_run_id_t *id,
                                   const smrf_blob_t *result, const smrf_job_outcome_t *outcome)
{
    const smrf_status_t status = open_for_result(error, db, SMRF_DB_DURABLE, id, result);
    smrf_db_run(db, "DELETE FROM loose WHERE name = ?", "t", result->name);
    smrf_db_run(db, "INSERT OR IGNORE INTO class_sets (names) VALUES (?)", "t", outcome->classes);
    smrf_db_run(db,
                "UPDATE jobs SET status = 2, finished_ms = ?1, problem = NULL, run = ?2,"
                " bytes = bytes + ?3, result_size = ?3, result_checksum = ?4, camera = ?5,"
                " classes = (SELECT number FROM class_sets WHERE names = ?6),"
                " uncertainty_ppm = ?7 WHERE id = ?8",
                "ltllttit", smrf_timestamp_now_ms(), id->run, result->size, result->checksum,
                outcome->camera, outcome->classes,
                outcome->uncertainty >= 0 ? (int)lround(outcome->uncertainty * 1e6) : -1, id->job);
    smrf_db_run(db,
                "REPLACE INTO objects"
                " SELECT seq, json_extract(value, '$[0]'), min(json_extract(value, '$[1]'))"
                " FROM jobs, json_each(?) WHERE jobs.id = ? GROUP BY 2",
                "tt", outcome->objects, id->job);
    smrf_store_add_descriptor(db, id->job, outcome->descriptor);
    return smrf_db_end(db, error, status);
}

static smrf_status_t write_result(smrf_blob_t *result, smrf_error_t *error, smrf_store_t *store,
                                  const smrf_run_id_t *id, smrf_bytes_t bytes)
{
    smrf_db_t *reader = &store->reader;
    smrf_status_t status =
        smrf_db_end(reader, error, open_for_result(error, reader, SMRF_DB_READ, id, result));
    if (status == SMRF_OK)
        status = smrf_store_check_disk(error, store, SMRF_JOB_RESULT, bytes.size);
    if (status == SMRF_OK)
        status = smrf_store_write(error, store, result->name, &bytes, 1);
    result->size = (int64_t)bytes.size;
    result->checksum = smrf_checksum(0, bytes);

    /* A finished job is seldom read again. Left in the page cache, a fleet's frames would push out
     * the database and have the kernel find fresh pages for each upload, which doubles its cost. */
    smrf_blob_folder_uncache(&store->frames, smrf_run_blob(id, SMRF_JOB_INPUTS).name);
    smrf_blob_folder_uncache(&store->frames, result->name);
    return status;
}

smrf_status_t smrf_store_finish(smrf_error_t *error, smrf_store_t *store, const smrf_run_id_t *id,
                                const smrf_job_outcome_t *outcome)
{
    if (outcome->problem)
        return record_failure(error, &store->writer, id, outcome->problem);
    smrf_blob_t result = smrf_run_blob(id, SMRF_JOB_RESULT);
    smrf_status_t status = SMRF_OK;

    /* A repeated call must not write over the file that the first one has recorded. */
    pthread_mutex_lock(smrf_store_stripe(store, id->job));
    if (outcome->uploaded) {
        result.size = outcome->uploaded->size;
        result.checksum = outcome->uploaded->checksum;
    } else {
        status = write_result(&result, error, store, id, outcome->result);
    }
    if (status == SMRF_OK)
        status = record_result(error, &store->writer, id, &result, outcome);
    pthread_mutex_unlock(smrf_store_stripe(store, id->job));
    if (status == SMRF_CONFLICT || status == SMRF_NOT_FOUND)
        smrf_store_discard(store, result.name);
    return status;
}

smrf_status_t smrf_store_cancel(smrf_error_t *error, smrf_store_t *store, const char *id)
{
    smrf_job_t job = {0};
    smrf_db_t *db = &store->writer;
    const smrf_status_t status = open_unfinished(&job, error, db, SMRF_DB_DURABLE, id);
    smrf_db_run(db,
                "UPDATE jobs SET status = 4, finished_ms = ?, problem = NULL"
                " WHERE id = ? AND status < 2",
                "lt", smrf_timestamp_now_ms(), id);
    return smrf_db_end(db, error, job.status == SMRF_JOB_CANCELLED ? SMRF_OK : status);
}

/* A damaged result can be computed again only from whole inputs. */
static smrf_status_t check_result_is_lost(smrf_error_t *error, smrf_store_t *store,
                                          const smrf_job_t *job)
{
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_store_read_file(&file, error, store, job, SMRF_JOB_RESULT);
    if (status == SMRF_OK)
        status = fail_finished(error, job);
    else if (smrf_is_damage(status, error))
        status = smrf_store_read_file(&file, error, store, job, SMRF_JOB_INPUTS);
    smrf_buffer_release(&file);
    return status;
}

/* Corrections hold their own labels, so an approval of those stands. */
void smrf_store_forget_result(smrf_db_t *db, const char *id)
{
    smrf_db_run(db,
                "UPDATE jobs SET status = 4, run = NULL, result_size = -1, bytes = inputs_size,"
                " camera = NULL, classes = NULL, uncertainty_ppm = -1 WHERE id = ?",
                "t", id);
    smrf_db_run(db,
                "UPDATE jobs SET approved = 0, approver = NULL, approved_ms = NULL"
                " WHERE id = ? AND corrections_version = 0",
                "t", id);
}

smrf_status_t smrf_store_retry(smrf_error_t *error, smrf_store_t *store, const char *id)
{
    smrf_job_t before, job;
    smrf_status_t status = smrf_store_find(&before, error, store, id);
    if (status == SMRF_OK && before.status == SMRF_JOB_DONE)
        status = check_result_is_lost(error, store, &before);
    if (status != SMRF_OK)
        return status;

    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    status = smrf_store_lookup(&job, error, db, id);
    if (status == SMRF_OK && job.status == SMRF_JOB_DONE) {
        if (strcmp(job.files[SMRF_JOB_RESULT].name, before.files[SMRF_JOB_RESULT].name) == 0)
            smrf_store_forget_result(db, id);
        else
            status = fail_finished(error, &job);
    }
    smrf_db_run(db,
                "UPDATE jobs SET status = 0, attempts = 0, finished_ms = NULL, problem = NULL"
                " WHERE id = ? AND status > 2",
                "t", id);
    smrf_db_run(db, "UPDATE queue SET taken = 0" OF_JOB " AND taken = 2", "t", id);
    return smrf_db_end(db, error, status);
}
