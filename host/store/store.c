/* Opening the store, and adding and deleting jobs.
 *
 * A blob is durable before the row that names it is committed, and it is removed only after that
 * row has gone. Before and after, its name is listed as loose, so that whatever a crash leaves
 * behind is swept up, and nothing else ever is. */
#include "core/base/numbers.h"
#include "host/store/private.h"
#include "host/store/upkeep.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define QUICK_DATABASE_BYTES (64 << 20) /* a larger one is first checked after the start */

/* A run may still be going on another machine, so its result stays reserved. */
static smrf_status_t recover(smrf_store_t *store, smrf_error_t *error)
{
    smrf_db_t *db = &store->writer;
    smrf_db_begin(db, SMRF_DB_WRITE);
    smrf_db_run(db, "UPDATE loose SET due_ms = 0 WHERE due_ms <= ?", "l",
                smrf_timestamp_now_ms() + SMRF_SWEEP_CLAIM_MS);
    smrf_db_script(db, "UPDATE loose SET due_ms = 0 WHERE due_ms IS NULL AND name GLOB '*.inputs';"
                       "UPDATE jobs SET status = 0"
                       "  WHERE status = 1 AND seq IN (SELECT seq FROM queue WHERE taken = 1);"
                       "UPDATE queue SET taken = 0 WHERE taken > 0");
    const smrf_status_t status = smrf_db_end(db, error, SMRF_OK);
    smrf_store_sweep_folder(store);
    return status;
}

static smrf_status_t open_in(smrf_store_t *store, smrf_error_t *error, const char *data_dir)
{
    if (strlen(data_dir) + sizeof "/jobs" > sizeof store->folder)
        return smrf_fail(error, SMRF_TOO_LARGE, "path_too_long", "data-dir is too long a path");
    if (sodium_init() < 0)
        return smrf_fail(error, SMRF_INTERNAL, "no_randomness", "libsodium cannot start");
    snprintf(store->folder, sizeof store->folder, "%s/jobs", data_dir);
    snprintf(store->database, sizeof store->database, "%s/jobs.db", store->folder);
    snprintf(store->frames.root, sizeof store->frames.root, "%s/frames", store->folder);
    smrf_status_t status = smrf_store_open_database(store, error);
    if (status == SMRF_OK)
        status = smrf_db_open(&store->reader, error, store->database, false, &store->damaged);
    if (status == SMRF_OK)
        status = smrf_db_open(&store->scanner, error, store->database, false, &store->damaged);
    smrf_db_t *const connections[] = {&store->writer, &store->reader, &store->scanner};
    for (int i = 0; i < SMRF_COUNT(connections) && status == SMRF_OK; i++)
        status = smrf_store_define_functions(error, connections[i]);
    if (status != SMRF_OK || !store->options.is_owner)
        return status;

    /* Damage does not stop the start: what can still be read may be all that is left. */
    struct stat facts;
    if (stat(store->database, &facts) == 0 && facts.st_size <= QUICK_DATABASE_BYTES)
        smrf_store_check_database(error, store, false);
    return atomic_load(&store->damaged) ? SMRF_OK : recover(store, error);
}

smrf_status_t smrf_store_open(smrf_store_t **opened, smrf_error_t *error,
                              const smrf_store_options_t *options)
{
    smrf_store_t *store = calloc(1, sizeof *store);
    if (!store)
        return smrf_fail_memory(error);
    store->options = *options;
    pthread_mutex_init(&store->naming, NULL);
    for (int i = 0; i < SMRF_STORE_STRIPES; i++)
        pthread_mutex_init(&store->stripes[i], NULL);
    const smrf_status_t status = open_in(store, error, options->data_dir);
    if (status == SMRF_OK)
        *opened = store;
    else
        smrf_store_close(store);
    return status;
}

void smrf_store_close(smrf_store_t *store)
{
    if (!store)
        return;
    smrf_db_close(&store->scanner);
    smrf_db_close(&store->reader);
    smrf_db_close(&store->writer);
    for (int i = 0; i < SMRF_STORE_STRIPES; i++)
        pthread_mutex_destroy(&store->stripes[i]);
    pthread_mutex_destroy(&store->naming);
    free(store);
}

const char *smrf_store_name(const smrf_store_t *store)
{
    return store->name;
}

static bool lookup_key(smrf_job_t *job, smrf_db_t *db, const char *client, const char *key)
{
    sqlite3_stmt *row =
        smrf_db_run(db, "SELECT " SMRF_JOB_COLUMNS " FROM jobs WHERE client = ? AND key = ?", "tt",
                    client, key);
    if (row)
        smrf_store_read_row(job, row);
    return row;
}

