/* Opening the store, and adding, finding and deleting jobs.
 *
 * A file is synced, with its folder, before the row that vouches for it is committed, and it is
 * removed only after that row has gone. In between its id is listed as loose, so that whatever a
 * crash leaves behind is removed at the next start, and nothing else ever is. */
#include "core/base/numbers.h"
#include "host/file.h"
#include "host/store/private.h"
#include "host/timestamp.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPIRY_BATCH 256

const char *const smrf_job_status_names[] = {"queued", "running",   "done",
                                             "failed", "cancelled", NULL};

static void remove_files(smrf_store_t *store, const char *id)
{
    pthread_mutex_lock(smrf_store_stripe(store, id));
    smrf_store_unlink(store, id, SMRF_JOB_INPUTS);
    smrf_store_unlink(store, id, SMRF_JOB_RESULT);
    pthread_mutex_unlock(smrf_store_stripe(store, id));
}

/* A failure leaves the id loose, for the next start. */
static void discard(smrf_store_t *store, const char *id)
{
    remove_files(store, id);
    smrf_error_t ignored;
    smrf_db_begin(&store->writer, SMRF_DB_WRITE);
    smrf_db_run(&store->writer, "DELETE FROM loose WHERE id = ?", "t", id);
    smrf_db_end(&store->writer, &ignored, SMRF_OK);
}

static smrf_status_t recover(smrf_store_t *store, smrf_error_t *error)
{
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_WRITE);
    for (sqlite3_stmt *row = smrf_db_run(db, "DELETE FROM loose RETURNING id", ""); row;
         row = smrf_db_next(db, row)) {
        smrf_store_unlink(store, smrf_db_text(row, 0), SMRF_JOB_INPUTS);
        smrf_store_unlink(store, smrf_db_text(row, 0), SMRF_JOB_RESULT);
    }
    smrf_db_script(db, "UPDATE jobs SET status = 0"
                       "  WHERE status = 1 AND seq IN (SELECT seq FROM queue WHERE taken = 1);"
                       "UPDATE queue SET taken = 0 WHERE taken = 1");
    return smrf_db_end(db, error, SMRF_OK);
}

static smrf_status_t open_in(smrf_store_t *store, smrf_error_t *error, const char *folder)
{
    if (strlen(folder) >= sizeof store->folder)
        return smrf_fail(error, SMRF_TOO_LARGE, "path_too_long", "data-dir is too long a path");
    if (sodium_init() < 0)
        return smrf_fail(error, SMRF_INTERNAL, "no_randomness", "libsodium cannot start");
    char path[PATH_MAX];
    snprintf(store->folder, sizeof store->folder, "%s", folder);
    snprintf(path, sizeof path, "%s/jobs.db", store->folder);
    if (smrf_folder_create(error, folder, SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE) != SMRF_OK)
        return error->status;
    if (smrf_store_check_disk(error, store, SMRF_JOB_RESULT, 0) != SMRF_OK)
        smrf_store_spend_spare(store);
    if (smrf_db_open(&store->writer, error, path) != SMRF_OK ||
        smrf_store_prepare_schema(store, error) != SMRF_OK || recover(store, error) != SMRF_OK)
        return error->status;
    return smrf_db_open(&store->reader, error, path);
}

smrf_status_t smrf_store_open(smrf_store_t **opened, smrf_error_t *error, const char *folder,
                              const smrf_store_limits_t *limits)
{
    smrf_store_t *store = calloc(1, sizeof *store);
    if (!store)
        return smrf_fail_memory(error);
    store->limits = *limits;
    pthread_mutex_init(&store->naming, NULL);
    for (int i = 0; i < SMRF_STORE_STRIPES; i++)
        pthread_mutex_init(&store->stripes[i], NULL);
    const smrf_status_t status = open_in(store, error, folder);
    if (status == SMRF_OK)
        *opened = store;
    else
        smrf_store_close(store);
    return status;
}

void smrf_store_close(smrf_store_t *store)
{
    if (!store)
        return;
    smrf_db_close(&store->reader);
    smrf_db_close(&store->writer);
    for (int i = 0; i < SMRF_STORE_STRIPES; i++)
        pthread_mutex_destroy(&store->stripes[i]);
    pthread_mutex_destroy(&store->naming);
    free(store);
}

const char *smrf_store_name(const smrf_store_t *store)
{
    return store->name;
}

void smrf_store_read_row(smrf_job_t *job, sqlite3_stmt *row)
{
    snprintf(job->id, sizeof job->id, "%s", smrf_db_text(row, 0));
    snprintf(job->client, sizeof job->client, "%s", smrf_db_text(row, 1));
    snprintf(job->model, sizeof job->model, "%s", smrf_db_text(row, 2));
    snprintf(job->model_version, sizeof job->model_version, "%s", smrf_db_text(row, 3));
    job->status = (smrf_job_status_t)sqlite3_column_int(row, 4);
    job->attempts = sqlite3_column_int(row, 5);
    job->corrections_version = sqlite3_column_int(row, 6);
    job->approved = sqlite3_column_int(row, 7);
}

