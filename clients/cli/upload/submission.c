#include "clients/cli/upload/submission.h"

#include "core/base/numbers.h"
#include "proto/image/complete.h"
#include "proto/image/jpeg_write.h"
#include "proto/image/pair.h"
#include "proto/image/write.h"

#include <curl/curl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define SECOND_NS 1000000000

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

/* Takes the reference to own, which the user's members then replace. */
static smrf_status_t add_metadata(smrf_submission_t *submission, smrf_error_t *error, json_t *own,
                                  const smrf_submission_plan_t *plan)
{
    smrf_buffer_t *text = &submission->files[submission->parts.count];
    if (plan->blurring.model)
        text->failed |= json_object_set_new(own, "blurred", json_true()) != 0;
    json_object_update(own, plan->metadata);
    smrf_json_write(text, own);
    if (text->failed)
        return smrf_fail_memory(error);
    return smrf_parts_add(&submission->parts, error, "metadata", "metadata",
                          smrf_buffer_bytes(text));
}

static void write_item(smrf_buffer_t *query, const char *name, const char *value)
{
    char *escaped = curl_easy_escape(NULL, value, 0);
    query->failed |= !escaped;
    smrf_buffer_printf(query, "%s=%s&", name, escaped ? escaped : "");
    curl_free(escaped);
}

/* Only the options that were changed are named, so that an older daemon can be used. */
static void write_query(smrf_buffer_t *query, const smrf_options_t *options, const char *vehicle)
{
    const smrf_options_t defaults = smrf_options_default();
    smrf_buffer_t value = {0}, usual = {0};
    for (const smrf_field_t *field = smrf_option_fields; field->name; field++) {
        smrf_buffer_clear(&value);
        smrf_buffer_clear(&usual);
        smrf_field_format(&value, field, options);
        smrf_field_format(&usual, field, &defaults);
        if (value.size &&
            (value.size != usual.size || memcmp(value.data, usual.data, value.size) != 0))
            write_item(query, field->name, (const char *)value.data);
    }
    write_item(query, "vehicle", vehicle);
    query->failed |= value.failed;
    smrf_buffer_release(&value);
    smrf_buffer_release(&usual);
}

/* The key follows from the frame alone, so it is the same after any crash. The time is left out,
 * so that a copy of the folder is not taken for new frames; and it is made before any blurring or
 * compression, whose bytes another release may change. */
static smrf_status_t make_key(smrf_submission_t *submission, smrf_error_t *error, const char *name,
                              const smrf_submission_plan_t *plan)
{
    write_query(&submission->path, &submission->options, plan->vehicle);
    smrf_bytes_t pieces[SMRF_COUNT(submission->files) + 2] = {smrf_bytes_of(name),
                                                              smrf_buffer_bytes(&submission->path)};
    smrf_digest_t *contents = submission->receipt.contents;
    for (int i = 0; i < submission->parts.count; i++) {
        pieces[i + 2] = submission->parts.items[i].bytes;
        if (i < 2) {
            contents[i] = smrf_digest(&pieces[i + 2], 1);
            pieces[i + 2] = smrf_bytes_of(contents[i].hex);
        }
    }
    submission->key = smrf_digest(pieces, submission->parts.count + 2);
    return smrf_buffer_check(&submission->path, error);
}

static bool replaces_calibration(const smrf_submission_plan_t *plan)
{
    return plan->calib[0] || *plan->options.camera;
}

static smrf_status_t add_calibration(smrf_submission_t *submission, smrf_error_t *error,
                                     const char *const paths[SMRF_CALIB_MAX_FILES])
{
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < SMRF_CALIB_MAX_FILES && paths[i] && status == SMRF_OK; i++)
        status = add_file(submission, error, "calib", paths[i], basename(paths[i]));
    return status;
}

