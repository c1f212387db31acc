#include "host/store/db.h"

#include "core/base/clock.h"

#include <stdarg.h>
#include <string.h>

#define MAX_CACHED_STATEMENTS 64
#define BUSY_TIMEOUT_MS 5000 /* for an operator's sqlite3 shell or backup */
#define CHECKPOINT_PAUSE_MS 20

static smrf_status_t fail_code(smrf_error_t *error, const smrf_db_t *db)
{
    const int code = db->code, family = code & 0xff;
    if (family == SQLITE_CORRUPT || family == SQLITE_NOTADB) {
        atomic_store(db->damaged, true);
        return smrf_fail(error, SMRF_INTERNAL, "store_damaged",
                         "the job database, jobs.db, is damaged (%s); restore it from a backup",
                         sqlite3_errstr(code));
    }
    if (code == SQLITE_NOMEM)
        return smrf_fail_memory(error);
    if (code == SQLITE_FULL || code == SQLITE_IOERR_SHMSIZE)
        return smrf_fail(error, SMRF_NO_SPACE, "disk_full", "the disk that holds the jobs is full");
    return smrf_fail(error, SMRF_INTERNAL, "store_error", "the job database failed: %s (%d)",
                     sqlite3_errstr(code), code);
}

static void note(smrf_db_t *db, int code)
{
    if (db->code == SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
        db->code = code;
}

void smrf_db_script(smrf_db_t *db, const char *sql)
{
    if (db->code == SQLITE_OK)
        note(db, sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL));
}

smrf_status_t smrf_db_open(smrf_db_t *db, smrf_error_t *error, const char *path, bool create,
                           atomic_bool *damaged)
{
    *db = (smrf_db_t){.damaged = damaged, .lock = PTHREAD_MUTEX_INITIALIZER};
    const int flags = SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0) |
                      SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
    note(db, sqlite3_open_v2(path, &db->sqlite, flags, NULL));
    if (db->code != SQLITE_OK)
        return fail_code(error, db);

    /* Otherwise a query on a partial index is compiled again for each value that is bound. */
    sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
    smrf_db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                       "PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 256");

    /* A process that was killed may have left a commit unsynced, which we would then vouch for. */
    sqlite3_wal_checkpoint(db->sqlite, NULL);
    return db->code == SQLITE_OK ? SMRF_OK : fail_code(error, db);
}

static void forget_statements(smrf_db_t *db)
{
    for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(db->sqlite, NULL));)
        sqlite3_finalize(statement);
}

void smrf_db_close(smrf_db_t *db)
{
    if (!db->sqlite)
        return;
    forget_statements(db);
    sqlite3_close(db->sqlite);
    pthread_mutex_destroy(&db->lock);
}

/* The connection's own list of statements is the cache. */
static sqlite3_stmt *prepare(smrf_db_t *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    while ((statement = sqlite3_next_stmt(db->sqlite, statement))) {
        if (strcmp(sqlite3_sql(statement), sql) == 0) {
            sqlite3_reset(statement);
            return statement;
        }
    }
    note(db, sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL));
    return statement;
}

static void take_values(smrf_db_query_t *query, const char *types, va_list arguments)
{
    for (; *types && query->count < SMRF_DB_MAX_VALUES; types++) {
        smrf_db_value_t *value = &query->values[query->count++];
        value->type = *types;
        if (*types == 'i' || *types == 'l')
            value->integer = *types == 'i' ? va_arg(arguments, int) : va_arg(arguments, int64_t);
        else if (*types == 'd')
            value->real = va_arg(arguments, double);
        else if (*types == 't')
            value->text = va_arg(arguments, const char *);
        else
            value->bytes = va_arg(arguments, smrf_bytes_t);
    }
    query->sql.failed |= *types != 0;
}

static int bind(sqlite3_stmt *statement, int index, const smrf_db_value_t *value)
{
    switch (value->type) {
    case 'd':
        return sqlite3_bind_double(statement, index, value->real);
    case 't':
        return sqlite3_bind_text(statement, index, value->text, -1, NULL);
    case 'b':
        return sqlite3_bind_blob64(statement, index, value->bytes.data, value->bytes.size, NULL);
    default:
        return sqlite3_bind_int64(statement, index, value->integer);
    }
}

static sqlite3_stmt *run(smrf_db_t *db, const char *sql, const smrf_db_query_t *query)
{
    note(db, query->sql.failed ? SQLITE_NOMEM : SQLITE_OK);
    sqlite3_stmt *statement = db->code == SQLITE_OK ? prepare(db, sql) : NULL;
    if (!statement)
        return NULL;
    for (int i = 0; i < query->count; i++)
        note(db, bind(statement, i + 1, &query->values[i]));
    return smrf_db_next(db, statement);
}

