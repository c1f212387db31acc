/* The tables, and the steps from each format to the next. A new store takes every step too, so a
 * step that has been released never changes. Statuses are the values of smrf_job_status_t: below 2
 * is unfinished. */
#include "host/file.h"
#include "host/store/private.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* An index that a listing walks holds every column that it may filter on, so that even a filter
 * that matches nothing reads no row. */
#define FILTERED "status, approved, time_ns, client, vehicle, classes"

static const char format_1[] =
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

    "CREATE TABLE loose (id TEXT PRIMARY KEY) WITHOUT ROWID;"

    "CREATE TABLE totals (status INTEGER PRIMARY KEY, jobs INTEGER, bytes INTEGER);"
    "INSERT INTO totals VALUES (0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0), (4, 0, 0);";

static const char format_2[] =
    /* Whether blobs may be in a bucket. */
    "ALTER TABLE store ADD bound INTEGER NOT NULL DEFAULT 0;"

    "ALTER TABLE jobs ADD name TEXT;"
    "ALTER TABLE jobs ADD relabelled INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD approver TEXT;"
    "ALTER TABLE jobs ADD approved_ms INTEGER;"
    "ALTER TABLE jobs ADD run TEXT;" /* the one whose result stands */
    "ALTER TABLE jobs ADD inputs_size INTEGER NOT NULL DEFAULT -1;"
    "ALTER TABLE jobs ADD inputs_checksum INTEGER;"
    "ALTER TABLE jobs ADD result_size INTEGER NOT NULL DEFAULT -1;"
    "ALTER TABLE jobs ADD result_checksum INTEGER;"
    "CREATE INDEX unchecked ON jobs (seq)"
    "  WHERE inputs_size < 0 OR (status = 2 AND result_size < 0);"
    "ALTER TABLE corrections ADD checksum INTEGER;"
    "UPDATE corrections SET checksum = checksum_of(document);"

    /* What the review list compares, for each done job; see core/select/descriptor.h. */
    "CREATE TABLE descriptors (seq INTEGER PRIMARY KEY, descriptor BLOB);"

    /* The nearest object of each class in a done job. distance_m is NULL with no calibration. */
    "CREATE TABLE objects (seq INTEGER, class TEXT, distance_m REAL, PRIMARY KEY (seq, class))"
    "  WITHOUT ROWID;"

    /* taken is 0 for a job that waits its turn, 1 for one that a backend has, and 2 for one that
     * waits until due_ms after a passing fault. */
    "ALTER TABLE queue ADD due_ms INTEGER;"
    "ALTER TABLE queue ADD faults INTEGER NOT NULL DEFAULT 0;"
    "CREATE INDEX delayed ON queue (due_ms) WHERE taken = 2;"

    "DROP TRIGGER IF EXISTS added; DROP TRIGGER IF EXISTS changed; DROP TRIGGER IF EXISTS deleted;"

    /* Blobs that may exist and that no job names. due_ms is when to remove one, and NULL while it
     * is reserved for an upload or a run. One that may still be on its way to the bucket is removed
     * again later, repeats times. */
    "ALTER TABLE loose RENAME TO loose_ids;"
    "CREATE TABLE loose (name TEXT PRIMARY KEY, due_ms INTEGER, repeats INTEGER NOT NULL DEFAULT 2)"
    "  WITHOUT ROWID;"
    "CREATE INDEX due ON loose (due_ms) WHERE due_ms IS NOT NULL;"
    "INSERT INTO loose SELECT id || '.inputs', 0, 0 FROM loose_ids"
    "  UNION ALL SELECT id || '.result', 0, 0 FROM loose_ids"
    "  UNION ALL SELECT id || '.result', 0, 0 FROM jobs WHERE status != 2;"
    "DROP TABLE loose_ids;";

#define COUNT_NEW                                                                                  \
    "UPDATE totals SET jobs = jobs + 1, bytes = bytes + new.bytes WHERE status = new.status;"      \
    "INSERT OR IGNORE INTO queue (seq, client, vehicle, taken)"                                    \
    "  SELECT new.seq, new.client, new.vehicle, 0 WHERE new.status < 2;"
