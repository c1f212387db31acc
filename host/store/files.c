/* A job's blobs, wherever they are, and the room for them. New ones go to the bucket if there is
 * one. A reader looks in the folder first, so a store can move to its bucket while it is in use. */
#include "host/store/private.h"
#include "host/store/upkeep.h"
#include "proto/api/pack.h"
#include "proto/bytes/json_span.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RESERVE_SHARE 20      /* the reserve is at most one part in this many of the disk */
#define DATABASE_SHARE 8      /* results leave one part in this many of the reserve */
#define SPARE_BYTES (2 << 20) /* more than a checkpoint can add to the database */

static const char *const file_names[] = {"inputs", "result"};

smrf_blob_t smrf_store_blob(const char *id, const char *run, smrf_job_file_t file)
{
    smrf_blob_t blob = {.size = -1};
    const bool tagged = file == SMRF_JOB_RESULT && *run;
    snprintf(blob.name, sizeof blob.name, "%.32s%s%.16s.%s", id, tagged ? "." : "",
             tagged ? run : "", file_names[file]);
    return blob;
}

smrf_status_t smrf_fail_damaged(smrf_error_t *error, const char *id, smrf_job_file_t file,
                                const char *how)
{
    return smrf_fail(error, SMRF_INTERNAL, "job_damaged", "job %s is damaged in its %s: %s", id,
                     file_names[file], how);
}

bool smrf_is_damage(smrf_status_t status, const smrf_error_t *error)
{
    return status == SMRF_INTERNAL && strcmp(error->code, "job_damaged") == 0;
}

smrf_status_t smrf_store_write(smrf_error_t *error, smrf_store_t *store, const char *name,
                               const smrf_bytes_t *pieces, int count)
{
    smrf_bucket_t *bucket = store->options.bucket;
    if (!bucket)
        return smrf_blob_folder_write(error, &store->frames, name, pieces, count);
    const smrf_status_t status =
        atomic_load(&store->bucket_is_usable) ? SMRF_OK : smrf_store_check_bucket(error, store);
    return status == SMRF_OK ? smrf_bucket_write(error, bucket, store->name, name, pieces, count)
                             : status;
}

/* SMRF_NOT_FOUND only where the blob is truly gone, and not where the bucket is the wrong one. */
static smrf_status_t fetch(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                           const smrf_blob_t *blob)
{
    smrf_status_t status = smrf_blob_folder_read(out, error, &store->frames, blob->name);
    if (status != SMRF_NOT_FOUND || !store->options.bucket)
        return status;
    status = smrf_bucket_read(out, error, store->options.bucket, store->name, blob);
    if (status != SMRF_NOT_FOUND)
        return status;
    status = smrf_store_check_bucket(error, store);
    return status == SMRF_OK ? SMRF_NOT_FOUND : status;
}

/* Format 1 kept no checksums. A file that is well formed gets one when it is first read. */
static smrf_status_t add_checksum(smrf_error_t *error, smrf_store_t *store, const smrf_job_t *job,
                                  smrf_job_file_t file, smrf_bytes_t bytes)
{
    smrf_pack_t pack = {0};
    const smrf_status_t status = file == SMRF_JOB_INPUTS ? smrf_pack_parse(&pack, error, bytes)
                                 : smrf_json_object_is_whole(bytes) ? SMRF_OK
                                                                    : SMRF_INTERNAL;
    smrf_pack_release(&pack);
    if (status == SMRF_INTERNAL)
        return smrf_fail_damaged(error, job->id, file, "the file is not whole");
    if (status != SMRF_OK)
        return status;

    smrf_error_t ignored;
    smrf_db_begin(&store->writer, SMRF_DB_WRITE);
    smrf_db_run(&store->writer,
                file == SMRF_JOB_INPUTS ? "UPDATE jobs SET inputs_size = ?, inputs_checksum = ?"
                                          " WHERE id = ? AND inputs_size < 0"
                                        : "UPDATE jobs SET result_size = ?, result_checksum = ?"
                                          " WHERE id = ? AND result_size < 0",
                "llt", (int64_t)bytes.size, smrf_checksum(0, bytes), job->id);
    smrf_db_end(&store->writer, &ignored, SMRF_OK);
    return SMRF_OK;
}