smrf_status_t smrf_store_find_key(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                                  const char *client, const char *key)
{
    /* Its answer would be a promise that the job is kept. */
    const smrf_status_t status = smrf_store_require_undamaged(error, store);
    if (status != SMRF_OK)
        return status;
    smrf_db_begin(&store->reader, SMRF_DB_READ);
    const bool found = lookup_key(job, &store->reader, client, key);
    return smrf_db_end(&store->reader, error, found ? SMRF_OK : smrf_fail_unknown_job(error, key));
}

static smrf_status_t check_quota(smrf_error_t *error, const smrf_store_t *store, smrf_db_t *db,
                                 int64_t bytes)
{
    const uint64_t quota = store->options.quota_bytes;
    sqlite3_stmt *row = quota ? smrf_db_run(db, "SELECT sum(bytes) FROM totals", "") : NULL;
    const int64_t used = row ? sqlite3_column_int64(row, 0) : 0;
    if (!quota || (uint64_t)(used + bytes) <= quota)
        return SMRF_OK;
    return smrf_fail(error, SMRF_NO_SPACE, "quota_exceeded",
                     "jobs take %.1f MB, this one needs %.1f MB, and quota-mb is %.0f: delete jobs "
                     "or raise the quota",
                     (double)used / 0x1p20, (double)bytes / 0x1p20, (double)quota / 0x1p20);
}

static smrf_status_t check_room(smrf_error_t *error, smrf_store_t *store, int64_t bytes)
{
    smrf_status_t status = smrf_store_require_undamaged(error, store);
    if (status == SMRF_OK)
        status = smrf_store_check_disk(error, store, SMRF_JOB_INPUTS, (size_t)bytes);
    if (status != SMRF_OK)
        return status;
    smrf_store_keep_spare(store);
    smrf_db_begin(&store->reader, SMRF_DB_READ);
    return smrf_db_end(&store->reader, error, check_quota(error, store, &store->reader, bytes));
}

/* Inputs are listed as loose before they are written, many to one sync. */
static smrf_status_t make_ids(smrf_error_t *error, smrf_store_t *store)
{
    smrf_db_begin(&store->writer, SMRF_DB_DURABLE);
    for (int i = 0; i < SMRF_COUNT(store->ids); i++) {
        uint8_t random[SMRF_JOB_ID_LENGTH / 2];
        randombytes_buf(random, sizeof random);
        sodium_bin2hex(store->ids[i], sizeof store->ids[i], random, sizeof random);
        smrf_db_run(&store->writer, "INSERT INTO loose (name) VALUES (? || '.inputs')", "t",
                    store->ids[i]);
    }
    const smrf_status_t status = smrf_db_end(&store->writer, error, SMRF_OK);
    store->id_count = status == SMRF_OK ? SMRF_COUNT(store->ids) : 0;
    return status;
}

static smrf_status_t take_id(char id[SMRF_JOB_ID_LENGTH + 1], smrf_error_t *error,
                             smrf_store_t *store)
{
    pthread_mutex_lock(&store->naming);
    const smrf_status_t status = store->id_count ? SMRF_OK : make_ids(error, store);
    if (status == SMRF_OK)
        memcpy(id, store->ids[--store->id_count], sizeof store->ids[0]);
    pthread_mutex_unlock(&store->naming);
    return status;
}

/* A job's inputs, ready to be written. */
typedef struct {
    smrf_bytes_t pieces[1 + SMRF_MAX_PARTS];
    int count;
    int64_t size, checksum;
} inputs_t;

static inputs_t gather(smrf_bytes_t head, const smrf_parts_t *parts)
{
    inputs_t inputs = {.count = 1 + parts->count};
    for (int i = 0; i < inputs.count; i++) {
        inputs.pieces[i] = i ? parts->items[i - 1].bytes : head;
        inputs.size += (int64_t)inputs.pieces[i].size;
        inputs.checksum = smrf_checksum(inputs.checksum, inputs.pieces[i]);
    }
    return inputs;
}

