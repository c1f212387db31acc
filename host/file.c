#include "host/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL ".partial-"
#define READ_BYTES ((size_t)64 << 10)

smrf_status_t smrf_fail_file(smrf_error_t *error, const char *verb, const char *path)
{
    const int cause = errno;
    char text[128];
    const char *reason = strerror_r(cause, text, sizeof text);
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return smrf_fail(error, SMRF_NO_SPACE, "disk_full", "cannot %s %s: %s", verb, path, reason);
    if (cause == EMFILE || cause == ENFILE)
        return smrf_fail(error, SMRF_BUSY, "too_many_files", "cannot %s %s: %s", verb, path,
                         reason);
    if (cause == ENOENT)
        return smrf_fail(error, SMRF_NOT_FOUND, "no_such_file", "cannot %s %s: %s", verb, path,
                         reason);
    return smrf_fail(error, SMRF_INTERNAL, "file_error", "cannot %s %s: %s", verb, path, reason);
}

smrf_status_t smrf_path_format(char path[PATH_MAX], smrf_error_t *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (size >= 0 && size < PATH_MAX)
        return SMRF_OK;
    return smrf_fail(error, SMRF_TOO_LARGE, "path_too_long",
                     "the path that starts %.80s is longer than %d bytes", path, PATH_MAX - 1);
}

static smrf_status_t read_all(smrf_buffer_t *out, smrf_error_t *error, int file, const char *path,
                              size_t max_bytes)
{
    struct stat facts;
    const size_t stated = fstat(file, &facts) == 0 ? (size_t)facts.st_size : 0;
    for (size_t total = 0; total <= max_bytes && stated <= max_bytes;) {
        const size_t room = total <= stated && stated ? stated - total + 1 : READ_BYTES;
        uint8_t *end = smrf_buffer_reserve(out, room);
        if (!end)
            return smrf_fail_memory(error);
        const ssize_t count = read(file, end, room);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return smrf_fail_file(error, "read", path);
        end[count] = 0;
        if (count == 0)
            return SMRF_OK;
        out->size += (size_t)count;
        total += (size_t)count;
    }
    return smrf_fail(error, SMRF_TOO_LARGE, "file_too_large",
                     "%s is larger than the limit of %zu bytes", path, max_bytes);
}

smrf_status_t smrf_file_read(smrf_buffer_t *out, smrf_error_t *error, const char *path,
                             size_t max_bytes)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return smrf_fail_file(error, "read", path);
    const smrf_status_t status = read_all(out, error, file, path, max_bytes);
    close(file);
    return status;
}

static bool write_all(int file, smrf_bytes_t bytes)
{
    while (bytes.size) {
        const ssize_t count = write(file, bytes.data, bytes.size);
        if (count < 0 && errno != EINTR)
            return false;
        bytes = smrf_bytes_after(bytes, count < 0 ? 0 : (size_t)count);
    }
    return true;
}

/* Closes the file, and keeps the errno of the first failure. */
static bool finish(int file, bool good)
{
    const int cause = errno;
    const bool closed = close(file) == 0;
    if (!good)
        errno = cause;
    return good && closed;
}

static const char *parent_of(char copy[PATH_MAX], const char *path)
{
    snprintf(copy, PATH_MAX, "%s", path);
    return dirname(copy);
}

