#include "server/annotate/training_folder.h"

#include "host/timestamp.h"
#include "proto/image/image.h"
#include "proto/image/write.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const sides[] = {"left", "right"};

static void add_file(smrf_zip_t *zip, const char *folder, const char *id, const char *extension,
                     smrf_bytes_t bytes)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s.%s", folder, id, extension);
    smrf_zip_add(zip, path, bytes);
}

/* Releases the buffer. */
static void add_png(smrf_zip_t *zip, const char *folder, const char *id, smrf_buffer_t *png)
{
    zip->out->failed |= png->failed;
    add_file(zip, folder, id, "png", smrf_buffer_bytes(png));
    smrf_buffer_release(png);
}

static smrf_status_t add_as_sent(smrf_zip_t *zip, smrf_error_t *error, const char *id,
                                 const smrf_part_t *part)
{
    smrf_image_header_t header;
    const smrf_status_t status =
        smrf_image_probe(&header, error, (smrf_image_file_t){part->name, part->bytes});
    if (status != SMRF_OK)
        return status;
    add_file(zip, part->name, id, header.extension, part->bytes);
    return SMRF_OK;
}

/* For views that training could not read as they were sent: two in one file, or mosaics; and
 * for blurring. */
static smrf_status_t add_decoded(smrf_zip_t *zip, smrf_error_t *error, smrf_arena_t *scratch,
                                 const char *id, const smrf_request_t *inputs,
                                 const smrf_blurring_t *blurring)
{
    smrf_image_t views[2];
    smrf_status_t status = smrf_request_decode_views(views, error, scratch, inputs);
    if (status == SMRF_OK && blurring)
        status = smrf_blur_views(views, error, scratch, blurring, inputs);
    for (int side = 0; side < 2 && status == SMRF_OK; side++) {
        smrf_buffer_t png = {0};
        smrf_png_write_image(&png, views[side]);
        add_png(zip, sides[side], id, &png);
    }
    return status;
}

static smrf_status_t add_redrawn(smrf_zip_t *zip, smrf_error_t *error, smrf_arena_t *scratch,
                                 const char *id, const smrf_part_t *mask)
{
    smrf_buffer_t png = {0};
    const smrf_status_t status = smrf_redraw_mask(&png, error, scratch, mask);
    add_png(zip, mask->name, id, &png);
    return status;
}

/* One file holds all that the job was given: calib parts or a stored camera, numbers and a unit. */
static smrf_status_t add_calibration(smrf_zip_t *zip, smrf_error_t *error, const char *id,
                                     const smrf_request_t *inputs)
{
    smrf_calib_source_t source = smrf_options_calibration(&inputs->options);
    for (int i = 0; i < SMRF_CALIB_MAX_FILES; i++) {
        const smrf_part_t *part = smrf_parts_find(inputs->parts, "calib", i);
        const smrf_bytes_t file = part ? part->bytes : inputs->stored_camera;
        source.names[i] = part ? part->filename : NULL;
        if (part || (i == 0 && file.data))
            source.files[source.file_count++] = (smrf_calib_file_t){file.data, file.size};
    }
    smrf_calibration_t calibration;
    const smrf_status_t status = smrf_calibration_read(&calibration, error, &source);
    if (calibration.mode_count > 0) {
        char *text = smrf_calibration_store(&calibration);
        zip->out->failed |= !text;
        if (text)
            add_file(zip, "calib", id, "json", smrf_bytes_of(text));
        free(text);
    }
    smrf_calibration_release(&calibration);
    return status;
}

static void add_to_manifest(smrf_buffer_t *manifest, const smrf_job_t *job, bool blurred)
{
    char time[SMRF_TIMESTAMP_SIZE], uploaded[SMRF_TIMESTAMP_SIZE];
    smrf_timestamp_format(time, job->time_ns);
    smrf_timestamp_format(uploaded, job->created_ms * 1000000);
    json_t *entry =
        json_pack("{ss so? ss? ss? ss s{ss ss} si so*}", "id", job->id, "name",
                  *job->name ? smrf_json_text(job->name) : NULL, "vehicle",
                  *job->vehicle ? job->vehicle : NULL, "captured_at",
                  job->has_capture_time ? time : NULL, "created_at", uploaded, "model", "name",
                  job->model, "version", job->model_version, "corrections_version",
                  smrf_job_labels_version(job), "blurred", blurred ? json_true() : NULL);
    smrf_buffer_puts(manifest, manifest->size ? ",\n" : "{\"frames\":[\n");
    smrf_json_write(manifest, smrf_add_approval(entry, job));
}

void smrf_training_folder_init(smrf_training_folder_t *folder, smrf_buffer_t *out)
{
    *folder = (smrf_training_folder_t){0};
    smrf_zip_init(&folder->zip, out);
}

void smrf_training_folder_release(smrf_training_folder_t *folder)
{
    smrf_zip_finish(&folder->zip);
    smrf_buffer_release(&folder->manifest);
}

smrf_status_t smrf_training_folder_add(smrf_training_folder_t *folder, smrf_error_t *error,
                                       smrf_arena_t *scratch, const smrf_job_t *job,
                                       const smrf_request_t *inputs, smrf_map_u8_t labels,
                                       const smrf_blurring_t *blurring)
{
    smrf_zip_t *zip = &folder->zip;
    const char *id = job->id;
    add_to_manifest(&folder->manifest, job, blurring != NULL);
    smrf_buffer_t png = {0};
    smrf_png_write_u8(&png, labels);
    add_png(zip, "labels", id, &png);
    smrf_status_t status = add_calibration(zip, error, id, inputs);
    const bool decode = blurring || smrf_parts_find(inputs->parts, "pair", 0) ||
                        inputs->options.bayer != SMRF_BAYER_NONE;
    if (status == SMRF_OK && decode)
        status = add_decoded(zip, error, scratch, id, inputs, blurring);
    for (int i = 0; i < inputs->parts->count && status == SMRF_OK; i++) {
        const smrf_part_t *part = &inputs->parts->items[i];
        const bool mask = strcmp(part->name, "mask") == 0;
        if (mask && blurring)
            status = add_redrawn(zip, error, scratch, id, part);
        else if (mask || (!decode && smrf_part_is_view(part)))
            status = add_as_sent(zip, error, id, part);
    }
    return status == SMRF_OK ? smrf_buffer_check(zip->out, error) : status;
}

smrf_status_t smrf_training_folder_finish(smrf_training_folder_t *folder, smrf_error_t *error,
                                          const smrf_class_union_t *classes)
{
    smrf_zip_t *zip = &folder->zip;
    smrf_class_map_t map;
    smrf_class_union_map(&map, classes);
    char *text = smrf_class_map_write(&map);
    if (!text)
        return smrf_fail_memory(error);
    smrf_zip_add(zip, "classes.json", smrf_bytes_of(text));
    free(text);
    smrf_buffer_puts(&folder->manifest, "\n]}\n");
    zip->out->failed |= folder->manifest.failed;
    smrf_zip_add(zip, "manifest.json", smrf_buffer_bytes(&folder->manifest));
    smrf_zip_finish(zip);
    return smrf_buffer_check(zip->out, error);
}
