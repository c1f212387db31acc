#include "host/store/upkeep.h"

#include "core/base/numbers.h"
#include "host/store/private.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define EXPIRY_BATCH 256
#define SWEEP_BATCH 16
#define SWEEP_RETRY_MS 2000 /* after a removal has failed */

/* The wait before a removal is repeated, by the repeats that are left. After an hour, a write that
 * timed out has arrived or never will. */
static const int repeat_after_ms[] = {0, 3600000, 30000};

/* An object that tells this store's place in a bucket from a wrong or an emptied one. */
#define MARKER "store"

smrf_status_t smrf_store_require_undamaged(smrf_error_t *error, const smrf_store_t *store)
{
    if (!atomic_load(&store->damaged))
        return SMRF_OK;
    return smrf_fail(error, SMRF_BUSY, "store_damaged",
                     "the job database is damaged; its operator must restore it from a backup");
}

smrf_status_t smrf_store_health(smrf_error_t *error, const smrf_store_t *store)
{
    const smrf_status_t status = smrf_store_require_undamaged(error, store);
    if (status == SMRF_OK && store->options.bucket && !atomic_load(&store->bucket_is_usable))
        return smrf_fail(error, SMRF_BUSY, "storage_unavailable",
                         "the bucket that holds the frames cannot be used; the log says why");
    return status;
}

static smrf_status_t fail_database(smrf_error_t *error, smrf_store_t *store, const char *how)
{
    atomic_store(&store->damaged, true);
    return smrf_fail(error, SMRF_INTERNAL, "store_damaged",
                     "the job database, jobs.db, is damaged (%.100s); restore it from a backup",
                     how);
}

static smrf_status_t check_pages(smrf_error_t *error, smrf_store_t *store, smrf_db_t *db,
                                 bool thorough)
{
    sqlite3_stmt *row =
        smrf_db_run(db, thorough ? "PRAGMA integrity_check(1)" : "PRAGMA quick_check(1)", "");
    const char *verdict = row ? smrf_db_text(row, 0) : "ok", *last_line = strrchr(verdict, '\n');
    if (strcmp(verdict, "ok") != 0)
        return fail_database(error, store, last_line ? last_line + 1 : verdict);
    row = smrf_db_run(db, "SELECT name FROM store", "");
    return row && strcmp(smrf_db_text(row, 0), store->name) != 0
               ? fail_database(error, store, "it is another store's")
               : SMRF_OK;
}

/* On a connection of its own, whose cache hides nothing and which holds up no lookup. */
smrf_status_t smrf_store_check_database(smrf_error_t *error, smrf_store_t *store, bool thorough)
{
    struct stat facts;
    if (stat(store->database, &facts) == 0 ? !facts.st_size : errno == ENOENT)
        return fail_database(error, store, "it is missing or empty");
    smrf_db_t db;
    smrf_status_t status = smrf_db_open(&db, error, store->database, false, &store->damaged);
    if (status == SMRF_OK) {
        smrf_db_begin(&db, SMRF_DB_READ);
        status = smrf_db_end(&db, error, check_pages(error, store, &db, thorough));
    }
    smrf_db_close(&db);
    return status;
}

static smrf_status_t bind_to_bucket(smrf_error_t *error, smrf_store_t *store)
{
    const smrf_bytes_t text = smrf_bytes_of("The frames of a stereomrf job store are here.\n");
    smrf_status_t status =
        smrf_bucket_write(error, store->options.bucket, store->name, MARKER, &text, 1);
    if (status != SMRF_OK)
        return status;
    smrf_db_begin(&store->writer, SMRF_DB_DURABLE);
    smrf_db_run(&store->writer, "UPDATE store SET bound = 1", "");
    status = smrf_db_end(&store->writer, error, SMRF_OK);
    if (status == SMRF_OK)
        atomic_store(&store->bound, true);
    return status;
}

