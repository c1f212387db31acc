#include "host/store/private.h"

smrf_status_t smrf_store_corrections(smrf_buffer_t *out, smrf_job_t *job, smrf_error_t *error,
                                     smrf_store_t *store, const char *id)
{
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    const smrf_status_t status = smrf_store_lookup(job, error, db, id);
    sqlite3_stmt *row = smrf_db_run(db, "SELECT document FROM corrections WHERE id = ?", "t", id);
    const void *document = row ? sqlite3_column_blob(row, 0) : NULL;
    if (document)
        smrf_buffer_append(out, document, (size_t)sqlite3_column_bytes(row, 0));
    return smrf_db_end(db, error, status == SMRF_OK ? smrf_buffer_check(out, error) : status);
}

/* Opens a transaction, which the caller ends whatever this returns. */
static smrf_status_t open_version(smrf_error_t *error, smrf_db_t *db, const char *id, int version)
{
    smrf_job_t job;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    const smrf_status_t status = smrf_store_lookup(&job, error, db, id);
    if (status != SMRF_OK || job.corrections_version == version)
        return status;
    return smrf_fail(error, SMRF_STALE, "corrections_changed",
                     "the corrections of job %s are at version %d, not %d: someone else has saved "
                     "since, so load them again",
                     id, job.corrections_version, version);
}

smrf_status_t smrf_store_correct(smrf_error_t *error, smrf_store_t *store, const char *id,
                                 int version, smrf_bytes_t document)
{
    smrf_db_t *db = &store->writer;
    const smrf_status_t status = open_version(error, db, id, version);
    smrf_db_run(db, "REPLACE INTO corrections VALUES (?, ?)", "tb", id, document);
    smrf_db_run(db, "UPDATE jobs SET corrections_version = ? + 1, approved = 0 WHERE id = ?", "it",
                version, id);
    return smrf_db_end(db, error, status);
}

smrf_status_t smrf_store_approve(smrf_error_t *error, smrf_store_t *store, const char *id,
                                 int version, bool approved)
{
    smrf_db_t *db = &store->writer;
    const smrf_status_t status = open_version(error, db, id, version);
    smrf_db_run(db, "UPDATE jobs SET approved = ? WHERE id = ?", "it", approved, id);
    return smrf_db_end(db, error, status);
}
