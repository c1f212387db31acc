/* /v1/export/{file}: many jobs, with their corrections, as one file.
 *
 * The file is built on disk, a slice of time at a go, so that neither memory nor a worker is held
 * for as long as a large export takes. */
#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "host/file.h"
#include "proto/image/image.h"
#include "proto/masks/mask_set.h"
#include "server/annotate/selection.h"
#include "server/annotate/training_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SLICE_MS 20
#define BYTES_PER_PIXEL 48 /* a bound: the inputs as files and decoded, and all made from them */

typedef struct {
    const char *name, *media_type;
    bool for_training;
    smrf_mask_format_t masks;
} format_t;

static const format_t formats[] = {
    {"dataset.zip", "application/zip", .for_training = true},
    {"coco.json", SMRF_JSON_TYPE, .masks = SMRF_MASKS_COCO},
    {"polygons.json", SMRF_JSON_TYPE, .masks = SMRF_MASKS_POLYGONS},
    {"cvat.zip", "application/zip", .masks = SMRF_MASKS_CVAT},
};

typedef struct {
    const format_t *format;
    smrf_selection_t selection;
    int next;      /* job */
    json_t *stems; /* the image names in use, less their extensions */
    smrf_zip_t zip;
    smrf_mask_set_t masks;
    smrf_buffer_t out; /* what has yet to go to the file */
    FILE *file;
} export_t;

/* One job's files, while it is being added. */
typedef struct {
    smrf_job_t *job;
    smrf_buffer_t png;
    smrf_map_u8_t labels;
    smrf_job_request_t inputs;
    smrf_arena_t scratch;
} frame_t;

static smrf_status_t fail_unapproved(smrf_error_t *error, const smrf_job_t *job)
{
    return smrf_fail(error, SMRF_CONFLICT, "not_approved",
                     "job %s is not approved, and only approved jobs are exported for training",
                     job->id);
}

static smrf_status_t decode_labels(frame_t *frame, smrf_error_t *error, smrf_worker_t *worker,
                                   const smrf_selection_t *selection)
{
    const smrf_image_file_t file = {"labels.png", smrf_buffer_bytes(&frame->png)};
    smrf_image_header_t header;
    smrf_label_image_t own;
    smrf_status_t status = smrf_image_probe(&header, error, file);
    if (status == SMRF_OK)
        status = smrf_worker_reserve(
            worker, error, BYTES_PER_PIXEL * (size_t)header.width * (size_t)header.height);
    if (status == SMRF_OK)
        status = smrf_label_image_decode(&own, error, &frame->scratch, file);
    if (status != SMRF_OK)
        return status;
    frame->labels = smrf_arena_map_u8(&frame->scratch, own.ids.width, own.ids.height);
    if (!frame->labels.data)
        return smrf_fail_memory(error);
    smrf_selection_relabel(frame->labels, &own.ids, selection, frame->job);
    return SMRF_OK;
}

/* Tools match masks to images by name, so a frame keeps the name that its left image was sent
 * under. One that has none, or shares it with an earlier frame, is named by its job. */
static smrf_status_t add_masks(export_t *export, smrf_error_t *error, const frame_t *frame)
{
    const smrf_parts_t *parts = frame->inputs.request.parts;
    const smrf_part_t *left = smrf_parts_find(parts, "left", 0);
    const char *name = left ? left->filename : "";
    for (const char *c = name; *c; c++)
        name = *c == '/' || *c == '\\' ? c + 1 : name;
    const char *dot = strrchr(name, '.');
    char own[SMRF_JOB_ID_LENGTH + sizeof ".png"];
    if (!dot || json_object_getn(export->stems, name, (size_t)(dot - name))) {
        snprintf(own, sizeof own, "%s.png", frame->job->id);
        name = own;
    } else if (json_object_setn_new_nocheck(export->stems, name, (size_t)(dot - name),
                                            json_true()) != 0) {
        return smrf_fail_memory(error);
    }
    return smrf_mask_set_add(&export->masks, error, name, frame->labels);
}

static smrf_status_t add_frame(export_t *export, smrf_error_t *error, frame_t *frame,
                               const smrf_exchange_t *exchange)
{
    smrf_store_t *store = smrf_jobs_store(exchange->server);
    const bool listed = export->selection.listed, for_training = export->format->for_training;
    smrf_status_t status = smrf_corrected_labels(&frame->png, frame->job, error, store);
    /* The job may have been deleted, or corrected again, since it was chosen. */
    if (!listed && (status == SMRF_NOT_FOUND || (status == SMRF_OK && !frame->job->approved)))
        return SMRF_OK;
    if (status == SMRF_OK && for_training && !frame->job->approved)
        return fail_unapproved(error, frame->job);
    if (status == SMRF_OK)
        status = decode_labels(frame, error, exchange->worker, &export->selection);
    if (status == SMRF_OK)
        status = smrf_job_inputs_load(&frame->inputs, error, store, frame->job->id);
    if (status != SMRF_OK)
        return status;
    return for_training
               ? smrf_training_folder_add(&export->zip, error, &frame->scratch, frame->job->id,
                                          &frame->inputs.request, frame->labels)
               : add_masks(export, error, frame);
}

