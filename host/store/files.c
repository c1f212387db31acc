/* The files of a job: frames/AB/ID.inputs and frames/AB/ID.result, where AB starts its id. */
#include "host/file.h"
#include "host/store/private.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RESERVE_SHARE 20      /* the reserve is at most one part in this many of the disk */
#define DATABASE_SHARE 8      /* results leave one part in this many of the reserve */
#define SPARE_BYTES (2 << 20) /* more than a checkpoint can add to the database */

static void folder_path(char path[PATH_MAX], const smrf_store_t *store, const char *id)
{
    snprintf(path, PATH_MAX, "%s/frames/%.2s", store->folder, id);
}

static void file_path(char path[PATH_MAX], const smrf_store_t *store, const char *id,
                      smrf_job_file_t file)
{
    snprintf(path, PATH_MAX, "%s/frames/%.2s/%.32s.%s", store->folder, id, id,
             file == SMRF_JOB_INPUTS ? "inputs" : "result");
}

/* Clients see these errors, so they leave out where the data folder is. */
static smrf_status_t fail_file(smrf_error_t *error, const char *verb)
{
    const smrf_status_t status = smrf_fail_file(error, verb, "the job's file");
    return error->status = status == SMRF_NOT_FOUND ? SMRF_INTERNAL : status;
}

smrf_status_t smrf_store_make_folder(smrf_error_t *error, const smrf_store_t *store, const char *id)
{
    char path[PATH_MAX];
    folder_path(path, store, id);
    if (access(path, F_OK) == 0 ||
        smrf_folder_create(error, path, SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE) == SMRF_OK)
        return SMRF_OK;
    return fail_file(error, "create");
}

static bool put(FILE *stream, smrf_bytes_t bytes)
{
    return !bytes.size || fwrite(bytes.data, bytes.size, 1, stream) == 1;
}

static smrf_status_t write_synced(smrf_error_t *error, const char *path, smrf_bytes_t head,
                                  const smrf_parts_t *parts)
{
    FILE *stream = fopen(path, "we");
    if (!stream)
        return fail_file(error, "create");
    bool good = put(stream, head);
    for (int i = 0; good && parts && i < parts->count; i++)
        good = put(stream, parts->items[i].bytes);
    good = good && fflush(stream) == 0 && fdatasync(fileno(stream)) == 0;
    const smrf_status_t status = good ? SMRF_OK : fail_file(error, "write");
    fclose(stream);
    return status;
}

/* A finished job is seldom read again. Left in the page cache, a fleet's frames would push out the
 * database and have the kernel find fresh pages for each upload, which doubles its cost. */
static void uncache(const smrf_store_t *store, const char *id, smrf_job_file_t file)
{
    char path[PATH_MAX];
    file_path(path, store, id, file);
    const int opened = open(path, O_RDONLY | O_CLOEXEC);
    if (opened < 0)
        return;
    posix_fadvise(opened, 0, 0, POSIX_FADV_DONTNEED);
    close(opened);
}

smrf_status_t smrf_store_write(smrf_error_t *error, const smrf_store_t *store, const char *id,
                               smrf_job_file_t file, smrf_bytes_t head, const smrf_parts_t *parts)
{
    char path[PATH_MAX];
    folder_path(path, store, id);
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail_file(error, "create");
    file_path(path, store, id, file);
    smrf_status_t status = write_synced(error, path, head, parts);
    if (status == SMRF_OK && fsync(folder) != 0)
        status = fail_file(error, "write");
    close(folder);
    if (file == SMRF_JOB_RESULT) {
        uncache(store, id, SMRF_JOB_INPUTS);
        uncache(store, id, SMRF_JOB_RESULT);
    }
    return status;
}

void smrf_store_unlink(const smrf_store_t *store, const char *id, smrf_job_file_t file)
{
    char path[PATH_MAX];
    file_path(path, store, id, file);
    unlink(path);
}

smrf_status_t smrf_store_read(smrf_buffer_t *out, smrf_error_t *error, smrf_store_t *store,
                              const char *id, smrf_job_file_t file)
{
    char path[PATH_MAX];
    file_path(path, store, id, file);
    const smrf_status_t status = smrf_file_read(out, error, path, SIZE_MAX / 2);
    if (status == SMRF_OK || status == SMRF_NO_MEMORY)
        return status;
    if (status != SMRF_NOT_FOUND)
        return fail_file(error, "read");
    smrf_job_t job;
    if (smrf_store_find(&job, error, store, id) != SMRF_OK)
        return error->status;
    return smrf_fail(error, SMRF_INTERNAL, "job_damaged", "a file of job %s is missing", id);
}

smrf_status_t smrf_store_check_disk(smrf_error_t *error, const smrf_store_t *store,
                                    smrf_job_file_t file, size_t bytes)
{
    struct statvfs disk;
    if (statvfs(store->folder, &disk) != 0 || disk.f_blocks == 0)
        return SMRF_OK;
    const uint64_t share = (uint64_t)disk.f_blocks * disk.f_frsize / RESERVE_SHARE;
    const uint64_t wanted = store->limits.min_free_bytes;
    const uint64_t reserve =
        (wanted < share ? wanted : share) / (file == SMRF_JOB_RESULT ? DATABASE_SHARE : 1);
    const uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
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
