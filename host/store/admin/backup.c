/* The rows are copied first, then the models and the rest of the data folder, then the blobs. Blobs
 * and archived models never change, and go only with their jobs, so a job that is still there when
 * its blobs have been copied is whole in the backup. */
#include "host/file.h"
#include "host/store/admin/each_job.h"
#include "host/store/upkeep.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEPT (SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE)
#define MAX_DEPTH 8 /* of folders, which ends a loop of links */

typedef struct {
    char folder[PATH_MAX], database[PATH_MAX], unfinished[PATH_MAX];
    smrf_blob_folder_t frames;
    smrf_db_t rows;
    atomic_bool damaged;
    bool without_bucket;
} backup_t;

static bool is_dot(const char *name)
{
    return !strcmp(name, ".") || !strcmp(name, "..");
}

static smrf_status_t check_target(smrf_error_t *error, const char *target, const char *data_dir)
{
    char source[PATH_MAX], inner[PATH_MAX];
    DIR *entries = realpath(data_dir, source) && realpath(target, inner) ? opendir(target) : NULL;
    if (!entries)
        return smrf_fail_file(error, "open", target);
    const struct dirent *entry;
    while ((entry = readdir(entries)) &&
           (is_dot(entry->d_name) || !strcmp(entry->d_name, "lost+found")))
        continue;
    const bool empty = !entry;
    closedir(entries);
    const size_t length = strlen(source);
    if (!empty || (!strncmp(source, inner, length) && inner[length] == '/'))
        return smrf_fail(error, SMRF_CONFLICT, "bad_option",
                         "%s must be a new or empty folder, outside the data folder", target);
    return SMRF_OK;
}

static smrf_status_t copy_file(smrf_error_t *error, const char *to, const char *from)
{
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_file_read(&file, error, from, SIZE_MAX / 2);
    if (status == SMRF_OK)
        status = smrf_file_write(error, to, smrf_buffer_bytes(&file), KEPT);
    smrf_buffer_release(&file);
    return status;
}

static smrf_status_t copy_folder(smrf_error_t *error, const char *to, const char *from, int depth);

/* Follows links. One that dangles is a failure: a backup that lacked its tokens would be open. */
static smrf_status_t copy_entry(smrf_error_t *error, const char *to_folder, const char *from_folder,
                                const char *name, int depth)
{
    char to[PATH_MAX], from[PATH_MAX];
    smrf_status_t status = smrf_path_format(to, error, "%s/%s", to_folder, name);
    if (status == SMRF_OK)
        status = smrf_path_format(from, error, "%s/%s", from_folder, name);
    if (status != SMRF_OK)
        return status;
    struct stat facts;
    if (stat(from, &facts) != 0)
        status = smrf_fail_file(error, "read", from);
    else if (S_ISDIR(facts.st_mode))
        status = copy_folder(error, to, from, depth + 1);
    else if (S_ISREG(facts.st_mode))
        status = copy_file(error, to, from);
    return status == SMRF_NOT_FOUND && lstat(from, &facts) != 0 ? SMRF_OK : status;
}

static smrf_status_t copy_folder(smrf_error_t *error, const char *to, const char *from, int depth)
{
    errno = ELOOP;
    DIR *entries = depth < MAX_DEPTH ? opendir(from) : NULL;
    if (!entries)
        return smrf_fail_file(error, "read", from);
    smrf_status_t status = smrf_folder_create(error, to, KEPT);
    for (const struct dirent *entry; status == SMRF_OK && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (name[0] != '.' &&
            (depth || (strcmp(name, "jobs") != 0 && strcmp(name, "lost+found") != 0)))
            status = copy_entry(error, to, from, name, depth);
    }
    closedir(entries);
    return status;
}

/* The file is made first, so that it is private and has its folder's owner. */
static smrf_status_t copy_rows(backup_t *backup, smrf_error_t *error, smrf_store_t *store)
{
    smrf_status_t status = smrf_store_check_database(error, store, false);
    if (status == SMRF_OK)
        status = smrf_file_write(error, backup->unfinished, (smrf_bytes_t){0}, KEPT);
    if (status == SMRF_OK)
        status = smrf_db_copy(error, &store->reader, backup->unfinished);
    return status == SMRF_OK
               ? smrf_db_open(&backup->rows, error, backup->unfinished, false, &backup->damaged)
               : status;
}

