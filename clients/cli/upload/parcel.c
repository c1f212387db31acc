#include "clients/cli/upload/parcel.h"

#include "core/base/numbers.h"
#include "proto/image/complete.h"

#include <string.h>

/* Accepts NULL for the path. */
static smrf_status_t add_file(smrf_parcel_t *parcel, smrf_error_t *error, const char *name,
                              const char *path)
{
    if (!path)
        return SMRF_OK;
    smrf_buffer_t *file = &parcel->files[parcel->parts.count];
    const bool image = strcmp(name, "calib") != 0;
    if (smrf_file_read(file, error, path, image ? SMRF_MAX_IMAGE_BYTES : SMRF_CALIB_MAX_BYTES) !=
        SMRF_OK)
        return error->status;
    const smrf_bytes_t bytes = smrf_buffer_bytes(file);
    if (image && smrf_image_check_complete(error, (smrf_image_file_t){path, bytes}) != SMRF_OK)
        return error->status;
    return smrf_parts_add(&parcel->parts, error, name, NULL, bytes);
}

static smrf_status_t add_metadata(smrf_parcel_t *parcel, smrf_error_t *error, const char *name,
                                  json_t *given)
{
    smrf_buffer_t *text = &parcel->files[parcel->parts.count];
    json_t *metadata = json_pack("{so}", "name", smrf_json_text(name));
    json_object_update(metadata, given);
    smrf_json_write(text, metadata);
    if (smrf_buffer_check(text, error) != SMRF_OK)
        return error->status;
    return smrf_parts_add(&parcel->parts, error, "metadata", NULL, smrf_buffer_bytes(text));
}

/* The key follows from the frame alone, so it is the same after any crash. The time is left out,
 * so that a copy of the folder is not taken for new frames. */
static void make_key(smrf_parcel_t *parcel, const char *name, const char *query)
{
    smrf_bytes_t pieces[SMRF_COUNT(parcel->files) + 2] = {smrf_bytes_of(name),
                                                          smrf_bytes_of(query)};
    for (int i = 0; i < parcel->parts.count; i++) {
        pieces[i + 2] = parcel->parts.items[i].bytes;
        if (i < 2) {
            parcel->contents[i] = smrf_digest(&pieces[i + 2], 1);
            pieces[i + 2] = smrf_bytes_of(parcel->contents[i].hex);
        }
    }
    parcel->key = smrf_digest(pieces, parcel->parts.count + 2);
}

smrf_status_t smrf_parcel_make(smrf_parcel_t *parcel, smrf_error_t *error,
                               const smrf_spool_frame_t *frame, const smrf_parcel_plan_t *plan)
{
    const smrf_dataset_item_t *files = frame->files;
    const char *const *calib = plan->calib[0] || plan->stored_camera ? plan->calib : files->calib;
    if (add_file(parcel, error, "left", files->left) != SMRF_OK ||
        add_file(parcel, error, "right", files->right) != SMRF_OK ||
        add_file(parcel, error, "calib", calib[0]) != SMRF_OK ||
        add_file(parcel, error, "calib", calib[1]) != SMRF_OK ||
        add_file(parcel, error, "mask", files->mask) != SMRF_OK ||
        add_metadata(parcel, error, files->name, plan->metadata) != SMRF_OK)
        return error->status;
    make_key(parcel, files->name, plan->query);

    /* A clock that was never set must not get the frame refused. */
    const long long seconds = frame->written.tv_sec;
    smrf_buffer_printf(&parcel->path, "/v1/jobs?%scaptured_at=", plan->query);
    if (seconds > 0 && seconds <= UINT32_MAX)
        smrf_buffer_printf(&parcel->path, "%lld.%09ld", seconds, frame->written.tv_nsec);
    return smrf_buffer_check(&parcel->path, error);
}

void smrf_parcel_release(smrf_parcel_t *parcel)
{
    for (int i = 0; i < SMRF_COUNT(parcel->files); i++)
        smrf_buffer_release(&parcel->files[i]);
    smrf_buffer_release(&parcel->path);
    smrf_parts_release(&parcel->parts);
}