smrf_status_t smrf_submission_read(smrf_submission_t *submission, smrf_error_t *error,
                                   const smrf_spool_frame_t *frame,
                                   const smrf_submission_plan_t *plan)
{
    const smrf_dataset_item_t *files = frame->files;
    submission->options = plan->options;
    submission->captured = frame->written;
    smrf_status_t status =
        add_view(submission, error, files->both_views ? "pair" : "left", files->left, files->name);
    if (status == SMRF_OK && files->right)
        status = add_view(submission, error, "right", files->right, files->name);
    if (status == SMRF_OK)
        status = add_calibration(submission, error,
                                 replaces_calibration(plan) ? plan->calib : files->calib);
    if (status == SMRF_OK && files->mask)
        status = add_file(submission, error, "mask", files->mask, "mask");
    if (status == SMRF_OK)
        status = add_metadata(submission, error,
                              json_pack("{so}", "name", smrf_json_text(files->name)), plan);
    return status == SMRF_OK ? make_key(submission, error, files->name, plan) : status;
}

static smrf_status_t add_recorded_view(smrf_submission_t *submission, smrf_error_t *error,
                                       const smrf_part_t *part, const char *name)
{
    smrf_image_header_t header;
    const smrf_status_t status = (strcmp(part->name, "pair") ? smrf_image_probe : smrf_pair_probe)(
        &header, error, (smrf_image_file_t){part->name, part->bytes});
    if (status != SMRF_OK)
        return status;
    submission->uncompressed |= header.format == SMRF_PNM;
    char filename[sizeof part->filename];
    snprintf(filename, sizeof filename, "%s.%s", name, header.extension);
    return smrf_parts_add(&submission->parts, error, part->name, filename, part->bytes);
}

smrf_status_t smrf_submission_take(smrf_submission_t *submission, smrf_error_t *error,
                                   const smrf_recorded_frame_t *frame, const char *name,
                                   int64_t captured_ns, const smrf_submission_plan_t *plan)
{
    submission->options = plan->options;
    smrf_recorded_frame_settle(&submission->options, frame);
    submission->captured = (struct timespec){captured_ns / SECOND_NS, captured_ns % SECOND_NS};
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < frame->parts.count && status == SMRF_OK; i++) {
        const smrf_part_t *part = &frame->parts.items[i];
        if (smrf_part_is_view(part))
            status = add_recorded_view(submission, error, part, name);
        else if (!replaces_calibration(plan))
            status = smrf_parts_add(&submission->parts, error, part->name, part->name, part->bytes);
    }
    if (status == SMRF_OK)
        status = add_calibration(submission, error, plan->calib);
    if (status == SMRF_OK)
        status = add_metadata(submission, error,
                              json_pack("{so sI}", "name", smrf_json_text(name), "time_ms",
                                        (json_int_t)llround(1e3 * frame->time_s)),
                              plan);
    return status == SMRF_OK ? make_key(submission, error, name, plan) : status;
}

/* A mosaic stays one, at a third of the size, unless it is to be blurred or made a JPEG file. */
static smrf_status_t decode(smrf_submission_t *submission, smrf_error_t *error,
                            const smrf_submission_plan_t *plan, smrf_request_t *request)
{
    *request = (smrf_request_t){.options = submission->options, .parts = &submission->parts};
    if (!plan->blurring.model && !plan->jpeg_quality)
        request->options.bayer = SMRF_BAYER_NONE;
    if (submission->views[0].data)
        return SMRF_OK;
    smrf_image_t views[2];
    const smrf_status_t status =
        smrf_request_decode_views(views, error, &submission->memory, request);
    if (status == SMRF_OK)
        memcpy(submission->views, views, sizeof views);
    return status;
}

bool smrf_submission_is_similar(smrf_submission_t *submission, const smrf_submission_plan_t *plan)
{
    smrf_error_t ignored;
    smrf_request_t request;
    if (plan->min_change <= 0 || decode(submission, &ignored, plan, &request) != SMRF_OK)
        return false;
    smrf_thumbnail_make(&submission->thumbnail, &submission->views[0]);
    return smrf_thumbnail_change(&submission->thumbnail, &plan->last_sent) < plan->min_change;
}