smrf_status_t smrf_fail_unknown_job(smrf_error_t *error, const char *id)
{
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_job", "there is no job %.80s", id);
}

smrf_status_t smrf_store_lookup(smrf_job_t *job, smrf_error_t *error, smrf_db_t *db, const char *id)
{
    sqlite3_stmt *row =
        smrf_db_run(db, "SELECT " SMRF_JOB_COLUMNS " FROM jobs WHERE id = ?", "t", id);
    if (!row)
        return smrf_fail_unknown_job(error, id);
    smrf_store_read_row(job, row);
    return SMRF_OK;
}

smrf_status_t smrf_store_find(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                              const char *id)
{
    smrf_db_begin(&store->reader, SMRF_DB_READ);
    return smrf_db_end(&store->reader, error, smrf_store_lookup(job, error, &store->reader, id));
}

static bool lookup_key(smrf_job_t *job, smrf_db_t *db, const char *client, const char *key)
{
    sqlite3_stmt *row =
        smrf_db_run(db, "SELECT " SMRF_JOB_COLUMNS " FROM jobs WHERE client = ? AND key = ?", "tt",
                    client, key);
    if (row)
        smrf_store_read_row(job, row);
    return row;
}

smrf_status_t smrf_store_find_key(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                                  const char *client, const char *key)
{
    smrf_db_begin(&store->reader, SMRF_DB_READ);
    const bool found = lookup_key(job, &store->reader, client, key);
    return smrf_db_end(&store->reader, error, found ? SMRF_OK : smrf_fail_unknown_job(error, key));
}

static smrf_status_t check_quota(smrf_error_t *error, const smrf_store_t *store, smrf_db_t *db,
                                 size_t bytes)
{
    const uint64_t quota = store->limits.quota_bytes;
    sqlite3_stmt *row = quota ? smrf_db_run(db, "SELECT sum(bytes) FROM totals", "") : NULL;
    const uint64_t used = row ? (uint64_t)sqlite3_column_int64(row, 0) : 0;
    if (!quota || used + bytes <= quota)
        return SMRF_OK;
    return smrf_fail(error, SMRF_NO_SPACE, "quota_exceeded",
                     "jobs take %.1f MB, this one needs %.1f MB, and quota-mb is %.0f: delete jobs "
                     "or raise the quota",
                     (double)used / 0x1p20, (double)bytes / 0x1p20, (double)quota / 0x1p20);
}

static smrf_status_t check_room(smrf_error_t *error, smrf_store_t *store, size_t bytes)
{
    if (smrf_store_check_disk(error, store, SMRF_JOB_INPUTS, bytes) != SMRF_OK)
        return error->status;
    smrf_store_keep_spare(store);
    smrf_db_begin(&store->reader, SMRF_DB_READ);
    return smrf_db_end(&store->reader, error, check_quota(error, store, &store->reader, bytes));
}

/* Ids are listed as loose before any file has them, many to one sync. */
static smrf_status_t make_ids(smrf_error_t *error, smrf_store_t *store)
{
    smrf_db_begin(&store->writer, SMRF_DB_DURABLE);
    for (int i = 0; i < SMRF_COUNT(store->ids); i++) {
        uint8_t random[SMRF_JOB_ID_LENGTH / 2];
        randombytes_buf(random, sizeof random);
        sodium_bin2hex(store->ids[i], sizeof store->ids[i], random, sizeof random);
        smrf_db_run(&store->writer, "INSERT INTO loose VALUES (?)", "t", store->ids[i]);
    }
    const smrf_status_t status = smrf_db_end(&store->writer, error, SMRF_OK);
    store->id_count = status == SMRF_OK ? SMRF_COUNT(store->ids) : 0;
    return status;
}

/* An unused id, whose folder exists. */
static smrf_status_t take_id(char id[SMRF_JOB_ID_LENGTH + 1], smrf_error_t *error,
                             smrf_store_t *store)
{
    pthread_mutex_lock(&store->naming);
    smrf_status_t status = store->id_count ? SMRF_OK : make_ids(error, store);
    if (status == SMRF_OK) {
        memcpy(id, store->ids[--store->id_count], sizeof store->ids[0]);
        status = smrf_store_make_folder(error, store, id);
    }
    pthread_mutex_unlock(&store->naming);
    return status;
}

