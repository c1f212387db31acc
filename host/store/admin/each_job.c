#include "host/store/admin/each_job.h"

#define THREADS 8 /* they wait for syncs, or for the bucket */

typedef struct {
    const smrf_store_pass_t *pass;
    pthread_mutex_t lock; /* guards the rest */
    int64_t next;         /* the first job number not yet handed out */
    smrf_status_t status;
    smrf_error_t *error;
} walk_t;

void smrf_store_report_file(smrf_store_report_t *report, size_t bytes)
{
    atomic_fetch_add(&report->files, 1);
    atomic_fetch_add(&report->bytes, (int64_t)bytes);
}

void smrf_store_report_damage(smrf_store_report_t *report, const char *message)
{
    atomic_fetch_add(&report->damaged, 1);
    report->damage_found(report->data, message);
}

static bool next_job(smrf_job_t *job, walk_t *walk)
{
    smrf_db_t *db = walk->pass->rows;
    sqlite3_stmt *row = NULL;
    pthread_mutex_lock(&walk->lock);
    if (walk->status == SMRF_OK) {
        smrf_db_begin(db, SMRF_DB_READ);
        row = smrf_db_run(db,
                          "SELECT " SMRF_JOB_COLUMNS ", seq FROM jobs WHERE seq >= ? ORDER BY seq",
                          "l", walk->next);
        if (row) {
            smrf_store_read_row(job, row);
            walk->next = sqlite3_column_int64(row, SMRF_JOB_COLUMN_COUNT) + 1;
        }
        walk->status = smrf_db_end(db, walk->error, SMRF_OK);
    }
    const bool found = row && walk->status == SMRF_OK;
    pthread_mutex_unlock(&walk->lock);
    return found;
}

static void visit_file(smrf_buffer_t *scratch, walk_t *walk, const smrf_job_t *job,
                       smrf_job_file_t file)
{
    smrf_error_t error;
    smrf_buffer_clear(scratch);
    const smrf_status_t status = walk->pass->visit(scratch, &error, walk->pass, job, file);
    if (smrf_is_damage(status, &error)) {
        smrf_store_report_damage(walk->pass->report, error.detail);
    } else if (status != SMRF_OK && status != SMRF_NOT_FOUND && status != SMRF_CONFLICT) {
        pthread_mutex_lock(&walk->lock);
        walk->status =
            smrf_fail(walk->error, status, error.code, "job %s: %s", job->id, error.detail);
        pthread_mutex_unlock(&walk->lock);
    }
}

static void *work(void *state)
{
    walk_t *walk = state;
    smrf_buffer_t scratch = {0};
    for (smrf_job_t job; next_job(&job, walk);) {
        for (smrf_job_file_t file = 0; file < SMRF_JOB_FILE_COUNT; file++)
            if (smrf_job_has_file(&job, file))
                visit_file(&scratch, walk, &job, file);
        walk->pass->report->job_done(walk->pass->report->data);
    }
    smrf_buffer_release(&scratch);
    return NULL;
}

smrf_status_t smrf_store_each_job(smrf_error_t *error, const smrf_store_pass_t *pass)
{
    walk_t walk = {pass, PTHREAD_MUTEX_INITIALIZER, .error = error};
    pthread_t helpers[THREADS - 1];
    int count = 0;
    while (count < THREADS - 1 && pthread_create(&helpers[count], NULL, work, &walk) == 0)
        count++;
    work(&walk);
    while (count)
        pthread_join(helpers[--count], NULL);
    return walk.status;
}
