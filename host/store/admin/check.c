#include "core/model/model.h"
#include "host/catalog/model_load.h"
#include "host/file.h"
#include "host/store/admin/each_job.h"
#include "host/store/upkeep.h"

#include <stdio.h>
#include <string.h>

static smrf_status_t check_file(smrf_buffer_t *scratch, smrf_error_t *error,
                                const smrf_store_pass_t *pass, const smrf_job_t *job,
                                smrf_job_file_t file)
{
    smrf_job_t now;
    if (file == SMRF_JOB_INPUTS && job->corrections_version &&
        smrf_is_damage(smrf_store_corrections(scratch, &now, error, pass->store, job->id), error))
        smrf_store_report_damage(pass->report, error->detail);
    smrf_buffer_clear(scratch);
    const smrf_status_t status = smrf_store_read_file(scratch, error, pass->store, job, file);
    if (status == SMRF_OK)
        smrf_store_report_file(pass->report, scratch->size);

    /* A file that the disk cannot read must not hide the state of the rest. */
    if (status == SMRF_INTERNAL && strcmp(error->code, "file_error") == 0) {
        const smrf_error_t cause = *error;
        return smrf_fail_damaged(error, job->id, file, cause.detail);
    }
    return status;
}

/* A version is a hash of its model. */
static void check_model(smrf_store_report_t *report, smrf_store_t *store, const char *version)
{
    char path[PATH_MAX];
    smrf_model_t *model = NULL;
    smrf_error_t error;
    const bool whole = smrf_path_format(path, &error, "%s/models/archive/%s.smrf",
                                        store->options.data_dir, version) == SMRF_OK &&
                       smrf_model_read_file(&model, &error, path) == SMRF_OK &&
                       strcmp(model->version, version) == 0;
    smrf_model_destroy(model);
    if (whole || !smrf_store_uses_model(store, version))
        return;
    char message[256];
    snprintf(message, sizeof message,
             "models/archive/%.64s.smrf, which jobs use, is missing or damaged", version);
    smrf_store_report_damage(report, message);
}

static smrf_status_t check_models(smrf_store_report_t *report, smrf_error_t *error,
                                  smrf_store_t *store)
{
    smrf_db_t *db = &store->reader;
    for (char version[SMRF_MAX_NAME + 1] = "";;) {
        smrf_db_begin(db, SMRF_DB_READ);
        sqlite3_stmt *row = smrf_db_run(
            db, "SELECT model_version FROM jobs WHERE model_version > ? ORDER BY model_version",
            "t", version);
        if (row)
            snprintf(version, sizeof version, "%s", smrf_db_text(row, 0));
        const smrf_status_t status = smrf_db_end(db, error, SMRF_OK);
        if (status != SMRF_OK || !row)
            return status;
        check_model(report, store, version);
    }
}

static bool count_stray(void *data, const char *name)
{
    const smrf_store_pass_t *pass = data;
    smrf_db_t *db = &pass->store->reader;
    smrf_error_t ignored;
    smrf_db_begin(db, SMRF_DB_READ);
    const bool known = smrf_store_names_blob(db, name) ||
                       smrf_db_run(db, "SELECT 1 FROM loose WHERE name = ?", "t", name);
    const bool readable = smrf_db_end(db, &ignored, SMRF_OK) == SMRF_OK;
    pass->report->strays += readable && !known && smrf_blob_folder_has(&pass->store->frames, name);
    return readable;
}

smrf_status_t smrf_store_check(smrf_store_report_t *report, smrf_error_t *error,
                               smrf_store_t *store)
{
    smrf_status_t status = smrf_store_check_database(error, store, true);
    if (atomic_load(&store->damaged)) {
        smrf_store_report_damage(report, error->detail);
        status = SMRF_OK;
    }
    smrf_store_pass_t pass = {store, &store->reader, report, check_file, NULL};
    if (status == SMRF_OK)
        status = smrf_store_check_bucket(error, store);
    if (status == SMRF_OK)
        status = smrf_store_each_job(error, &pass);
    if (status == SMRF_OK)
        status = check_models(report, error, store);
    if (status == SMRF_OK)
        smrf_blob_folder_each(&store->frames, count_stray, &pass);
    return status;
}