void smrf_submission_note_sent(const smrf_submission_t *submission, smrf_submission_plan_t *plan)
{
    plan->last_sent = submission->thumbnail;
}

static smrf_status_t add_encoded(smrf_parts_t *parts, smrf_error_t *error,
                                 smrf_submission_t *submission, int side,
                                 const smrf_submission_plan_t *plan)
{
    smrf_buffer_t *file = &submission->made[side];
    if (plan->jpeg_quality)
        smrf_jpeg_write(file, submission->views[side], plan->jpeg_quality);
    else
        smrf_png_write_image(file, submission->views[side]);
    if (file->failed)
        return smrf_fail_memory(error);
    if (plan->blurring.model)
        submission->receipt.blurred[side] = smrf_short_sha256(smrf_buffer_bytes(file));
    const char *original = submission->parts.items[0].filename, *dot = strrchr(original, '.');
    char filename[sizeof parts->items->filename + sizeof ".png"];
    snprintf(filename, sizeof filename, "%.*s.%s", dot ? (int)(dot - original) : 0, original,
             plan->jpeg_quality ? "jpg" : "png");
    return smrf_parts_add(parts, error, side ? "right" : "left", filename, smrf_buffer_bytes(file));
}

static smrf_status_t remake_pictures(smrf_submission_t *submission, smrf_error_t *error,
                                     const smrf_submission_plan_t *plan)
{
    const bool blur = plan->blurring.model;
    smrf_request_t request;
    smrf_status_t status = decode(submission, error, plan, &request);
    if (status == SMRF_OK && blur)
        status = smrf_blur_views(submission->views, error, &submission->memory, &plan->blurring,
                                 &request);
    if (request.options.bayer != SMRF_BAYER_NONE)
        submission->options.bayer = SMRF_BAYER_NONE;
    smrf_parts_t parts = {0};
    for (int side = 0; side < 2 && status == SMRF_OK; side++)
        status = add_encoded(&parts, error, submission, side, plan);
    for (int i = 0; i < submission->parts.count && status == SMRF_OK; i++) {
        smrf_part_t part = submission->parts.items[i];
        if (blur && strcmp(part.name, "mask") == 0) {
            status = smrf_redraw_mask(&submission->made[2], error, &submission->memory, &part);
            part.bytes = smrf_buffer_bytes(&submission->made[2]);
        }
        if (status == SMRF_OK && !smrf_part_is_view(&part))
            status = smrf_parts_add(&parts, error, part.name, part.filename, part.bytes);
    }
    submission->parts = parts;
    return status;
}

smrf_status_t smrf_submission_finish(smrf_submission_t *submission, smrf_error_t *error,
                                     const smrf_submission_plan_t *plan)
{
    const smrf_status_t status = plan->blurring.model || submission->uncompressed
                                     ? remake_pictures(submission, error, plan)
                                     : SMRF_OK;
    if (status != SMRF_OK)
        return status;
    smrf_buffer_clear(&submission->path);
    smrf_buffer_puts(&submission->path, "/v1/jobs?");
    write_query(&submission->path, &submission->options, plan->vehicle);

    /* A clock that was never set must not get the frame refused. */
    const long long seconds = submission->captured.tv_sec;
    smrf_buffer_puts(&submission->path, "captured_at=");
    if (seconds > 0 && seconds <= UINT32_MAX)
        smrf_buffer_printf(&submission->path, "%lld.%09ld", seconds, submission->captured.tv_nsec);
    return smrf_buffer_check(&submission->path, error);
}

void smrf_submission_release(smrf_submission_t *submission)
{
    for (int i = 0; i < SMRF_COUNT(submission->files); i++)
        smrf_buffer_release(&submission->files[i]);
    for (int i = 0; i < SMRF_COUNT(submission->made); i++)
        smrf_buffer_release(&submission->made[i]);
    smrf_buffer_release(&submission->path);
    smrf_arena_release(&submission->memory);
}