static smrf_status_t fail_no_result(smrf_error_t *error, const char *id)
{
    return smrf_fail(error, SMRF_CONFLICT, "job_not_done", "job %s has no result now", id);
}

/* A file also goes when its job is deleted, or is queued again. */
static smrf_status_t explain_absence(smrf_error_t *error, smrf_store_t *store,
                                     const smrf_job_t *job, smrf_job_file_t file)
{
    smrf_job_t now;
    const smrf_status_t status = smrf_store_find(&now, error, store, job->id);
    if (status != SMRF_OK)
        return status;
    if (!smrf_job_has_file(&now, file) || strcmp(now.files[file].name, job->files[file].name) != 0)
        return fail_no_result(error, job->id);
    return smrf_fail_damaged(error, job->id, file, "the file is missing");
}

smrf_status_t smrf_store_read_file(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                                   const smrf_job_t *job, smrf_job_file_t file)
{
    if (!smrf_job_has_file(job, file))
        return fail_no_result(error, job->id);
    const smrf_blob_t *blob = &job->files[file];
    const size_t start = out->size;
    smrf_status_t status = fetch(out, error, store, blob);
    const smrf_bytes_t bytes = smrf_bytes_after(smrf_buffer_bytes(out), start);
    if (status == SMRF_NOT_FOUND)
        status = explain_absence(error, store, job, file);
    else if (status == SMRF_OK && blob->size < 0)
        status = add_checksum(error, store, job, file, bytes);
    else if (status == SMRF_OK && !smrf_blob_matches(blob, bytes))
        status = smrf_fail_damaged(error, job->id, file,
                                   blob->size == (int64_t)bytes.size
                                       ? "the file does not match its checksum"
                                       : "the file has the wrong size");
    if (status != SMRF_OK)
        out->size = start;
    return status;
}

smrf_status_t smrf_store_read(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                              const char *id, smrf_job_file_t file)
{
    smrf_job_t job;
    const smrf_status_t status = smrf_store_find(&job, error, store, id);
    return status == SMRF_OK ? smrf_store_read_file(out, error, store, &job, file) : status;
}

smrf_status_t smrf_store_check_disk(smrf_error_t *error, const smrf_store_t *store,
                                    smrf_job_file_t file, size_t bytes)
{
    struct statvfs disk;
    if (statvfs(store->folder, &disk) != 0 || disk.f_blocks == 0)
        return SMRF_OK;
    const uint64_t share = (uint64_t)disk.f_blocks * disk.f_frsize / RESERVE_SHARE;
    const uint64_t wanted = store->options.min_free_bytes;
    const uint64_t reserve =
        (wanted < share ? wanted : share) / (file == SMRF_JOB_RESULT ? DATABASE_SHARE : 1);
    const uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    bytes = store->options.bucket ? 0 : bytes;
    if (free_bytes >= reserve + bytes)
        return SMRF_OK;
    return smrf_fail(error, SMRF_NO_SPACE, "disk_full",
                     "the disk has %.1f MB free, this job needs %.1f MB, and %.1f MB are kept in "
                     "reserve: free some space or delete jobs",
                     (double)free_bytes / 0x1p20, (double)bytes / 0x1p20, (double)reserve / 0x1p20);
}

static void spare_path(char path[PATH_MAX], const smrf_store_t *store)
{
    snprintf(path, PATH_MAX, "%s/spare", store->folder);
}

void smrf_store_keep_spare(const smrf_store_t *store)
{
    char path[PATH_MAX];
    spare_path(path, store);
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    if (posix_fallocate(file, 0, SPARE_BYTES) != 0)
        unlink(path);
    close(file);
}

void smrf_store_spend_spare(const smrf_store_t *store)
{
    char path[PATH_MAX];
    spare_path(path, store);
    unlink(path);
}

pthread_mutex_t *smrf_store_stripe(smrf_store_t *store, const char *id)
{
    unsigned sum = 0;
    for (; *id; id++)
        sum += (unsigned char)*id;
    return &store->stripes[sum % SMRF_STORE_STRIPES];
}
