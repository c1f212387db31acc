#include "host/store/private.h"

smrf_status_t smrf_store_relabel(int *count, smrf_error_t *error, smrf_store_t *store,
                                 smrf_bytes_t ids, const char *model, const char *version)
{
    smrf_db_t *db = &store->writer;
    int queued = 0;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    const smrf_status_t status = smrf_store_require_undamaged(error, store);
    for (size_t at = 0; at < ids.size; at += SMRF_JOB_ID_LENGTH + 1) {
        const char *id = (const char *)ids.data + at;
        if (!smrf_db_run(db,
                         "SELECT 1 FROM jobs WHERE id = ? AND status = 2 AND approved = 0"
                         " AND corrections_version = 0",
                         "t", id))
            continue;
        smrf_store_forget_result(db, id);
        smrf_db_run(db,
                    "UPDATE jobs SET status = 0, attempts = 0, finished_ms = NULL, problem = NULL,"
                    " relabelled = relabelled + 1, model = ?, model_version = ? WHERE id = ?",
                    "ttt", model, version, id);
        queued++;
    }
    const smrf_status_t ended = smrf_db_end(db, error, status);
    *count = ended == SMRF_OK ? queued : 0;
    return ended;
}