sqlite3_stmt *smrf_db_run(smrf_db_t *db, const char *sql, const char *types, ...)
{
    smrf_db_query_t query = {0};
    va_list arguments;
    va_start(arguments, types);
    take_values(&query, types, arguments);
    va_end(arguments);
    return run(db, sql, &query);
}

void smrf_db_query_add(smrf_db_query_t *query, const char *sql, const char *types, ...)
{
    smrf_buffer_puts(&query->sql, sql);
    va_list arguments;
    va_start(arguments, types);
    take_values(query, types, arguments);
    va_end(arguments);
}

sqlite3_stmt *smrf_db_query_run(smrf_db_t *db, const smrf_db_query_t *query)
{
    return run(db, (const char *)query->sql.data, query);
}

sqlite3_stmt *smrf_db_next(smrf_db_t *db, sqlite3_stmt *row)
{
    if (db->code != SQLITE_OK)
        return NULL;
    const int code = sqlite3_step(row);
    note(db, code);
    return code == SQLITE_ROW ? row : NULL;
}

int64_t smrf_db_number(smrf_db_t *db, const char *sql)
{
    sqlite3_stmt *row = smrf_db_run(db, sql, "");
    const int64_t number = row ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return number;
}

const char *smrf_db_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

void smrf_db_begin(smrf_db_t *db, smrf_db_mode_t mode)
{
    pthread_mutex_lock(&db->lock);
    db->code = SQLITE_OK;
    const bool durable = mode == SMRF_DB_DURABLE;
    if (durable != db->durable)
        smrf_db_script(db, durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    if (db->code == SQLITE_OK)
        db->durable = durable;
    smrf_db_run(db, mode == SMRF_DB_READ ? "BEGIN" : "BEGIN IMMEDIATE", "");
}

smrf_status_t smrf_db_end(smrf_db_t *db, smrf_error_t *error, smrf_status_t status)
{
    int cached = 0;
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(db->sqlite, each)); cached++)
        sqlite3_reset(each);
    if (status == SMRF_OK)
        smrf_db_run(db, "COMMIT", "");
    if (!sqlite3_get_autocommit(db->sqlite))
        sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
    if (cached > MAX_CACHED_STATEMENTS)
        forget_statements(db);

    /* The next write can then reuse the log's space, so that a full disk can still be cleared. */
    if (db->code == SQLITE_FULL)
        sqlite3_wal_checkpoint_v2(db->sqlite, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    if (db->code != SQLITE_OK)
        status = fail_code(error, db);
    pthread_mutex_unlock(&db->lock);
    return status;
}

smrf_status_t smrf_db_copy(smrf_error_t *error, smrf_db_t *db, const char *path)
{
    pthread_mutex_lock(&db->lock);
    db->code = SQLITE_OK;
    smrf_db_run(db, "VACUUM INTO ?", "t", path);
    const smrf_status_t status = db->code == SQLITE_OK ? SMRF_OK : fail_code(error, db);
    pthread_mutex_unlock(&db->lock);
    return status;
}

smrf_status_t smrf_db_checkpoint(smrf_error_t *error, smrf_db_t *db)
{
    pthread_mutex_lock(&db->lock);
    db->code = sqlite3_wal_checkpoint_v2(db->sqlite, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    const smrf_status_t status = db->code == SQLITE_OK ? SMRF_OK : fail_code(error, db);
    pthread_mutex_unlock(&db->lock);
    return status;
}

smrf_status_t smrf_db_vacuum(smrf_error_t *error, smrf_db_t *db)
{
    pthread_mutex_lock(&db->lock);
    db->code = SQLITE_OK;
    smrf_db_script(db, "PRAGMA temp_store = FILE; VACUUM"); /* its copy is as large as the file */
    sqlite3_exec(db->sqlite, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
    smrf_status_t status = db->code == SQLITE_OK ? SMRF_OK : fail_code(error, db);

    /* SQLite waits for readers, but not for another connection's checkpoint. */
    for (const double end_ms = smrf_now_ms() + BUSY_TIMEOUT_MS; status == SMRF_OK;) {
        db->code =
            sqlite3_wal_checkpoint_v2(db->sqlite, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
        if (db->code == SQLITE_OK)
            break;
        if ((db->code & 0xff) != SQLITE_BUSY)
            status = fail_code(error, db);
        else if (smrf_now_ms() > end_ms)
            status = smrf_fail(error, SMRF_BUSY, "store_busy",
                               "the job database is being read, perhaps for a backup");
        else
            sqlite3_sleep(CHECKPOINT_PAUSE_MS);
    }
    pthread_mutex_unlock(&db->lock);
    return status;
}
