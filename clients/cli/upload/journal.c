#include "clients/cli/upload/journal.h"

#include "clients/cli/common/flags.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TITLE "stereomrf-upload "
#define VERSION 1 /* whose first reader ignores skipped frames and the sums of blurred ones */
#define WITHDRAWN "-"
#define SKIPPED "skipped"
#define HEX "%32[0-9a-f]"

static smrf_digest_t digest_of(const uint8_t sum[SMRF_DIGEST_LENGTH / 2])
{
    smrf_digest_t digest;
    sodium_bin2hex(digest.hex, sizeof digest.hex, sum, SMRF_DIGEST_LENGTH / 2);
    return digest;
}

smrf_digest_t smrf_digest(const smrf_bytes_t *pieces, int count)
{
    uint8_t sum[SMRF_DIGEST_LENGTH / 2];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof sum);
    for (int i = 0; i < count; i++) {
        const uint64_t size = pieces[i].size;
        crypto_generichash_update(&state, (const uint8_t *)&size, sizeof size);
        crypto_generichash_update(&state, pieces[i].data, size);
    }
    crypto_generichash_final(&state, sum, sizeof sum);
    return digest_of(sum);
}

smrf_digest_t smrf_short_sha256(smrf_bytes_t bytes)
{
    uint8_t sum[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(sum, bytes.data, bytes.size);
    return digest_of(sum);
}

/* False for a line that a crash has cut short. A withdrawal gives a receipt with no job. */
static bool parse_receipt(smrf_receipt_t *read, const char *line)
{
    *read = (smrf_receipt_t){0};
    const int words =
        sscanf(line, HEX " " HEX " " HEX " " HEX " %32s " HEX " " HEX, read->stamps[0].hex,
               read->stamps[1].hex, read->contents[0].hex, read->contents[1].hex, read->job,
               read->blurred[0].hex, read->blurred[1].hex);
    if (words != 5 && strlen(read->blurred[1].hex) != SMRF_DIGEST_LENGTH)
        return false;
    read->skipped = strcmp(read->job, SKIPPED) == 0;
    if (!read->skipped && strcmp(read->job, WITHDRAWN) != 0)
        return strspn(read->job, "0123456789abcdef") == SMRF_DIGEST_LENGTH;
    *read->job = 0;
    return true;
}

static smrf_status_t parse_lines(smrf_journal_t *journal, smrf_error_t *error, char *text)
{
    journal->lines = json_object();
    char *rest = NULL;
    for (const char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const size_t title = strlen(TITLE);
        if (strncmp(line, TITLE, title) == 0 && strtol(line + title, NULL, 10) > VERSION)
            return smrf_fail(error, SMRF_UNSUPPORTED, "newer_format",
                             "%s has format %.8s, and this program reads up to %d: upgrade it",
                             journal->path, line + title, VERSION);
        smrf_receipt_t read;
        if (parse_receipt(&read, line) &&
            json_object_set_new(journal->lines, read.stamps[0].hex, json_string_nocheck(line)) != 0)
            return smrf_fail_memory(error);
    }
    return SMRF_OK;
}

smrf_status_t smrf_journal_open(smrf_journal_t *journal, smrf_error_t *error, const char *named,
                                const char *usual)
{
    if (sodium_init() < 0)
        return smrf_fail(error, SMRF_INTERNAL, "no_randomness", "libsodium cannot start");
    smrf_status_t status = smrf_path_format(journal->path, error, "%s", *named ? named : usual);
    smrf_buffer_t text = {0};
    if (status == SMRF_OK)
        status = smrf_file_read(&text, error, journal->path, SIZE_MAX / 2);

    /* It will be written, so it must not be a file of some other kind, named by mistake. */
    if (status == SMRF_OK && *named && text.size &&
        !smrf_bytes_start_with(smrf_buffer_bytes(&text), TITLE))
        status =
            smrf_fail(error, SMRF_UNUSABLE, "not_a_journal", "%s is not an upload journal", named);
    if (status == SMRF_OK)
        status = parse_lines(journal, error, (char *)text.data);
    smrf_buffer_release(&text);
    return status == SMRF_NOT_FOUND ? SMRF_OK : status;
}

void smrf_journal_close(smrf_journal_t *journal)
{
    json_decref(journal->lines);
    journal->lines = NULL;
}

bool smrf_journal_find(smrf_receipt_t *receipt, const smrf_journal_t *journal, smrf_digest_t stamp)
{
    const char *line = json_string_value(json_object_get(journal->lines, stamp.hex));
    return line && parse_receipt(receipt, line);
}

static void warn_once(smrf_journal_t *journal, const smrf_error_t *error)
{
    if (!journal->warned)
        smrf_cli_say("stereomrf: %s; after a restart frames will be sent again, but not stored "
                     "twice (--journal names another file)",
                     error->detail);
    journal->warned = true;
}

void smrf_receipt_write(smrf_buffer_t *lines, const smrf_receipt_t *receipt)
{
    const char *no_job = receipt->skipped ? SKIPPED : WITHDRAWN;
    smrf_buffer_printf(lines, "%s %s %s %s %s", receipt->stamps[0].hex, receipt->stamps[1].hex,
                       receipt->contents[0].hex, receipt->contents[1].hex,
                       *receipt->job ? receipt->job : no_job);
    if (*receipt->blurred[0].hex)
        smrf_buffer_printf(lines, " %s %s", receipt->blurred[0].hex, receipt->blurred[1].hex);
    smrf_buffer_puts(lines, "\n");
}

void smrf_journal_replace(smrf_journal_t *journal, smrf_buffer_t *lines)
{
    smrf_buffer_t text = {.failed = lines->failed};
    smrf_buffer_printf(&text, TITLE "%d\n%s", VERSION, lines->size ? (char *)lines->data : "");
    smrf_error_t error;
    if (smrf_buffer_check(&text, &error) != SMRF_OK ||
        smrf_file_write(&error, journal->path, smrf_buffer_bytes(&text), 0) != SMRF_OK)
        warn_once(journal, &error);
    smrf_buffer_release(&text);
    smrf_buffer_release(lines);
}

void smrf_journal_append(smrf_journal_t *journal, const smrf_receipt_t *receipt)
{
    smrf_buffer_t text = {0};
    const int file = open(journal->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file >= 0 && lseek(file, 0, SEEK_END) == 0)
        smrf_buffer_printf(&text, TITLE "%d\n", VERSION);
    smrf_receipt_write(&text, receipt);
    if (file < 0 || write(file, text.data, text.size) != (ssize_t)text.size) {
        smrf_error_t error;
        smrf_fail_file(&error, "write", journal->path);
        warn_once(journal, &error);
    }
    if (file >= 0)
        close(file);
    smrf_buffer_release(&text);
}