static smrf_status_t write_out(export_t *export, smrf_error_t *error)
{
    smrf_buffer_t *out = &export->out;
    if (out->failed)
        return smrf_fail_memory(error);
    if ((out->size && fwrite(out->data, out->size, 1, export->file) != 1) ||
        fflush(export->file) != 0)
        return smrf_fail_file(error, "write", "the export");
    smrf_buffer_clear(out);
    return SMRF_OK;
}

static smrf_status_t finish(smrf_exchange_t *exchange, smrf_error_t *error)
{
    export_t *export = exchange->data;
    smrf_status_t status =
        export->format->for_training
            ? smrf_training_folder_add_classes(&export->zip, error, export->selection.classes)
            : smrf_mask_set_finish(&export->masks, error);
    smrf_zip_finish(&export->zip);
    if (status == SMRF_OK)
        status = write_out(export, error);
    if (status != SMRF_OK)
        return status;
    const int file = fcntl(fileno(export->file), F_DUPFD_CLOEXEC, 0);
    if (file < 0)
        return smrf_fail_file(error, "send", "the export");
    smrf_reply_header(exchange, "Content-Disposition", "attachment; filename=\"%s\"",
                      export->format->name);
    return smrf_reply_file(exchange, 200, export->format->media_type, file,
                           (size_t)ftello(export->file));
}

static smrf_status_t add_slice(smrf_exchange_t *exchange, smrf_error_t *error)
{
    export_t *export = exchange->data;
    const double end_ms = smrf_now_ms() + SLICE_MS;
    smrf_status_t status;
    do {
        frame_t frame = {.job = &export->selection.jobs[export->next++]};
        status = add_frame(export, error, &frame, exchange);
        smrf_buffer_release(&frame.png);
        smrf_job_request_release(&frame.inputs);
        smrf_arena_release(&frame.scratch);
        if (status == SMRF_OK)
            status = write_out(export, error);
        if (status == SMRF_OK && export->next == export->selection.count)
            return finish(exchange, error);
    } while (status == SMRF_OK && smrf_now_ms() < end_ms);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, add_slice) : status;
}

/* The file has no name, so nothing is left behind however the export ends. */
static smrf_status_t open_file(export_t *export, smrf_error_t *error, const char *folder)
{
    char path[PATH_MAX];
    const smrf_status_t status = smrf_path_format(path, error, "%s/.export-XXXXXX", folder);
    if (status != SMRF_OK)
        return status;
    const int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return smrf_fail_file(error, "create", "the export");
    unlink(path);
    export->file = fdopen(file, "w");
    if (export->file)
        return SMRF_OK;
    close(file);
    return smrf_fail_memory(error);
}

static void destroy(void *data)
{
    export_t *export = data;
    smrf_zip_finish(&export->zip);
    smrf_mask_set_release(&export->masks);
    smrf_selection_release(&export->selection);
    smrf_buffer_release(&export->out);
    json_decref(export->stems);
    if (export->file)
        fclose(export->file);
    free(export);
}

smrf_status_t smrf_export(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *name = smrf_exchange_path(exchange, "file");
    const format_t *format = formats;
    while (strcmp(format->name, name) != 0)
        if (++format == formats + SMRF_COUNT(formats))
            return smrf_fail(
                error, SMRF_NOT_FOUND, "unknown_export",
                "there is no export \"%.80s\"; the exports are dataset.zip, coco.json, "
                "polygons.json and cvat.zip",
                name);
    export_t *export = exchange->data = calloc(1, sizeof *export);
    if (!export)
        return smrf_fail_memory(error);
    exchange->release = destroy;
    export->format = format;
    export->stems = json_object();
    smrf_status_t status = smrf_selection_read(&export->selection, error, exchange);
    if (status == SMRF_OK)
        status = open_file(export, error, exchange->server->settings->data_dir);
    if (status != SMRF_OK)
        return status;
    if (format->for_training)
        smrf_zip_init(&export->zip, &export->out);
    else
        smrf_mask_set_init(&export->masks, &export->out, format->masks, export->selection.classes,
                           exchange->cancel);
    return smrf_exchange_then(exchange, SMRF_ON_WORKER, add_slice);
}
