/* Rows as structs, one at a time. */
#include "host/store/private.h"
#include "proto/bytes/json.h"
#include "proto/bytes/json_span.h"

#include <stdio.h>
#include <string.h>

const char *const smrf_job_status_names[] = {"queued", "running",   "done",
                                             "failed", "cancelled", NULL};

#define READ_TEXT(member) snprintf(job->member, sizeof job->member, "%s", smrf_db_text(row, at++))

void smrf_store_read_row(smrf_job_t *job, sqlite3_stmt *row)
{
    int at = 0;
    READ_TEXT(id);
    READ_TEXT(client);
    READ_TEXT(vehicle);
    READ_TEXT(name);
    READ_TEXT(model);
    READ_TEXT(model_version);
    job->relabelled = sqlite3_column_int(row, at++);
    job->width = sqlite3_column_int(row, at++);
    job->height = sqlite3_column_int(row, at++);
    job->time_ns = sqlite3_column_int64(row, at++);
    job->has_capture_time = sqlite3_column_int(row, at++);
    job->created_ms = sqlite3_column_int64(row, at++);
    job->finished_ms = sqlite3_column_int64(row, at++);
    const unsigned status = (unsigned)sqlite3_column_int(row, at++);
    job->status = status < SMRF_JOB_STATUS_COUNT ? (smrf_job_status_t)status : SMRF_JOB_FAILED;
    job->attempts = sqlite3_column_int(row, at++);
    job->uncertainty = sqlite3_column_int(row, at++) / 1e6;
    job->corrections_version = sqlite3_column_int(row, at++);
    job->approved = sqlite3_column_int(row, at++);
    READ_TEXT(approver);
    job->approved_ms = sqlite3_column_int64(row, at++);
    const char *run = smrf_db_text(row, at++);
    for (smrf_job_file_t file = 0; file < SMRF_JOB_FILE_COUNT; file++) {
        job->files[file] = smrf_store_blob(job->id, run, file);
        job->files[file].size = sqlite3_column_int64(row, at++);
        job->files[file].checksum = sqlite3_column_int64(row, at++);
    }
    const smrf_bytes_t quoted = smrf_json_member(smrf_bytes_of(smrf_db_text(row, at)), "classes");
    *job->classes = 0;
    if (quoted.size > 2)
        snprintf(job->classes, sizeof job->classes, "%.*s", (int)quoted.size - 2, quoted.data + 1);
}

smrf_status_t smrf_fail_unknown_job(smrf_error_t *error, const char *id)
{
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_job", "there is no job %.80s", id);
}

smrf_status_t smrf_store_lookup(smrf_job_t *job, smrf_error_t *error, smrf_db_t *db, const char *id)
{
    sqlite3_stmt *row =
        smrf_db_run(db, "SELECT " SMRF_JOB_COLUMNS " FROM jobs WHERE id = ?", "t", id);
    if (!row)
        return smrf_fail_unknown_job(error, id);
    smrf_store_read_row(job, row);
    return SMRF_OK;
}

smrf_status_t smrf_store_find(smrf_job_t *job, smrf_error_t *error, smrf_store_t *store,
                              const char *id)
{
    smrf_db_begin(&store->reader, SMRF_DB_READ);
    return smrf_db_end(&store->reader, error, smrf_store_lookup(job, error, &store->reader, id));
}

bool smrf_store_names_blob(smrf_db_t *db, const char *name)
{
    char id[SMRF_JOB_ID_LENGTH + 1];
    snprintf(id, sizeof id, "%.32s", name);
    smrf_job_t job;
    smrf_error_t ignored;
    bool named = false;
    if (smrf_store_lookup(&job, &ignored, db, id) == SMRF_OK)
        for (smrf_job_file_t file = 0; file < SMRF_JOB_FILE_COUNT; file++)
            named |= smrf_job_has_file(&job, file) && strcmp(job.files[file].name, name) == 0;
    return named;
}

/* Clients that have no file name send none, or the part's own name. */
static const char *image_filename(json_t *head)
{
    json_t *parts = json_object_get(head, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *part, *filename;
        if (json_unpack(json_array_get(parts, i), "[ss]", &part, &filename) == 0 &&
            (!strcmp(part, "left") || !strcmp(part, "pair")))
            return *filename && strcmp(filename, part) != 0 ? filename : NULL;
    }
    return NULL;
}

static void copy_end(char name[SMRF_MAX_FRAME_NAME + 1], const char *text)
{
    const size_t length = strlen(text);
    text += length > SMRF_MAX_FRAME_NAME ? length - SMRF_MAX_FRAME_NAME : 0;
    while ((*text & 0xc0) == 0x80) /* the rest of a character that was cut */
        text++;
    snprintf(name, SMRF_MAX_FRAME_NAME + 1, "%s", text);
}

smrf_status_t smrf_store_frame_name(char name[SMRF_MAX_FRAME_NAME + 1], smrf_error_t *error,
                                    smrf_bytes_t head)
{
    json_t *root = NULL, *metadata = NULL;
    smrf_status_t status = smrf_json_parse(&root, error, "the head", head);
    const char *found = image_filename(root);
    const char *metadata_text = json_string_value(json_object_get(root, "metadata"));
    if (!found && metadata_text && *metadata_text) {
        status = smrf_json_parse(&metadata, error, "metadata", smrf_bytes_of(metadata_text));
        found = json_string_value(json_object_get(metadata, "name"));
    }
    copy_end(name, found ? found : "");
    json_decref(metadata);
    json_decref(root);
    return status == SMRF_NO_MEMORY ? status : SMRF_OK;
}

smrf_status_t smrf_store_totals(smrf_store_totals_t *totals, smrf_error_t *error,
                                smrf_store_t *store)
{
    *totals = (smrf_store_totals_t){0};
    smrf_db_t *db = &store->reader;
    smrf_db_begin(db, SMRF_DB_READ);
    sqlite3_stmt *row = smrf_db_run(db, "SELECT jobs, bytes FROM totals ORDER BY status", "");
    for (int i = 0; row && i < SMRF_JOB_STATUS_COUNT; i++, row = smrf_db_next(db, row)) {
        totals->jobs[i] = sqlite3_column_int64(row, 0);
        totals->bytes += sqlite3_column_int64(row, 1);
    }
    return smrf_db_end(db, error, SMRF_OK);
}
