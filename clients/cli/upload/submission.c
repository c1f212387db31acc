#include "clients/cli/upload/submission.h"

#include "core/base/numbers.h"
#include "proto/image/complete.h"

#include <string.h>

static smrf_status_t add_file(smrf_submission_t *submission, smrf_error_t *error, const char *part,
                              const char *path, const char *filename)
{
    smrf_buffer_t *file = &submission->files[submission->parts.count];
    const bool image = strcmp(part, "calib") != 0;
    smrf_status_t status =
        smrf_file_read(file, error, path, image ? SMRF_MAX_IMAGE_BYTES : SMRF_CALIB_MAX_BYTES);
    const smrf_bytes_t bytes = smrf_buffer_bytes(file);
    const bool both = strcmp(part, "pair") == 0;
    if (status == SMRF_OK && image)
        status = (both ? smrf_pair_check_complete
                       : smrf_image_check_complete)(error, (smrf_image_file_t){path, bytes});
    return status == SMRF_OK ? smrf_parts_add(&submission->parts, error, part, filename, bytes)
                             : status;
}

/* A view is named by its path below its side's folder, such as drive2/000001.png, which is what
 * exports then call the frame. Of a longer one than the daemon keeps, the end is sent. */
static smrf_status_t add_view(smrf_submission_t *submission, smrf_error_t *error, const char *part,
                              const char *path, const char *frame_name)
{
    const char *relative = strrchr(path, '/');
    for (const char *c = frame_name; *c; c++)
        if (*c == '/')
            relative = memrchr(path, '/', (size_t)(relative - path));
    const size_t size = strlen(++relative), room = sizeof submission->parts.items->filename - 1;
    return add_file(submission, error, part, path, relative + (size > room ? size - room : 0));
}

static smrf_status_t add_metadata(smrf_submission_t *submission, smrf_error_t *error,
                                  const char *name, json_t *given)
{
    smrf_buffer_t *text = &submission->files[submission->parts.count];
    json_t *metadata = json_pack("{so}", "name", smrf_json_text(name));
    json_object_update(metadata, given);
    smrf_json_write(text, metadata);
    if (text->failed)
        return smrf_fail_memory(error);
    return smrf_parts_add(&submission->parts, error, "metadata", "metadata",
                          smrf_buffer_bytes(text));
}

/* The key follows from the frame alone, so it is the same after any crash. The time is left out,
 * so that a copy of the folder is not taken for new frames. */
static void make_key(smrf_submission_t *submission, const char *name, const char *query)
{
    smrf_bytes_t pieces[SMRF_COUNT(submission->files) + 2] = {smrf_bytes_of(name),
                                                              smrf_bytes_of(query)};
    for (int i = 0; i < submission->parts.count; i++) {
        pieces[i + 2] = submission->parts.items[i].bytes;
        if (i < 2) {
            submission->contents[i] = smrf_digest(&pieces[i + 2], 1);
            pieces[i + 2] = smrf_bytes_of(submission->contents[i].hex);
        }
    }
    submission->key = smrf_digest(pieces, submission->parts.count + 2);
}

smrf_status_t smrf_submission_make(smrf_submission_t *submission, smrf_error_t *error,
                                   const smrf_spool_frame_t *frame,
                                   const smrf_submission_plan_t *plan)
{
    const smrf_dataset_item_t *files = frame->files;
    const char *const *calib = plan->calib[0] || plan->stored_camera ? plan->calib : files->calib;
    smrf_status_t status =
        add_view(submission, error, files->both_views ? "pair" : "left", files->left, files->name);
    if (status == SMRF_OK && files->right)
        status = add_view(submission, error, "right", files->right, files->name);
    for (int i = 0; i < SMRF_CALIB_MAX_FILES && calib[i] && status == SMRF_OK; i++)
        status = add_file(submission, error, "calib", calib[i], basename(calib[i]));
    if (status == SMRF_OK && files->mask)
        status = add_file(submission, error, "mask", files->mask, "mask");
    if (status == SMRF_OK)
        status = add_metadata(submission, error, files->name, plan->metadata);
    if (status != SMRF_OK)
        return status;
    make_key(submission, files->name, plan->query);

    /* A clock that was never set must not get the frame refused. */
    const long long seconds = frame->written.tv_sec;
    smrf_buffer_printf(&submission->path, "/v1/jobs?%scaptured_at=", plan->query);
    if (seconds > 0 && seconds <= UINT32_MAX)
        smrf_buffer_printf(&submission->path, "%lld.%09ld", seconds, frame->written.tv_nsec);
    return smrf_buffer_check(&submission->path, error);
}

void smrf_submission_release(smrf_submission_t *submission)
{
    for (int i = 0; i < SMRF_COUNT(submission->files); i++)
        smrf_buffer_release(&submission->files[i]);
    smrf_buffer_release(&submission->path);
    smrf_parts_release(&submission->parts);
}
