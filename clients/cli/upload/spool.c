#include "clients/cli/upload/spool.h"

#include "clients/cli/common/flags.h"
#include "core/base/clock.h"
#include "proto/bytes/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOURNAL_TITLE "stereomrf-upload "
#define JOURNAL_VERSION 1
#define SPARE_LINES 1000 /* of frames that have gone, before the journal is written afresh */
#define WITHDRAWN "-"
#define HEX "%32[0-9a-f]"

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
    smrf_digest_t digest;
    sodium_bin2hex(digest.hex, sizeof digest.hex, sum, sizeof sum);
    return digest;
}

static bool same(smrf_digest_t first, smrf_digest_t second)
{
    return strcmp(first.hex, second.hex) == 0;
}

/* False for a line that a crash has cut short. A withdrawal gives a receipt with no job. */
static bool parse_receipt(smrf_receipt_t *read, const char *line)
{
    *read = (smrf_receipt_t){0};
    if (sscanf(line, HEX " " HEX " " HEX " " HEX " %32[0-9a-f-]", read->stamps[0].hex,
               read->stamps[1].hex, read->contents[0].hex, read->contents[1].hex, read->job) != 5)
        return false;
    if (strcmp(read->job, WITHDRAWN) != 0)
        return strlen(read->job) == SMRF_DIGEST_LENGTH;
    *read->job = 0;
    return true;
}

static smrf_status_t parse_journal(smrf_spool_t *spool, smrf_error_t *error, char *text)
{
    spool->receipts = json_object();
    char *rest = NULL;
    for (const char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const size_t title = strlen(JOURNAL_TITLE);
        if (strncmp(line, JOURNAL_TITLE, title) == 0 &&
            strtol(line + title, NULL, 10) > JOURNAL_VERSION)
            return smrf_fail(error, SMRF_UNSUPPORTED, "newer_format",
                             "%s has format %.8s, and this program reads up to %d: upgrade it",
                             spool->journal_path, line + title, JOURNAL_VERSION);
        smrf_receipt_t read;
        if (parse_receipt(&read, line) && json_object_set_new(spool->receipts, read.stamps[0].hex,
                                                              json_string_nocheck(line)) != 0)
            return smrf_fail_memory(error);
    }
    return SMRF_OK;
}