#define DISCOUNT_OLD                                                                               \
    "UPDATE totals SET jobs = jobs - 1, bytes = bytes - old.bytes WHERE status = old.status;"
#define OLD_RESULT "old.id || coalesce('.' || old.run, '') || '.result'"

/* A slash is the character after the dot. */
#define END_RUNS                                                                                   \
    "UPDATE loose SET due_ms = 0"                                                                  \
    "  WHERE name > old.id || '.' AND name < old.id || '/' AND due_ms IS NULL"

/* Those of the current format. */
static const char triggers[] =
    "CREATE TRIGGER added AFTER INSERT ON jobs BEGIN " COUNT_NEW
    "  DELETE FROM loose WHERE name = new.id || '.inputs';"
    "END;"
    "CREATE TRIGGER changed AFTER UPDATE OF status, bytes ON jobs BEGIN " DISCOUNT_OLD COUNT_NEW
    "  DELETE FROM queue WHERE seq = new.seq AND new.status >= 2;" END_RUNS " AND new.status >= 2;"
    "  REPLACE INTO loose SELECT " OLD_RESULT ", 0, 0 WHERE old.status = 2 AND new.status != 2;"
    "  DELETE FROM objects WHERE seq = old.seq AND old.status = 2 AND new.status != 2;"
    "  DELETE FROM descriptors WHERE seq = old.seq AND old.status = 2 AND new.status != 2;"
    "END;"
    "CREATE TRIGGER deleted AFTER DELETE ON jobs BEGIN " DISCOUNT_OLD
    "  DELETE FROM queue WHERE seq = old.seq;"
    "  DELETE FROM objects WHERE seq = old.seq;"
    "  DELETE FROM descriptors WHERE seq = old.seq;"
    "  DELETE FROM corrections WHERE id = old.id;" END_RUNS ";"
    "  REPLACE INTO loose VALUES (old.id || '.inputs', 0, 0);"
    "  REPLACE INTO loose SELECT " OLD_RESULT ", 0, 0 WHERE old.status = 2;"
    "END;"
    "PRAGMA user_version = 2;";

_Static_assert(SMRF_STORE_FORMAT == 2, "the triggers set the version");

static void checksum_of(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const uint8_t *data = sqlite3_value_blob(values[0]);
    sqlite3_result_int64(
        context, smrf_checksum(0, (smrf_bytes_t){data, (size_t)sqlite3_value_bytes(values[0])}));
}

/* Format 1 has a frame's name only in the first line of its inputs. */
static void name_of(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const smrf_store_t *store = sqlite3_user_data(context);
    const char *id = (const char *)sqlite3_value_text(values[0]);
    char path[PATH_MAX], name[SMRF_MAX_FRAME_NAME + 1] = "", *line = NULL;
    snprintf(path, sizeof path, "%s/%.2s/%.32s.inputs", store->frames.root, id, id);
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    smrf_error_t error;
    if (file && getline(&line, &capacity, file) > 0 &&
        smrf_store_frame_name(name, &error, smrf_bytes_of(line)) != SMRF_OK)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text(context, name, -1, SQLITE_TRANSIENT);
    free(line);
    if (file)
        fclose(file);
}

/* In one transaction, so a crash leaves the old format. Files get their checksums afterwards, in
 * the background, since reading them all could take hours. */
static void upgrade(smrf_store_t *store, int64_t format)
{
    smrf_db_t *db = &store->writer;
    sqlite3_create_function(db->sqlite, "checksum_of", 1, SQLITE_UTF8, NULL, checksum_of, NULL,
                            NULL);
    sqlite3_create_function(db->sqlite, "name_of", 1, SQLITE_UTF8, store, name_of, NULL, NULL);
    if (format < 1)
        smrf_db_script(db, format_1);
    smrf_db_script(db, format_2);
    smrf_db_script(db, "UPDATE jobs SET name = name_of(id)");
    smrf_db_script(db, triggers);
}

