#include "host/store/descriptors.h"

#include "host/store/private.h"

#include <string.h>

static smrf_candidate_t read_candidate(sqlite3_stmt *row, smrf_arena_t *arena)
{
    const smrf_bytes_t vehicle = smrf_bytes_of(smrf_db_text(row, 2));
    const void *descriptor = sqlite3_column_blob(row, 4);
    const int size = sqlite3_column_bytes(row, 4);
    const uint8_t *copy = smrf_arena_copy(arena, descriptor, size, 1);
    return (smrf_candidate_t){
        .number = sqlite3_column_int64(row, 0),
        .uncertainty = (float)sqlite3_column_int(row, 1) / 1e6f,
        .vehicle = vehicle.size ? (uint64_t)smrf_checksum(0, vehicle) | 1ull << 63 : 0,
        .time_ns = sqlite3_column_int64(row, 3),
        .descriptor = copy,
        .descriptor_size = copy ? (size_t)size : 0,
    };
}

smrf_status_t smrf_store_candidates(smrf_buffer_t *candidates, smrf_error_t *error,
                                    smrf_arena_t *arena, smrf_store_t *store,
                                    const smrf_job_filter_t *filter)
{
    smrf_db_query_t query = {0};
    smrf_db_query_add(&query,
                      "SELECT seq, iif(approved, -1, uncertainty_ppm),"
                      " iif(captured_at IS NULL, '', vehicle), time_ns,"
                      " (SELECT descriptor FROM descriptors WHERE descriptors.seq = jobs.seq)"
                      " FROM jobs INDEXED BY by_seq WHERE seq > 0",
                      "");
    smrf_store_add_conditions(&query, filter);
    smrf_db_query_add(&query, " ORDER BY seq", "");
    smrf_db_t *db = &store->scanner;
    smrf_db_begin(db, SMRF_DB_READ);
    for (sqlite3_stmt *row = smrf_db_query_run(db, &query); row; row = smrf_db_next(db, row)) {
        const smrf_candidate_t candidate = read_candidate(row, arena);
        smrf_buffer_append(candidates, &candidate, sizeof candidate);
    }
    smrf_buffer_release(&query.sql);
    candidates->failed |= arena->failed;
    return smrf_db_end(db, error, smrf_buffer_check(candidates, error));
}

smrf_status_t smrf_store_appearance(smrf_appearance_t *appearance, bool *found, smrf_error_t *error,
                                    smrf_store_t *store, const char *id)
{
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row = smrf_db_run(
        db, "SELECT descriptor FROM descriptors JOIN jobs USING (seq) WHERE id = ?", "t", id);
    const void *descriptor = row ? sqlite3_column_blob(row, 0) : NULL;
    *found = descriptor && sqlite3_column_bytes(row, 0) >= SMRF_APPEARANCE_BYTES;
    if (*found)
        memcpy(appearance, descriptor, sizeof *appearance);
    return smrf_db_end(db, error, SMRF_OK);
}

smrf_status_t smrf_store_find_undescribed(smrf_job_t *job, int64_t *number, smrf_error_t *error,
                                          smrf_store_t *store)
{
    smrf_db_t *db = &store->scanner;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row =
        smrf_db_run(db,
                    "SELECT " SMRF_JOB_COLUMNS ", seq FROM jobs INDEXED BY by_seq"
                    " WHERE seq < ? AND status = 2"
                    " AND NOT EXISTS (SELECT 1 FROM descriptors WHERE descriptors.seq = jobs.seq)"
                    " ORDER BY seq DESC",
                    "l", *number);
    if (row) {
        smrf_store_read_row(job, row);
        *number = sqlite3_column_int64(row, SMRF_JOB_COLUMN_COUNT);
    }
    return smrf_db_end(db, error, row ? SMRF_OK : smrf_fail_unknown_job(error, "left to describe"));
}

void smrf_store_add_descriptor(smrf_db_t *db, const char *id, smrf_bytes_t descriptor)
{
    if (descriptor.size)
        smrf_db_run(db,
                    "INSERT OR IGNORE INTO descriptors"
                    " SELECT seq, ? FROM jobs WHERE id = ? AND status = 2",
                    "bt", descriptor, id);
}

smrf_status_t smrf_store_describe(smrf_error_t *error, smrf_store_t *store, const char *id,
                                  smrf_bytes_t descriptor)
{
    smrf_db_begin(&store->writer, SMRF_DB_WRITE);
    smrf_store_add_descriptor(&store->writer, id, descriptor);
    return smrf_db_end(&store->writer, error, smrf_store_require_undamaged(error, store));
}
