#include "proto/bytes/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#define FIXED_TIME 946728000 /* noon on 1 January 2000 */

static la_ssize_t on_write(struct archive *archive, void *out, const void *data, size_t size)
{
    (void)archive;
    smrf_buffer_append(out, data, size);
    return (la_ssize_t)size;
}

void smrf_zip_init(smrf_zip_t *zip, smrf_buffer_t *out)
{
    *zip = (smrf_zip_t){archive_write_new(), out};
    out->failed |= !zip->archive || archive_write_set_format_zip(zip->archive) != ARCHIVE_OK ||
                   archive_write_zip_set_compression_store(zip->archive) != ARCHIVE_OK ||
                   archive_write_set_bytes_per_block(zip->archive, 0) != ARCHIVE_OK ||
                   archive_write_open(zip->archive, out, NULL, on_write, NULL) != ARCHIVE_OK;
}

void smrf_zip_add(smrf_zip_t *zip, const char *path, smrf_bytes_t bytes)
{
    struct archive_entry *entry = zip->out->failed ? NULL : archive_entry_new();
    if (!entry) {
        zip->out->failed = true;
        return;
    }
    /* libarchive marks a name as UTF-8 only where the thread's locale is. */
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t before = uselocale(utf8);
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_mtime(entry, FIXED_TIME, 0);
    archive_entry_set_size(entry, (la_int64_t)bytes.size);
    const bool written = archive_write_header(zip->archive, entry) >= ARCHIVE_WARN &&
                         (!bytes.size || archive_write_data(zip->archive, bytes.data, bytes.size) ==
                                             (la_ssize_t)bytes.size);
    zip->out->failed |= !written;
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    archive_entry_free(entry);
}

void smrf_zip_finish(smrf_zip_t *zip)
{
    if (zip->archive && archive_write_free(zip->archive) != ARCHIVE_OK)
        zip->out->failed = true;
    zip->archive = NULL;
}