static smrf_status_t insert(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                            const char *id, const smrf_new_job_t *fresh, size_t bytes)
{
    smrf_db_t *db = &store->writer;
    if (lookup_key(job, db, fresh->client, fresh->key))
        return SMRF_OK;
    if (check_quota(error, store, db, bytes) != SMRF_OK)
        return error->status;
    smrf_db_run(db,
                "INSERT INTO jobs (id, client, key, vehicle, created_ms, time_ns, captured_at,"
                " bytes, model, model_version, width, height, options, metadata)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, json(?))",
                "ttttlltlttiitt", id, fresh->client, fresh->key, fresh->vehicle,
                smrf_timestamp_now_ms(), fresh->time_ns, fresh->captured_at, (int64_t)bytes,
                fresh->model, fresh->model_version, fresh->width, fresh->height, fresh->options,
                fresh->metadata);
    return smrf_store_lookup(job, error, db, id);
}

smrf_status_t smrf_store_add(smrf_job_t *job, bool *added, smrf_error_t *error, smrf_store_t *store,
                             const smrf_new_job_t *fresh)
{
    char id[SMRF_JOB_ID_LENGTH + 1];
    size_t bytes = fresh->head.size;
    for (int i = 0; i < fresh->parts->count; i++)
        bytes += fresh->parts->items[i].bytes.size;

    *added = false;
    if (check_room(error, store, bytes) != SMRF_OK || take_id(id, error, store) != SMRF_OK)
        return error->status;
    smrf_status_t status =
        smrf_store_write(error, store, id, SMRF_JOB_INPUTS, fresh->head, fresh->parts);
    if (status == SMRF_OK) {
        smrf_db_begin(&store->writer, SMRF_DB_DURABLE);
        status = smrf_db_end(&store->writer, error, insert(job, error, store, id, fresh, bytes));

        /* A commit whose sync failed may yet be recovered, and would then need its file. */
        if (status == SMRF_INTERNAL)
            return status;
    }
    *added = status == SMRF_OK && strcmp(job->id, id) == 0;
    if (!*added)
        discard(store, id);
    return status;
}

static smrf_status_t delete_row(smrf_error_t *error, smrf_db_t *db, const char *id,
                                bool even_corrected)
{
    smrf_job_t job;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    smrf_status_t status = smrf_store_lookup(&job, error, db, id);
    if (status == SMRF_OK && !even_corrected && (job.corrections_version || job.approved))
        status = smrf_fail(error, SMRF_FORBIDDEN, "job_corrected",
                           "job %s has been corrected or approved, so deleting it needs a token "
                           "with the role annotate",
                           id);
    smrf_db_run(db, "DELETE FROM jobs WHERE id = ?", "t", id);
    return smrf_db_end(db, error, status);
}

smrf_status_t smrf_store_delete(smrf_error_t *error, smrf_store_t *store, const char *id,
                                bool even_corrected)
{
    smrf_status_t status = delete_row(error, &store->writer, id, even_corrected);
    if (status == SMRF_NO_SPACE) {
        smrf_store_spend_spare(store);
        status = delete_row(error, &store->writer, id, even_corrected);
    }
    if (status == SMRF_OK)
        discard(store, id);
    return status;
}

int smrf_store_expire(smrf_store_t *store, int64_t before_ms)
{
    char ids[EXPIRY_BATCH][SMRF_JOB_ID_LENGTH + 1];
    int count = 0;
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    sqlite3_stmt *row = smrf_db_run(
        db,
        "DELETE FROM jobs WHERE seq IN (SELECT seq FROM jobs INDEXED BY expirable"
        " WHERE status IN (2, 4) AND corrections_version = 0 AND approved = 0 AND finished_ms < ?"
        " LIMIT ?) RETURNING id",
        "li", before_ms, EXPIRY_BATCH);
    for (; row; row = smrf_db_next(db, row))
        snprintf(ids[count++], sizeof ids[0], "%s", smrf_db_text(row, 0));
    smrf_error_t ignored;
    const smrf_status_t status = smrf_db_end(db, &ignored, SMRF_OK);
    if (status == SMRF_NO_SPACE)
        smrf_store_spend_spare(store);
    if (status != SMRF_OK)
        return 0;
    for (int i = 0; i < count; i++)
        discard(store, ids[i]);
    return count;
}

smrf_status_t smrf_store_totals(smrf_store_totals_t *totals, smrf_error_t *error,
                                smrf_store_t *store)
{
    *totals = (smrf_store_totals_t){0};
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row = smrf_db_run(db, "SELECT jobs, bytes FROM totals ORDER BY status", "");
    for (int i = 0; row && i < SMRF_JOB_STATUS_COUNT; i++, row = smrf_db_next(db, row)) {
        totals->jobs[i] = sqlite3_column_int64(row, 0);
        totals->bytes += sqlite3_column_int64(row, 1);
    }
    return smrf_db_end(db, error, SMRF_OK);
}

bool smrf_store_uses_model(smrf_store_t *store, const char *version)
{
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    const bool used = smrf_db_run(db, "SELECT 1 FROM jobs WHERE model_version = ?", "t", version);
    smrf_error_t ignored;
    return smrf_db_end(db, &ignored, SMRF_OK) != SMRF_OK || used;
}
