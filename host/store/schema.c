/* The tables. Statuses are the values of smrf_job_status_t: below 2 is unfinished. */
#include "host/store/private.h"

#include <stdio.h>

#define VERSION 1
#define QUOTE(value) #value
#define SET_VERSION(value) "PRAGMA user_version = " QUOTE(value) ";"

/* An index that a listing walks holds every column that it may filter on, so that even a filter
 * that matches nothing reads no row. */
#define FILTERED "status, approved, time_ns, client, vehicle, classes"

static const char tables[] =
    "CREATE TABLE store AS SELECT lower(hex(randomblob(16))) AS name;"
    "CREATE TABLE jobs ("
    "  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,"
    "  client TEXT NOT NULL, key TEXT, vehicle TEXT NOT NULL,"
    "  status INTEGER NOT NULL DEFAULT 0, attempts INTEGER NOT NULL DEFAULT 0,"
    "  corrections_version INTEGER NOT NULL DEFAULT 0, approved INTEGER NOT NULL DEFAULT 0,"
    "  created_ms INTEGER NOT NULL, finished_ms INTEGER,"
    "  time_ns INTEGER NOT NULL, captured_at TEXT,"
    "  bytes INTEGER NOT NULL, model TEXT NOT NULL, model_version TEXT NOT NULL,"
    "  uncertainty_ppm INTEGER NOT NULL DEFAULT -1, width INTEGER, height INTEGER,"
    "  classes INTEGER, problem TEXT, camera TEXT, options TEXT, metadata TEXT);"
    "CREATE UNIQUE INDEX by_key ON jobs (client, key) WHERE key IS NOT NULL;"
    "CREATE INDEX by_model ON jobs (model_version);"
    "CREATE INDEX by_seq ON jobs (seq, " FILTERED ");"
    "CREATE INDEX by_time_ns ON jobs (time_ns, seq, status, approved, client, vehicle, classes);"
    "CREATE INDEX by_uncertainty_ppm ON jobs (uncertainty_ppm, seq, " FILTERED ");"
    "CREATE INDEX by_client ON jobs (client, seq, status, approved, time_ns, vehicle, classes);"
    "CREATE INDEX by_vehicle ON jobs (vehicle, seq, status, approved, time_ns, client, classes);"
    "CREATE INDEX expirable ON jobs (finished_ms)"
    "  WHERE status IN (2, 4) AND corrections_version = 0 AND approved = 0;"
    "CREATE TABLE corrections (id TEXT PRIMARY KEY, document BLOB);"

    /* What jobs.classes stands for: a JSON list. Numbers halve the indexes that listings walk. */
    "CREATE TABLE class_sets (number INTEGER PRIMARY KEY, names TEXT NOT NULL UNIQUE);"

    /* The unfinished jobs, and the vehicle of each client that last had a turn. */
    "CREATE TABLE queue (seq INTEGER PRIMARY KEY, client TEXT, vehicle TEXT, taken INTEGER);"
    "CREATE INDEX in_turn ON queue (taken, client, vehicle, seq);"
    "CREATE TABLE turns (client TEXT PRIMARY KEY, vehicle TEXT) WITHOUT ROWID;"

    /* Ids that may have files and have no job: those for new jobs, and those being deleted. */
    "CREATE TABLE loose (id TEXT PRIMARY KEY) WITHOUT ROWID;"

    "CREATE TABLE totals (status INTEGER PRIMARY KEY, jobs INTEGER, bytes INTEGER);"
    "INSERT INTO totals VALUES (0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0), (4, 0, 0);";

#define COUNT_NEW                                                                                  \
    "UPDATE totals SET jobs = jobs + 1, bytes = bytes + new.bytes WHERE status = new.status;"      \
    "INSERT OR IGNORE INTO queue SELECT new.seq, new.client, new.vehicle, 0 WHERE new.status < 2;"
#define DISCOUNT_OLD                                                                               \
    "UPDATE totals SET jobs = jobs - 1, bytes = bytes - old.bytes WHERE status = old.status;"

static const char triggers[] =
    "CREATE TRIGGER added AFTER INSERT ON jobs BEGIN " COUNT_NEW
    "  DELETE FROM loose WHERE id = new.id;"
    "END;"
    "CREATE TRIGGER changed AFTER UPDATE OF status, bytes ON jobs BEGIN " DISCOUNT_OLD COUNT_NEW
    "  DELETE FROM queue WHERE seq = new.seq AND new.status >= 2;"
    "END;"
    "CREATE TRIGGER deleted AFTER DELETE ON jobs BEGIN " DISCOUNT_OLD
    "  DELETE FROM queue WHERE seq = old.seq;"
    "  DELETE FROM corrections WHERE id = old.id;"
    "  INSERT INTO loose VALUES (old.id);"
    "END;" SET_VERSION(VERSION);

smrf_status_t smrf_store_prepare_schema(smrf_store_t *store, smrf_error_t *error)
{
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    sqlite3_stmt *row = smrf_db_run(db, "PRAGMA user_version", "");
    const int version = row ? sqlite3_column_int(row, 0) : 0;
    sqlite3_reset(row);
    if (version > VERSION)
        return smrf_db_end(db, error,
                           smrf_fail(error, SMRF_UNSUPPORTED, "newer_format",
                                     "the jobs in %s have format %d, and this program reads up to "
                                     "%d: upgrade it",
                                     store->folder, version, VERSION));
    if (version == 0) {
        smrf_db_script(db, tables);
        smrf_db_script(db, triggers);
    }
    if ((row = smrf_db_run(db, "SELECT name FROM store", "")))
        snprintf(store->name, sizeof store->name, "%s", smrf_db_text(row, 0));
    return smrf_db_end(db, error, SMRF_OK);
}
