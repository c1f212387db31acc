#include "host/store/private.h"

static smrf_status_t read_document(smrf_buffer_t *out, smrf_error_t *error, smrf_db_t *db,
                                   const char *id)
{
    sqlite3_stmt *row =
        smrf_db_run(db, "SELECT document, checksum FROM corrections WHERE id = ?", "t", id);
    const uint8_t *data = row ? sqlite3_column_blob(row, 0) : NULL;
    const smrf_bytes_t document = {data, data ? (size_t)sqlite3_column_bytes(row, 0) : 0};
    if (!row || smrf_checksum(0, document) != sqlite3_column_int64(row, 1))
        return smrf_fail(error, SMRF_INTERNAL, "job_damaged",
                         "job %s is damaged in its corrections: they do not match their checksum",
                         id);
    smrf_buffer_append(out, document.data, document.size);
    return smrf_buffer_check(out, error);
}

smrf_status_t smrf_store_corrections(smrf_buffer_t *out, smrf_job_t *job, smrf_error_t *error,
                                     smrf_store_t *store, const char *id)
{
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    smrf_status_t status = smrf_store_lookup(job, error, db, id);
    if (status == SMRF_OK && job->corrections_version)
        status = read_document(out, error, db, id);
    return smrf_db_end(db, error, status);
}

/* Opens a transaction, which the caller ends whatever this returns. */
static smrf_status_t open_version(smrf_error_t *error, smrf_store_t *store, const char *id,
                                  int version)
{
    smrf_job_t job;
    smrf_db_begin(&store->writer, SMRF_DB_DURABLE);
    smrf_status_t status = smrf_store_require_undamaged(error, store);
    if (status == SMRF_OK)
        status = smrf_store_lookup(&job, error, &store->writer, id);
    if (status == SMRF_OK && job.relabelled && job.status != SMRF_JOB_DONE)
        return smrf_fail(error, SMRF_STALE, "corrections_changed",
                         "job %s is being labelled again by another model, so load it again", id);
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
    const smrf_status_t status = open_version(error, store, id, version);
    smrf_db_run(db, "REPLACE INTO corrections VALUES (?, ?, ?)", "tbl", id, document,
                smrf_checksum(0, document));
    smrf_db_run(db,
                "UPDATE jobs SET corrections_version = ? + 1, approved = 0, approver = NULL,"
                " approved_ms = NULL WHERE id = ?",
                "it", version, id);
    return smrf_db_end(db, error, status);
}

smrf_status_t smrf_store_approve(smrf_error_t *error, smrf_store_t *store, const char *id,
                                 int version, bool approved, const char *approver)
{
    smrf_db_t *db = &store->writer;
    const smrf_status_t status = open_version(error, store, id, version);
    smrf_db_run(db, "UPDATE jobs SET approved = ?, approver = ?, approved_ms = ? WHERE id = ?",
                "itlt", approved, approved ? approver : NULL,
                approved ? smrf_timestamp_now_ms() : 0, id);
    return smrf_db_end(db, error, status);
}