static bool sync_parent(const char *path)
{
    char copy[PATH_MAX];
    const int folder = open(parent_of(copy, path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && finish(folder, fsync(folder) == 0);
}

/* What sudo writes into a service's folder must stay readable by that service. */
static bool adopt_owner(const char *path, unsigned flags)
{
    char copy[PATH_MAX];
    struct stat folder;
    return !(flags & SMRF_FILE_PRIVATE) || geteuid() != 0 ||
           (stat(parent_of(copy, path), &folder) == 0 &&
            (folder.st_uid == 0 || lchown(path, folder.st_uid, folder.st_gid) == 0));
}

static smrf_status_t replace(smrf_error_t *error, const char *path, smrf_bytes_t bytes,
                             unsigned flags)
{
    unsigned long long noise = 0;
    if (getentropy(&noise, sizeof noise) != 0)
        return smrf_fail_file(error, "write", path);
    char copy[PATH_MAX], hidden[PATH_MAX];
    const smrf_status_t status =
        smrf_path_format(hidden, error, "%s/" PARTIAL "%llx", parent_of(copy, path), noise);
    if (status != SMRF_OK)
        return status;
    const bool durable = flags & SMRF_FILE_DURABLE;
    const int file = open(hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          flags & SMRF_FILE_PRIVATE ? 0600 : 0666);
    flock(file, LOCK_EX); /* tells smrf_folder_remove_partial that its writer lives */
    const bool written = file >= 0 && adopt_owner(hidden, flags) && write_all(file, bytes) &&
                         (!durable || fsync(file) == 0);
    if (file >= 0 && finish(file, written) && rename(hidden, path) == 0 &&
        (!durable || sync_parent(path)))
        return SMRF_OK;
    const smrf_status_t failure = smrf_fail_file(error, "write", path);
    unlink(hidden);
    return failure;
}

smrf_status_t smrf_file_write(smrf_error_t *error, const char *path, smrf_bytes_t bytes,
                              unsigned flags)
{
    /* A rename would replace a link, a device or a pipe, such as /dev/stdout, and not write to it.
     */
    struct stat facts;
    if ((flags & SMRF_FILE_PRIVATE) || lstat(path, &facts) != 0 || S_ISREG(facts.st_mode))
        return replace(error, path, bytes, flags);
    char target[PATH_MAX];
    if (realpath(path, target) && stat(target, &facts) == 0 && S_ISREG(facts.st_mode))
        return replace(error, target, bytes, flags);
    const int stream = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    const bool sent = stream >= 0 && finish(stream, write_all(stream, bytes));
    return sent ? SMRF_OK : smrf_fail_file(error, "write", path);
}

static bool is_partial(const char *name)
{
    const size_t prefix = strlen(PARTIAL);
    return strncmp(name, PARTIAL, prefix) == 0 &&
           !name[prefix + strspn(name + prefix, "0123456789abcdef")];
}

void smrf_folder_remove_partial(const char *path)
{
    DIR *entries = opendir(path);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (!is_partial(entry->d_name))
            continue;
        const int file =
            openat(dirfd(entries), entry->d_name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
        if (file < 0)
            continue;
        if (flock(file, LOCK_EX | LOCK_NB) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
        close(file);
    }
    closedir(entries);
}

smrf_status_t smrf_file_remove(smrf_error_t *error, const char *path)
{
    return unlink(path) == 0 && sync_parent(path) ? SMRF_OK : smrf_fail_file(error, "remove", path);
}

smrf_status_t smrf_folder_create(smrf_error_t *error, const char *path, unsigned flags)
{
    char prefix[PATH_MAX];
    const smrf_status_t status = smrf_path_format(prefix, error, "%s", path);
    if (status != SMRF_OK)
        return status;
    const size_t size = strlen(path);
    for (size_t end = size ? 1 : 0; end <= size; end++) {
        if (end < size && path[end] != '/')
            continue;
        prefix[end] = 0;
        struct stat facts;
        if (mkdir(prefix, flags & SMRF_FILE_PRIVATE ? 0700 : 0777) == 0) {
            if (!adopt_owner(prefix, flags) ||
                ((flags & SMRF_FILE_DURABLE) && !sync_parent(prefix)))
                return smrf_fail_file(error, "create", prefix);
        } else if (errno != EEXIST || stat(prefix, &facts) != 0 || !S_ISDIR(facts.st_mode)) {
            return smrf_fail_file(error, "create", prefix);
        }
        prefix[end] = path[end];
    }
    return SMRF_OK;
}
