#include "clients/cli/upload/spool.h"

#include "core/base/clock.h"
#include "proto/bytes/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPARE_LINES 1000 /* of frames that have gone, before the journal is written afresh */

static bool same(smrf_digest_t first, smrf_digest_t second)
{
    return strcmp(first.hex, second.hex) == 0;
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
    smrf_folder_remove_partial(folder);
    char usual[PATH_MAX];
    const smrf_status_t status = smrf_path_format(usual, error, "%s/.stereomrf-upload", folder);
    return status == SMRF_OK ? smrf_journal_open(&spool->journal, error, journal_path, usual)
                             : status;
}

void smrf_spool_close(smrf_spool_t *spool)
{
    if (spool->lock > 0)
        close(spool->lock);
    smrf_journal_close(&spool->journal);
    smrf_arena_release(&spool->memory);
}

static void rewrite_journal(smrf_spool_t *spool)
{
    smrf_buffer_t lines = {0};
    spool->journal_lines = 0;
    for (int i = 0; i < spool->count; i++) {
        const smrf_spool_frame_t *frame = &spool->frames[i];
        if ((*frame->receipt.job || frame->receipt.skipped) && !frame->removed) {
            smrf_receipt_write(&lines, &frame->receipt);
            spool->journal_lines++;
        }
    }
    smrf_journal_replace(&spool->journal, &lines);
}

/* The first line of a run rewrites the journal, and so does one that finds it half out of date. */
void smrf_spool_record(smrf_spool_t *spool, const smrf_spool_frame_t *frame)
{
    if (spool->journal_lines < 0 || spool->journal_lines > 2L * spool->count + SPARE_LINES) {
        rewrite_journal(spool);
        return;
    }
    smrf_journal_append(&spool->journal, &frame->receipt);
    spool->journal_lines++;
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

/* A sent or skipped frame is still itself without its right image, which is the first to be
 * removed. */
static bool is_for(const smrf_receipt_t *known, const smrf_spool_frame_t *frame)
{
    const smrf_digest_t *stamps = frame->receipt.stamps;
    return same(known->stamps[0], stamps[0]) &&
           (same(known->stamps[1], stamps[1]) ||
            ((*known->job || known->skipped) && !*stamps[1].hex));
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
    smrf_receipt_t receipt;
    if (before && !before->removed && is_for(&before->receipt, &frame))
        frame = *before;
    else if (smrf_journal_find(&receipt, &spool->journal, frame.receipt.stamps[0]) &&
             is_for(&receipt, &frame))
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
    smrf_journal_close(&spool->journal);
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

static smrf_status_t hash_file(smrf_digest_t *sum, smrf_error_t *error, const char *path,
                               smrf_digest_t sent)
{
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_file_read(&file, error, path, SMRF_MAX_IMAGE_BYTES);
    const smrf_bytes_t bytes = smrf_buffer_bytes(&file);
    if (status == SMRF_OK && !same(smrf_digest(&bytes, 1), sent))
        status = fail_changed(error, path);
    if (status == SMRF_OK)
        *sum = smrf_short_sha256(bytes);
    smrf_buffer_release(&file);
    return status;
}

smrf_status_t smrf_spool_hash(smrf_digest_t sums[2], smrf_error_t *error,
                              const smrf_spool_frame_t *frame)
{
    const char *paths[] = {frame->files->left, frame->files->right};
    smrf_status_t status = SMRF_OK;
    for (int side = 0; side < 2 && status == SMRF_OK; side++) {
        *sums[side].hex = 0;
        if (paths[side])
            status = hash_file(&sums[side], error, paths[side], frame->receipt.contents[side]);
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
