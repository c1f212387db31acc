/* One SQLite connection, used a transaction at a time. After a failure the rest of the transaction
 * does nothing: run statements freely, then check once, in smrf_db_end. */
#ifndef SMRF_HOST_STORE_DB_H
#define SMRF_HOST_STORE_DB_H

#include "proto/bytes/buffer.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>

typedef struct {
    sqlite3 *sqlite;
    atomic_bool *damaged; /* borrowed; set when SQLite meets damage */
    pthread_mutex_t lock; /* held from begin to end; guards the rest */
    int code;             /* the transaction's first failure */
    bool durable;
} smrf_db_t;

typedef enum {
    SMRF_DB_READ,
    SMRF_DB_WRITE,   /* survives the death of the process */
    SMRF_DB_DURABLE, /* survives a power cut, as does all that was written before */
} smrf_db_mode_t;

/* Close it on failure too. Closing accepts one that is all zero. */
smrf_status_t smrf_db_open(smrf_db_t *db, smrf_error_t *error, const char *path, bool create,
                           atomic_bool *damaged);
void smrf_db_close(smrf_db_t *db);

void smrf_db_begin(smrf_db_t *db, smrf_db_mode_t mode);

/* Commits if status is SMRF_OK and nothing has failed, and otherwise rolls back. A failure of the
 * database wins over status, of which it may be the cause. */
smrf_status_t smrf_db_end(smrf_db_t *db, smrf_error_t *error, smrf_status_t status);

/* Runs a statement, and returns it at its first row, or NULL where there is none. Each letter of
 * types binds an argument, borrowed until the end: i int, l int64_t, d double, t text or NULL, b
 * smrf_bytes_t. */
sqlite3_stmt *smrf_db_run(smrf_db_t *db, const char *sql, const char *types, ...);
sqlite3_stmt *smrf_db_next(smrf_db_t *db, sqlite3_stmt *row);

#define SMRF_DB_MAX_VALUES 48

typedef struct {
    char type; /* a letter, as for smrf_db_run */
    union {
        int64_t integer;
        double real;
        const char *text;
        smrf_bytes_t bytes;
    };
} smrf_db_value_t;

/* A statement that is put together from pieces. Zero-initialise, and release sql. */
typedef struct {
    smrf_buffer_t sql;
    smrf_db_value_t values[SMRF_DB_MAX_VALUES];
    int count;
} smrf_db_query_t;

/* Appends a piece, with an argument for each plain ? in it. */
void smrf_db_query_add(smrf_db_query_t *query, const char *sql, const char *types, ...);
sqlite3_stmt *smrf_db_query_run(smrf_db_t *db, const smrf_db_query_t *query);

/* Both outside any transaction. Copying writes the rows of one moment to an empty file. After a
 * checkpoint the database's own file holds everything, durably. */
smrf_status_t smrf_db_copy(smrf_error_t *error, smrf_db_t *db, const char *path);
smrf_status_t smrf_db_checkpoint(smrf_error_t *error, smrf_db_t *db);

/* Also outside any transaction. Afterwards neither the file nor its log holds any deleted row's
 * bytes. SMRF_BUSY where another program keeps reading an older state. */
smrf_status_t smrf_db_vacuum(smrf_error_t *error, smrf_db_t *db);

/* Several statements, with no arguments. */
void smrf_db_script(smrf_db_t *db, const char *sql);

/* The first value of a statement with no arguments, or 0. */
int64_t smrf_db_number(smrf_db_t *db, const char *sql);

/* "" for NULL. Valid until the next row. */
const char *smrf_db_text(sqlite3_stmt *row, int column);

#endif
