#include "proto/bytes/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

#define CHUNK_BYTES 65536

static smrf_status_t fail_reading(smrf_error_t *error, const smrf_archive_t *archive)
{
    const char *reason = archive_error_string(archive->reader);
    return archive_errno(archive->reader) == ENOMEM
               ? smrf_fail_memory(error)
               : smrf_fail(error, SMRF_MALFORMED, "bad_archive", "%s is not a whole archive: %s",
                           archive->what, reason ? reason : "it is cut short");
}

smrf_status_t smrf_archive_open(smrf_archive_t *archive, smrf_error_t *error, const char *what,
                                smrf_bytes_t bytes)
{
    *archive = (smrf_archive_t){archive_read_new(), what, NULL};
    if (!archive->reader || archive_read_support_format_zip_seekable(archive->reader) != 0 ||
        archive_read_support_format_tar(archive->reader) != 0)
        return smrf_fail_memory(error);
    return archive_read_open_memory(archive->reader, bytes.data, bytes.size) == ARCHIVE_OK
               ? smrf_archive_next(archive, error)
               : fail_reading(error, archive);
}

void smrf_archive_close(smrf_archive_t *archive)
{
    archive_read_free(archive->reader);
    *archive = (smrf_archive_t){0};
}

/* libarchive gives names in the thread's locale, and in "C" drops any that is not ASCII. */
smrf_status_t smrf_archive_next(smrf_archive_t *archive, smrf_error_t *error)
{
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    int code = ARCHIVE_OK;
    for (archive->path = NULL; !archive->path && (code == ARCHIVE_OK || code == ARCHIVE_WARN);) {
        struct archive_entry *entry;
        code = archive_read_next_header(archive->reader, &entry);
        if ((code == ARCHIVE_OK || code == ARCHIVE_WARN) &&
            archive_entry_filetype(entry) == AE_IFREG)
            archive->path = archive_entry_pathname(entry);
    }
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return archive->path || code == ARCHIVE_EOF ? SMRF_OK : fail_reading(error, archive);
}

smrf_status_t smrf_archive_read(smrf_buffer_t *out, smrf_error_t *error, smrf_archive_t *archive,
                                size_t max_bytes)
{
    for (const size_t start = out->size; out->size - start <= max_bytes;) {
        uint8_t *room = smrf_buffer_reserve(out, CHUNK_BYTES);
        if (!room)
            return smrf_fail_memory(error);
        const la_ssize_t count = archive_read_data(archive->reader, room, CHUNK_BYTES);
        if (count <= 0)
            return count == 0 ? SMRF_OK : fail_reading(error, archive);
        out->size += (size_t)count;
    }
    return smrf_fail(error, SMRF_TOO_LARGE, "archive_too_large",
                     "%.200s in %s unpacks to more than %zu MB", archive->path, archive->what,
                     max_bytes >> 20);
}