static smrf_status_t find_marker(smrf_error_t *error, smrf_store_t *store)
{
    smrf_buffer_t marker = {0};
    const smrf_status_t status = smrf_bucket_read(&marker, error, store->options.bucket,
                                                  store->name, &(smrf_blob_t){MARKER, .size = -1});
    smrf_buffer_release(&marker);
    if (status != SMRF_NOT_FOUND)
        return status;
    return smrf_fail(error, SMRF_BUSY, "storage_unavailable",
                     "the bucket has no object %s/" MARKER
                     ", so it is not the one that holds these jobs' frames; check s3-url",
                     store->name);
}

smrf_status_t smrf_store_check_bucket(smrf_error_t *error, smrf_store_t *store)
{
    if (!store->options.bucket)
        return SMRF_OK;

    /* Only the owner can promise to look in the bucket from now on. */
    const smrf_status_t status = atomic_load(&store->bound) ? find_marker(error, store)
                                 : store->options.is_owner  ? bind_to_bucket(error, store)
                                                            : SMRF_OK;
    atomic_store(&store->bucket_is_usable, status == SMRF_OK);
    return status;
}

typedef struct {
    smrf_blob_t blob;
    int repeats;
    bool removed;
} loose_t;

static bool any_is_due(smrf_db_t *db, int64_t now_ms)
{
    smrf_error_t ignored;
    smrf_db_begin(db, SMRF_DB_READ);
    const bool found = smrf_db_run(db, "SELECT 1 FROM loose WHERE due_ms <= ?", "l", now_ms);
    return smrf_db_end(db, &ignored, SMRF_OK) == SMRF_OK && found;
}

static int claim_batch(loose_t batch[SWEEP_BATCH], smrf_db_t *db, int64_t now_ms)
{
    int count = 0;
    smrf_db_begin(db, SMRF_DB_WRITE);
    sqlite3_stmt *row = smrf_db_run(db,
                                    "UPDATE loose SET due_ms = ?1 + ?2 WHERE name IN"
                                    " (SELECT name FROM loose WHERE due_ms <= ?1 LIMIT ?3)"
                                    " RETURNING name, repeats",
                                    "lii", now_ms, SMRF_SWEEP_CLAIM_MS, SWEEP_BATCH);
    for (; row; row = smrf_db_next(db, row), count++) {
        batch[count] = (loose_t){
            .repeats = smrf_clamp(sqlite3_column_int(row, 1), 0, SMRF_COUNT(repeat_after_ms) - 1)};
        snprintf(batch[count].blob.name, sizeof batch[count].blob.name, "%s", smrf_db_text(row, 0));
    }

    /* The names are loose even if the claim cannot be written, as on a full disk. */
    smrf_error_t ignored;
    smrf_db_end(db, &ignored, SMRF_OK);
    return count;
}

/* A name that was discarded again meanwhile has another due_ms, and stays. */
static bool settle_batch(smrf_store_t *store, const loose_t *batch, int count, int64_t claim_ms)
{
    smrf_db_t *db = &store->writer;
    const int64_t now_ms = smrf_timestamp_now_ms();
    smrf_db_begin(db, SMRF_DB_WRITE);
    for (const loose_t *loose = batch; loose < batch + count; loose++) {
        const char *name = loose->blob.name;
        const int repeats = store->options.bucket ? loose->repeats : 0;
        if (loose->removed && !repeats)
            smrf_db_run(db, "DELETE FROM loose WHERE name = ? AND due_ms = ?", "tl", name,
                        claim_ms);
        else
            smrf_db_run(
                db, "UPDATE loose SET due_ms = ?, repeats = ? WHERE name = ? AND due_ms = ?",
                "litl", now_ms + (loose->removed ? repeat_after_ms[repeats] : SWEEP_RETRY_MS),
                repeats - loose->removed, name, claim_ms);
    }
    smrf_error_t ignored;
    return smrf_db_end(db, &ignored, SMRF_OK) == SMRF_OK;
}