smrf_status_t smrf_spool_open(smrf_spool_t *spool, smrf_error_t *error, const char *folder,
                              const char *journal_path, const char *destination)
{
    spool->folder = folder;
    spool->destination = destination;
    spool->journal_lines = -1;
    if ((spool->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return smrf_fail_file(error, "open", folder);
    if (flock(spool->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return smrf_fail(error, SMRF_CONFLICT, "spool_in_use", "another upload is reading %s",
                         folder);
    if (sodium_init() < 0)
        return smrf_fail(error, SMRF_INTERNAL, "no_randomness", "libsodium cannot start");
    smrf_folder_remove_partial(folder);

    smrf_status_t status =
        *journal_path
            ? smrf_path_format(spool->journal_path, error, "%s", journal_path)
            : smrf_path_format(spool->journal_path, error, "%s/.stereomrf-upload", folder);
    smrf_buffer_t text = {0};
    if (status == SMRF_OK)
        status = smrf_file_read(&text, error, spool->journal_path, SIZE_MAX / 2);

    /* It will be replaced, so it must not be a file of some other kind, named by mistake. */
    if (status == SMRF_OK && *journal_path && text.size &&
        !smrf_bytes_start_with(smrf_buffer_bytes(&text), JOURNAL_TITLE))
        status = smrf_fail(error, SMRF_UNUSABLE, "not_a_journal", "%s is not an upload journal",
                           journal_path);
    if (status == SMRF_OK)
        status = parse_journal(spool, error, (char *)text.data);
    smrf_buffer_release(&text);
    return status == SMRF_NOT_FOUND ? SMRF_OK : status;
}

void smrf_spool_close(smrf_spool_t *spool)
{
    if (spool->lock > 0)
        close(spool->lock);
    json_decref(spool->receipts);
    smrf_arena_release(&spool->memory);
}

static void warn_once(smrf_spool_t *spool, const smrf_error_t *error)
{
    if (!spool->warned)
        smrf_cli_say("stereomrf: %s; after a restart frames will be sent again, but not stored "
                     "twice (--journal names another file)",
                     error->detail);
    spool->warned = true;
}

static void write_receipt(smrf_buffer_t *out, const smrf_receipt_t *receipt)
{
    smrf_buffer_printf(out, "%s %s %s %s %s\n", receipt->stamps[0].hex, receipt->stamps[1].hex,
                       receipt->contents[0].hex, receipt->contents[1].hex,
                       *receipt->job ? receipt->job : WITHDRAWN);
}

static void rewrite_journal(smrf_spool_t *spool)
{
    smrf_buffer_t text = {0};
    smrf_buffer_printf(&text, JOURNAL_TITLE "%d\n", JOURNAL_VERSION);
    spool->journal_lines = 0;
    for (int i = 0; i < spool->count; i++) {
        if (*spool->frames[i].receipt.job && !spool->frames[i].removed) {
            write_receipt(&text, &spool->frames[i].receipt);
            spool->journal_lines++;
        }
    }
    smrf_error_t error;
    if (smrf_buffer_check(&text, &error) != SMRF_OK ||
        smrf_file_write(&error, spool->journal_path, smrf_buffer_bytes(&text), 0) != SMRF_OK)
        warn_once(spool, &error);
    smrf_buffer_release(&text);
}

/* The first line of a run rewrites the journal, and so does one that finds it half out of date. */
void smrf_spool_record(smrf_spool_t *spool, const smrf_spool_frame_t *frame)
{
    if (spool->journal_lines < 0 || spool->journal_lines > 2L * spool->count + SPARE_LINES) {
        rewrite_journal(spool);
        return;
    }
    smrf_buffer_t line = {0};
    write_receipt(&line, &frame->receipt);
    const int file = open(spool->journal_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || write(file, line.data, line.size) != (ssize_t)line.size) {
        smrf_error_t error;
        smrf_fail_file(&error, "write", spool->journal_path);
        warn_once(spool, &error);
    }
    if (file >= 0)
        close(file);
    spool->journal_lines++;
    smrf_buffer_release(&line);
}

static smrf_digest_t stamp(struct stat *facts, const smrf_spool_t *spool, const char *name,
                           const char *path)
{
    if (!path || stat(path, facts) != 0)
        return (smrf_digest_t){""};
    const int64_t numbers[] = {facts->st_size, facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec};
    const smrf_bytes_t pieces[] = {smrf_bytes_of(spool->destination),
                                   smrf_bytes_of(name),
                                   {(const uint8_t *)numbers, sizeof numbers}};
    return smrf_digest(pieces, 3);
}

static smrf_spool_frame_t look_at(const smrf_spool_t *spool, const smrf_dataset_item_t *files)
{
    smrf_spool_frame_t frame = {.files = files, .seen_ms = smrf_now_ms()};
    struct stat left = {0}, right;
    frame.receipt.stamps[0] = stamp(&left, spool, files->name, files->left);
    frame.receipt.stamps[1] = files->both_views ? frame.receipt.stamps[0]
                                                : stamp(&right, spool, files->name, files->right);
    frame.written = left.st_mtim;
    return frame;
}

/* A sent frame is still itself without its right image, which is the first to be removed. */
static bool is_for(const smrf_receipt_t *known, const smrf_spool_frame_t *frame)
{
    const smrf_digest_t *stamps = frame->receipt.stamps;
    return same(known->stamps[0], stamps[0]) &&
           (same(known->stamps[1], stamps[1]) || (*known->job && !*stamps[1].hex));
}

bool smrf_spool_unchanged(const smrf_spool_t *spool, const smrf_spool_frame_t *frame)
{
    const smrf_spool_frame_t now = look_at(spool, frame->files);
    return is_for(&frame->receipt, &now);
}

static int compare_names(const void *name, const void *frame)
{
    return strcmp(name, ((const smrf_spool_frame_t *)frame)->files->name);
}

static smrf_spool_frame_t recognise(const smrf_spool_t *spool, const smrf_dataset_item_t *files)
{
    smrf_spool_frame_t frame = look_at(spool, files);
    const smrf_spool_frame_t *before =
        spool->count
            ? bsearch(files->name, spool->frames, (size_t)spool->count, sizeof frame, compare_names)
            : NULL;
    const char *line =
        json_string_value(json_object_get(spool->receipts, frame.receipt.stamps[0].hex));
    smrf_receipt_t receipt;
    if (before && !before->removed && is_for(&before->receipt, &frame))
        frame = *before;
    else if (line && parse_receipt(&receipt, line) && is_for(&receipt, &frame))
        frame.receipt = receipt;
    frame.files = files;
    return frame;
}

smrf_status_t smrf_spool_scan(smrf_spool_t *spool, smrf_error_t *error)
{
    smrf_arena_t memory = {0};
    smrf_listing_t listing;
    smrf_spool_frame_t *frames = NULL;
    smrf_status_t status = smrf_layout_list(&listing, error, &memory, spool->folder, NULL);
    if (status == SMRF_OK && !(frames = SMRF_NEW(&memory, smrf_spool_frame_t, listing.count + 1)))
        status = smrf_fail_memory(error);
    if (status != SMRF_OK) {
        smrf_arena_release(&memory);
        return status;
    }
    for (int i = 0; i < listing.count; i++)
        frames[i] = recognise(spool, &listing.items[i]);
    json_decref(spool->receipts);
    spool->receipts = NULL;
    smrf_arena_release(&spool->memory);
    spool->memory = memory;
    spool->frames = frames;
    spool->count = listing.count;
    return SMRF_OK;
}

static smrf_status_t fail_changed(smrf_error_t *error, const char *path)
{
    return smrf_fail(error, SMRF_STALE, "frame_changed", "%s has changed", path);
}

static smrf_status_t hash_file(char hex[SMRF_SHA256_LENGTH + 1], smrf_error_t *error,
                               const char *path, smrf_digest_t sent)
{
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_file_read(&file, error, path, SMRF_MAX_IMAGE_BYTES);
    const smrf_bytes_t bytes = smrf_buffer_bytes(&file);
    if (status == SMRF_OK && !same(smrf_digest(&bytes, 1), sent))
        status = fail_changed(error, path);
    if (status == SMRF_OK) {
        uint8_t sum[crypto_hash_sha256_BYTES];
        crypto_hash_sha256(sum, bytes.data, bytes.size);
        sodium_bin2hex(hex, SMRF_SHA256_LENGTH + 1, sum, sizeof sum);
    }
    smrf_buffer_release(&file);
    return status;
}

smrf_status_t smrf_spool_hash(char sums[2][SMRF_SHA256_LENGTH + 1], smrf_error_t *error,
                              const smrf_spool_frame_t *frame)
{
    const char *paths[] = {frame->files->left, frame->files->right};
    smrf_status_t status = SMRF_OK;
    for (int side = 0; side < 2 && status == SMRF_OK; side++) {
        *sums[side] = 0;
        if (paths[side])
            status = hash_file(sums[side], error, paths[side], frame->receipt.contents[side]);
    }
    return status;
}

smrf_status_t smrf_spool_remove(smrf_error_t *error, const smrf_spool_t *spool,
                                smrf_spool_frame_t *frame)
{
    if (!smrf_spool_unchanged(spool, frame))
        return fail_changed(error, frame->files->name);
    const char *paths[] = {frame->files->left, frame->files->right};
    for (int side = 1; side >= 0; side--)
        if (paths[side] && unlink(paths[side]) != 0)
            return smrf_fail_file(error, "remove", paths[side]);
    frame->removed = true;
    return SMRF_OK;
}