static smrf_status_t drop_job(backup_t *backup, smrf_error_t *error, const smrf_job_t *job)
{
    for (smrf_job_file_t file = 0; file < SMRF_JOB_FILE_COUNT; file++)
        smrf_blob_folder_remove(&backup->frames, job->files[file].name);
    smrf_db_begin(&backup->rows, SMRF_DB_WRITE);
    smrf_db_run(&backup->rows, "DELETE FROM jobs WHERE id = ?", "t", job->id);
    return smrf_db_end(&backup->rows, error, SMRF_OK);
}

static smrf_status_t copy_blob(smrf_buffer_t *scratch, smrf_error_t *error,
                               const smrf_store_pass_t *pass, const smrf_job_t *job,
                               smrf_job_file_t file)
{
    backup_t *backup = pass->data;
    const char *name = job->files[file].name;
    smrf_job_t now;
    smrf_status_t status = smrf_store_find(&now, error, pass->store, job->id);
    if (status == SMRF_OK && backup->without_bucket &&
        !smrf_blob_folder_has(&pass->store->frames, name))
        return SMRF_OK;
    if (status == SMRF_OK)
        status = smrf_store_read_file(scratch, error, pass->store, job, file);
    if (status == SMRF_NOT_FOUND)
        return drop_job(backup, error, job);
    if (status == SMRF_CONFLICT)
        return smrf_fail_damaged(error, job->id, file, "it is being computed again");
    const smrf_bytes_t bytes = smrf_buffer_bytes(scratch);
    if (status == SMRF_OK)
        status = smrf_blob_folder_write(error, &backup->frames, name, &bytes, 1);
    if (status == SMRF_OK)
        smrf_store_report_file(pass->report, bytes.size);
    return status;
}

/* What was loose may belong to later jobs of the live store. A backup that has all its frames gets
 * a name of its own, so that it can never remove the live store's objects or draw its calls. */
static smrf_status_t finish_rows(backup_t *backup, smrf_error_t *error)
{
    smrf_db_begin(&backup->rows, SMRF_DB_DURABLE);
    smrf_db_script(&backup->rows, "DELETE FROM loose");
    if (!backup->without_bucket)
        smrf_db_script(&backup->rows,
                       "UPDATE store SET bound = 0, name = lower(hex(randomblob(16)))");
    smrf_status_t status = smrf_db_end(&backup->rows, error, SMRF_OK);
    return status == SMRF_OK ? smrf_db_checkpoint(error, &backup->rows) : status;
}

static smrf_status_t publish(const backup_t *backup, smrf_error_t *error)
{
    const int folder = open(backup->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const smrf_status_t status =
        folder >= 0 && rename(backup->unfinished, backup->database) == 0 && fsync(folder) == 0
            ? SMRF_OK
            : smrf_fail_file(error, "write", backup->database);
    if (folder >= 0)
        close(folder);
    return status;
}

static smrf_status_t prepare(backup_t *backup, smrf_error_t *error, const smrf_store_t *store,
                             const char *target)
{
    if (strlen(target) + sizeof "/jobs" > sizeof store->folder)
        return smrf_fail(error, SMRF_TOO_LARGE, "path_too_long", "the backup's path is too long");
    snprintf(backup->folder, sizeof backup->folder, "%s/jobs", target);
    snprintf(backup->database, sizeof backup->database, "%s/jobs/jobs.db", target);
    snprintf(backup->unfinished, sizeof backup->unfinished, "%s/jobs/unfinished.db", target);
    snprintf(backup->frames.root, sizeof backup->frames.root, "%s/jobs/frames", target);
    const bool existed = access(target, F_OK) == 0;
    smrf_status_t status = smrf_folder_create(error, target, KEPT);
    if (status == SMRF_OK)
        status = check_target(error, target, store->options.data_dir);
    if (status != SMRF_OK && !existed)
        rmdir(target);
    return status == SMRF_OK ? smrf_folder_create(error, backup->folder, KEPT) : status;
}

smrf_status_t smrf_store_backup(smrf_store_report_t *report, smrf_error_t *error,
                                smrf_store_t *store, const char *target, bool without_bucket)
{
    backup_t backup = {.without_bucket = without_bucket && atomic_load(&store->bound)};
    const smrf_store_pass_t pass = {store, &backup.rows, report, copy_blob, &backup};
    smrf_status_t status = prepare(&backup, error, store, target);
    if (status == SMRF_OK)
        status = copy_rows(&backup, error, store);
    if (status == SMRF_OK)
        status = copy_folder(error, target, store->options.data_dir, 0);
    if (status == SMRF_OK)
        status = smrf_store_each_job(error, &pass);
    if (status == SMRF_OK)
        status = finish_rows(&backup, error);
    smrf_db_close(&backup.rows);
    return status == SMRF_OK ? publish(&backup, error) : status;
}