static smrf_status_t insert(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                            const char *id, const char *name, const smrf_new_job_t *fresh,
                            const inputs_t *inputs)
{
    smrf_db_t *db = &store->writer;
    if (lookup_key(job, db, fresh->client, fresh->key))
        return SMRF_OK;
    const smrf_status_t status = check_quota(error, store, db, inputs->size);
    if (status != SMRF_OK)
        return status;
    smrf_db_run(db,
                "INSERT INTO jobs (id, client, key, vehicle, name, created_ms, time_ns,"
                " captured_at, bytes, inputs_size, inputs_checksum, model, model_version, width,"
                " height, options, metadata)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, json(?))",
                "tttttlltlllttiitt", id, fresh->client, fresh->key, fresh->vehicle, name,
                smrf_timestamp_now_ms(), fresh->time_ns, fresh->captured_at, inputs->size,
                inputs->size, inputs->checksum, fresh->model, fresh->model_version, fresh->width,
                fresh->height, fresh->options, fresh->metadata);
    return smrf_store_lookup(job, error, db, id);
}

smrf_status_t smrf_store_add(smrf_job_t *job, bool *added, smrf_error_t *error, smrf_store_t *store,
                             const smrf_new_job_t *fresh)
{
    char id[SMRF_JOB_ID_LENGTH + 1], name[SMRF_MAX_FRAME_NAME + 1];
    const inputs_t inputs = gather(fresh->head, fresh->parts);
    *added = false;
    smrf_status_t status = smrf_store_frame_name(name, error, fresh->head);
    if (status == SMRF_OK)
        status = check_room(error, store, inputs.size);
    if (status == SMRF_OK)
        status = take_id(id, error, store);
    if (status != SMRF_OK)
        return status;
    const smrf_blob_t blob = smrf_store_blob(id, "", SMRF_JOB_INPUTS);
    status = smrf_store_write(error, store, blob.name, inputs.pieces, inputs.count);
    if (status == SMRF_OK) {
        smrf_db_begin(&store->writer, SMRF_DB_DURABLE);
        status =
            smrf_db_end(&store->writer, error, insert(job, error, store, id, name, fresh, &inputs));

        /* A commit whose sync failed may yet be recovered, and would then need its file. */
        if (status == SMRF_INTERNAL)
            return status;
    }
    *added = status == SMRF_OK && strcmp(job->id, id) == 0;
    if (!*added)
        smrf_store_discard(store, blob.name);
    return status;
}

smrf_status_t smrf_store_restore_inputs(smrf_error_t *error, smrf_store_t *store,
                                        const smrf_job_t *job, smrf_bytes_t head,
                                        const smrf_parts_t *parts)
{
    const inputs_t inputs = gather(head, parts);
    const smrf_blob_t *blob = &job->files[SMRF_JOB_INPUTS];
    if (inputs.size != blob->size || inputs.checksum != blob->checksum)
        return smrf_fail_damaged(error, job->id, SMRF_JOB_INPUTS,
                                 "this upload is not known to equal them; delete the job, and send "
                                 "the frame again");
    pthread_mutex_lock(smrf_store_stripe(store, job->id));
    smrf_status_t status = SMRF_OK;
    smrf_buffer_t stored = {0};

    /* Writing over a copy that another upload has just restored would put it at risk again. */
    if (smrf_store_read_file(&stored, error, store, job, SMRF_JOB_INPUTS) != SMRF_OK) {
        status = smrf_store_write(error, store, blob->name, inputs.pieces, inputs.count);
        if (status == SMRF_OK && store->options.bucket)
            smrf_blob_folder_remove(&store->frames, blob->name);
    }
    smrf_buffer_release(&stored);
    pthread_mutex_unlock(smrf_store_stripe(store, job->id));
    smrf_store_discard(store, blob->name);
    return status;
}

static smrf_status_t delete_row(smrf_error_t *error, smrf_db_t *db, const char *id,
                                bool even_corrected)
{
    smrf_job_t job;
    smrf_db_begin(db, SMRF_DB_DURABLE);
    smrf_status_t status = smrf_store_lookup(&job, error, db, id);
    if (status == SMRF_OK && !even_corrected && (job.corrections_version || job.approved))
        status = smrf_fail(error, SMRF_FORBIDDEN, "job_corrected",
                           "job %s has been corrected or approved, so deleting it needs a token "
                           "with the role annotate",
                           id);
    smrf_db_run(db, "DELETE FROM jobs WHERE id = ?", "t", id);
    return smrf_db_end(db, error, status);
}

smrf_status_t smrf_store_delete(smrf_error_t *error, smrf_store_t *store, const char *id,
                                bool even_corrected)
{
    smrf_status_t status = smrf_store_require_undamaged(error, store);
    if (status == SMRF_OK)
        status = delete_row(error, &store->writer, id, even_corrected);
    if (status == SMRF_NO_SPACE) {
        smrf_store_spend_spare(store);
        status = delete_row(error, &store->writer, id, even_corrected);
    }
    if (status == SMRF_OK)
        smrf_store_sweep_folder(store);
    return status;
}
