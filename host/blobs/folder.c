#include "host/blobs/folder.h"

#include "host/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define SUBFOLDERS 256 /* names start with two hexadecimal digits */

static const char *path_of(char path[PATH_MAX], const smrf_blob_folder_t *folder, const char *name)
{
    snprintf(path, PATH_MAX, "%s/%.2s/%.63s", folder->root, name, name);
    return path;
}

static smrf_status_t fail_file(smrf_error_t *error, const char *verb)
{
    const smrf_status_t status = smrf_fail_file(error, verb, "the job's file");
    return error->status = status == SMRF_NOT_FOUND ? SMRF_INTERNAL : status;
}

/* A descriptor, or -1 and errno. */
static int open_subfolder(smrf_blob_folder_t *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%.2s", folder->root, name);
    smrf_error_t ignored;
    pthread_mutex_lock(&folder->creating);
    int opened = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0 && errno == ENOENT &&
        smrf_folder_create(&ignored, path, SMRF_FILE_DURABLE | SMRF_FILE_PRIVATE) == SMRF_OK)
        opened = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pthread_mutex_unlock(&folder->creating);
    return opened;
}

static smrf_status_t write_synced(smrf_error_t *error, const char *path, const smrf_bytes_t *pieces,
                                  int count)
{
    FILE *stream = fopen(path, "we");
    if (!stream)
        return fail_file(error, "create");
    bool good = true;
    for (int i = 0; good && i < count; i++)
        good = !pieces[i].size || fwrite(pieces[i].data, pieces[i].size, 1, stream) == 1;
    good = good && fflush(stream) == 0 && fdatasync(fileno(stream)) == 0;
    const smrf_status_t status = good ? SMRF_OK : fail_file(error, "write");
    fclose(stream);
    return status;
}

smrf_status_t smrf_blob_folder_write(smrf_error_t *error, smrf_blob_folder_t *folder,
                                     const char *name, const smrf_bytes_t *pieces, int count)
{
    const int subfolder = open_subfolder(folder, name);
    if (subfolder < 0)
        return fail_file(error, "create");
    char path[PATH_MAX];
    smrf_status_t status = write_synced(error, path_of(path, folder, name), pieces, count);
    if (status == SMRF_OK && fsync(subfolder) != 0)
        status = fail_file(error, "write");
    close(subfolder);
    return status;
}

smrf_status_t smrf_blob_folder_read(smrf_buffer_t *out, smrf_error_t *error,
                                    const smrf_blob_folder_t *folder, const char *name)
{
    char path[PATH_MAX];
    const smrf_status_t status =
        smrf_file_read(out, error, path_of(path, folder, name), SIZE_MAX / 2);
    if (status == SMRF_NOT_FOUND)
        return smrf_fail(error, SMRF_NOT_FOUND, "no_such_file", "there is no file %s", name);
    return status == SMRF_OK || status == SMRF_NO_MEMORY ? status : fail_file(error, "read");
}

bool smrf_blob_folder_has(const smrf_blob_folder_t *folder, const char *name)
{
    char path[PATH_MAX];
    return access(path_of(path, folder, name), F_OK) == 0;
}

bool smrf_blob_folder_remove(const smrf_blob_folder_t *folder, const char *name)
{
    char path[PATH_MAX];
    return unlink(path_of(path, folder, name)) == 0 || errno == ENOENT;
}

bool smrf_blob_folder_sync(const smrf_blob_folder_t *folder)
{
    bool synced = true;
    for (unsigned i = 0; synced && i < SUBFOLDERS; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%02x", folder->root, i);
        const int opened = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        synced = opened < 0 ? errno == ENOENT : fsync(opened) == 0;
        if (opened >= 0)
            close(opened);
    }
    return synced;
}

void smrf_blob_folder_uncache(const smrf_blob_folder_t *folder, const char *name)
{
    char path[PATH_MAX];
    const int opened = open(path_of(path, folder, name), O_RDONLY | O_CLOEXEC);
    if (opened < 0)
        return;
    posix_fadvise(opened, 0, 0, POSIX_FADV_DONTNEED);
    close(opened);
}

bool smrf_blob_folder_each(const smrf_blob_folder_t *folder,
                           bool (*visit)(void *data, const char *name), void *data)
{
    bool going = true;
    for (unsigned i = 0; going && i < SUBFOLDERS; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%02x", folder->root, i);
        DIR *entries = opendir(path);
        if (!entries)
            continue;
        for (const struct dirent *entry; going && (entry = readdir(entries));)
            going = entry->d_name[0] == '.' || visit(data, entry->d_name);
        closedir(entries);
    }
    return going;
}
