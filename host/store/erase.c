#include "host/store/erase.h"

#include "host/store/private.h"
#include "host/store/upkeep.h"

#include <stdio.h>

#define BLOB_BATCH 32

static void keep_job(void *data, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    (void)texts;
    smrf_job_batch_t *batch = data;
    batch->jobs[batch->count++] = *job;
}

smrf_status_t smrf_store_list_batch(smrf_job_batch_t *batch, smrf_job_cursor_t *cursor,
                                    smrf_error_t *error, smrf_store_t *store,
                                    const smrf_job_filter_t *filter)
{
    batch->count = 0;
    return smrf_store_list(cursor, error, store, filter, SMRF_ERASE_BATCH, keep_job, batch);
}

static smrf_status_t delete_rows(bool deleted[SMRF_ERASE_BATCH], smrf_error_t *error, smrf_db_t *db,
                                 const smrf_job_batch_t *batch, const smrf_job_filter_t *filter)
{
    smrf_db_begin(db, SMRF_DB_DURABLE);
    for (int i = 0; i < batch->count; i++) {
        smrf_db_query_t query = {0};
        smrf_db_query_add(&query, "DELETE FROM jobs WHERE id = ?", "t", batch->jobs[i].id);
        smrf_store_add_conditions(&query, filter);
        smrf_db_query_run(db, &query);
        deleted[i] = sqlite3_changes(db->sqlite) > 0;
        smrf_buffer_release(&query.sql);
    }
    return smrf_db_end(db, error, SMRF_OK);
}

smrf_status_t smrf_store_erase_jobs(smrf_job_batch_t *batch, smrf_error_t *error,
                                    smrf_store_t *store, const smrf_job_filter_t *filter)
{
    bool deleted[SMRF_ERASE_BATCH] = {0};
    smrf_status_t status = smrf_store_require_undamaged(error, store);
    if (status == SMRF_OK)
        status = delete_rows(deleted, error, &store->writer, batch, filter);
    if (status == SMRF_NO_SPACE) {
        smrf_store_spend_spare(store);
        status = delete_rows(deleted, error, &store->writer, batch, filter);
    }
    int kept = 0;
    for (int i = 0; i < batch->count && status == SMRF_OK; i++)
        if (deleted[i])
            batch->jobs[kept++] = batch->jobs[i];
    batch->count = kept;
    return status;
}

/* The names stay listed for the sweepers, which may have claimed some and not yet removed them. */
smrf_status_t smrf_store_erase_blobs(smrf_blob_t *last, smrf_error_t *error, smrf_store_t *store)
{
    smrf_status_t status = smrf_store_require_undamaged(error, store);
    if (status == SMRF_OK && !*last->name) /* the wrong bucket would seem to hold none of them */
        status = smrf_store_check_bucket(error, store);
    smrf_blob_t blobs[BLOB_BATCH] = {0};
    int count = 0;
    smrf_db_t *db = &store->scanner;
    smrf_db_begin(db, SMRF_DB_READ);
    for (sqlite3_stmt *row = smrf_db_run(db,
                                         "SELECT name FROM loose WHERE name > ?"
                                         " AND +due_ms IS NOT NULL ORDER BY name LIMIT ?",
                                         "ti", last->name, BLOB_BATCH);
         row; row = smrf_db_next(db, row))
        snprintf(blobs[count++].name, sizeof last->name, "%s", smrf_db_text(row, 0));
    status = smrf_db_end(db, error, status);
    for (int i = 0; i < count && status == SMRF_OK; i++) {
        if (!smrf_blob_folder_remove(&store->frames, blobs[i].name))
            status = smrf_fail(error, SMRF_INTERNAL, "file_error", "%s cannot be removed",
                               blobs[i].name);
        else if (store->options.bucket)
            status = smrf_bucket_remove(error, store->options.bucket, store->name, blobs[i].name);
    }
    *last = count == BLOB_BATCH ? blobs[count - 1] : (smrf_blob_t){0};
    return status;
}

smrf_status_t smrf_store_scrub(smrf_error_t *error, smrf_store_t *store)
{
    if (!smrf_blob_folder_sync(&store->frames))
        return smrf_fail(error, SMRF_INTERNAL, "file_error", "the frames' folder cannot be synced");
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_WRITE);
    smrf_db_run(db,
                "DELETE FROM turns WHERE NOT EXISTS"
                " (SELECT 1 FROM jobs WHERE client = turns.client AND vehicle = turns.vehicle)",
                "");
    const smrf_status_t status = smrf_db_end(db, error, SMRF_OK);
    return status == SMRF_OK ? smrf_db_vacuum(error, db) : status;
}