static bool stop_at_first(void *data, const char *name)
{
    (void)data, (void)name;
    return false;
}

/* A store in a bucket leaves no frames here, but every job has an archived model. */
static bool has_files_of_jobs(const smrf_store_t *store)
{
    char archive[PATH_MAX];
    snprintf(archive, sizeof archive, "%s/models/archive", store->options.data_dir);
    DIR *entries = opendir(archive);
    bool found = false;
    for (const struct dirent *entry; entries && !found && (entry = readdir(entries));)
        found = entry->d_name[0] != '.';
    if (entries)
        closedir(entries);
    return found || !smrf_blob_folder_each(&store->frames, stop_at_first, NULL);
}

static smrf_status_t check_may_create(smrf_error_t *error, const smrf_store_t *store)
{
    if (has_files_of_jobs(store))
        return smrf_fail(error, SMRF_CONFLICT, "store_missing",
                         "%s is missing or empty, but files of jobs are beside it. Restore it from "
                         "a backup; or, to start with no jobs, move jobs/ and models/archive/ away",
                         store->database);
    return store->options.is_owner ? SMRF_OK
                                   : smrf_fail(error, SMRF_NOT_FOUND, "store_missing",
                                               "there is no job store in %s", store->folder);
}

static smrf_status_t prepare_tables(smrf_store_t *store, smrf_error_t *error)
{
    smrf_db_t *db = &store->writer;
    const int64_t format = smrf_db_number(db, "PRAGMA user_version");
    const smrf_status_t status = format < 1 ? check_may_create(error, store) : SMRF_OK;
    if (status != SMRF_OK)
        return status;
    if (format > SMRF_STORE_FORMAT)
        return smrf_fail(error, SMRF_UNSUPPORTED, "newer_format",
                         "the jobs in %s have format %d, and this program reads up to %d: upgrade "
                         "it",
                         store->folder, (int)format, SMRF_STORE_FORMAT);
    if (format < SMRF_STORE_FORMAT && !store->options.is_owner)
        return smrf_fail(error, SMRF_UNSUPPORTED, "older_format",
                         "the jobs in %s have format %d, which this version's stereomrfd upgrades "
                         "when it starts. To keep a copy as it is, stop the daemon and copy the "
                         "data folder",
                         store->folder, (int)format);
    if (format < SMRF_STORE_FORMAT)
        upgrade(store, format);

    sqlite3_stmt *row = smrf_db_run(db, "SELECT name, bound FROM store", "");
    if (row) {
        snprintf(store->name, sizeof store->name, "%s", smrf_db_text(row, 0));
        atomic_store(&store->bound, sqlite3_column_int(row, 1));
    }
    if (atomic_load(&store->bound) && !store->options.bucket)
        return smrf_fail(error, SMRF_CONFLICT, "bucket_missing",
                         "the jobs in %s keep their frames in a bucket: set s3-url and "
                         "s3-secret-file as before",
                         store->folder);
    return SMRF_OK;
}

smrf_status_t smrf_store_open_database(smrf_store_t *store, smrf_error_t *error)
{
    /* Before SQLite sees it, which would delete the log of an empty database. */
    struct stat facts;
    const bool absent = stat(store->database, &facts) != 0;
    if (absent && errno != ENOENT)
        return smrf_fail_file(error, "open", store->database);
    const bool owner = store->options.is_owner;
    smrf_status_t status = absent || !facts.st_size ? check_may_create(error, store) : SMRF_OK;
    if (status == SMRF_OK && owner)
        status = smrf_folder_create(error, store->folder, SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE);
    if (status != SMRF_OK)
        return status;
    if (owner && smrf_store_check_disk(error, store, SMRF_JOB_RESULT, 0) != SMRF_OK)
        smrf_store_spend_spare(store);
    status = smrf_db_open(&store->writer, error, store->database, owner, &store->damaged);
    if (status != SMRF_OK)
        return status;
    smrf_db_begin(&store->writer, owner ? SMRF_DB_DURABLE : SMRF_DB_READ);
    return smrf_db_end(&store->writer, error, prepare_tables(store, error));
}