bool smrf_store_sweep(smrf_store_t *store)
{
    smrf_error_t ignored;
    if (smrf_store_health(&ignored, store) != SMRF_OK)
        return false;
    loose_t batch[SWEEP_BATCH];
    const int64_t now_ms = smrf_timestamp_now_ms();
    const int count =
        any_is_due(&store->reader, now_ms) ? claim_batch(batch, &store->writer, now_ms) : 0;
    smrf_bucket_t *bucket = store->options.bucket;
    bool reachable = true;
    for (loose_t *loose = batch; reachable && loose < batch + count; loose++) {
        const char *name = loose->blob.name;
        reachable = !bucket || smrf_bucket_remove(&ignored, bucket, store->name, name) == SMRF_OK;
        loose->removed = smrf_blob_folder_remove(&store->frames, name) && reachable;
    }
    return count && settle_batch(store, batch, count, now_ms + SMRF_SWEEP_CLAIM_MS) && reachable &&
           count == SWEEP_BATCH;
}

void smrf_store_sweep_folder(smrf_store_t *store)
{
    while (!store->options.bucket && smrf_store_sweep(store))
        continue;
}

bool smrf_store_discard(smrf_store_t *store, const char *name)
{
    smrf_error_t ignored;
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_WRITE);
    const bool unwanted = !smrf_store_names_blob(db, name) && db->code == SQLITE_OK;
    if (unwanted)
        smrf_db_run(db, "REPLACE INTO loose (name, due_ms) VALUES (?, 0)", "t", name);
    smrf_db_end(db, &ignored, SMRF_OK);

    /* At once, since half a file may be what has filled the disk. */
    if (unwanted && !atomic_load(&store->damaged))
        smrf_blob_folder_remove(&store->frames, name);
    return unwanted;
}

bool smrf_store_add_checksums(int64_t *next, smrf_store_t *store)
{
    smrf_job_t job;
    smrf_error_t error;
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row =
        smrf_db_run(db,
                    "SELECT " SMRF_JOB_COLUMNS ", seq FROM jobs INDEXED BY unchecked"
                    " WHERE (inputs_size < 0 OR (status = 2 AND result_size < 0))"
                    " AND seq >= ? ORDER BY seq",
                    "l", *next);
    if (row) {
        smrf_store_read_row(&job, row);
        *next = sqlite3_column_int64(row, SMRF_JOB_COLUMN_COUNT) + 1;
    }
    if (smrf_db_end(db, &error, SMRF_OK) != SMRF_OK || !row)
        return false;
    for (smrf_job_file_t file = 0; file < SMRF_JOB_FILE_COUNT; file++) {
        smrf_buffer_t bytes = {0};
        if (job.files[file].size < 0)
            smrf_store_read_file(&bytes, &error, store, &job, file);
        smrf_buffer_release(&bytes);
        smrf_blob_folder_uncache(&store->frames, job.files[file].name);
    }
    return true;
}

int smrf_store_expire(smrf_store_t *store, int64_t before_ms)
{
    if (atomic_load(&store->damaged))
        return 0;
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    smrf_db_run(
        db,
        "DELETE FROM jobs WHERE seq IN (SELECT seq FROM jobs INDEXED BY expirable"
        " WHERE status IN (2, 4) AND corrections_version = 0 AND approved = 0 AND finished_ms < ?"
        " LIMIT ?)",
        "li", before_ms, EXPIRY_BATCH);
    const int count = sqlite3_changes(db->sqlite);
    smrf_error_t ignored;
    const smrf_status_t status = smrf_db_end(db, &ignored, SMRF_OK);
    if (status == SMRF_NO_SPACE)
        smrf_store_spend_spare(store);
    if (status != SMRF_OK || !count)
        return 0;
    smrf_store_sweep_folder(store);
    return count;
}

bool smrf_store_uses_model(smrf_store_t *store, const char *version)
{
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    const bool used = smrf_db_run(db, "SELECT 1 FROM jobs WHERE model_version = ?", "t", version);
    smrf_error_t ignored;
    return smrf_db_end(db, &ignored, SMRF_OK) != SMRF_OK || used || atomic_load(&store->damaged);
}
