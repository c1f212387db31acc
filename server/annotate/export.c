/* /v1/export/{file}: many jobs, with their corrections, as one file.
 *
 * The file is built on disk. A few jobs are read, then a worker adds them, and so on in turn:
 * neither memory nor a worker is held for as long as a large export takes, or waits for a bucket.
 */
#include "core/base/numbers.h"
#include "host/file.h"
#include "proto/masks/label_map.h"
#include "proto/masks/mask_set.h"
#include "proto/model/model_file.h"
#include "server/annotate/job_instances.h"
#include "server/annotate/selection.h"
#include "server/annotate/training_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BATCH_JOBS 16
#define BATCH_PIXELS (4 << 20)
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

/* One job's files, from when they are read until they have been added. */
typedef struct {
    smrf_job_t *job;
    smrf_buffer_t png;
    smrf_class_indices_t indices;
    smrf_job_request_t inputs;    /* only for training */
    smrf_job_instances_t objects; /* only for the others */
} frame_t;

typedef struct {
    const format_t *format;
    smrf_selection_t selection;
    int next; /* job */
    frame_t batch[BATCH_JOBS];
    int batch_count, added_count;

    const smrf_held_model_t *blur_model; /* NULL where no picture is blurred */
    smrf_blurring_t blurring;

    smrf_class_union_t classes;
    smrf_training_folder_t folder;
    smrf_mask_set_t masks;
    smrf_buffer_t out; /* what has yet to go to the file */
    FILE *file;
} export_t;

static void release_frame(frame_t *frame)
{
    smrf_buffer_release(&frame->png);
    smrf_job_request_release(&frame->inputs);
    smrf_job_instances_release(&frame->objects);
}

/* Whatever a job's files fail with, the message says whose they are. */
static smrf_status_t blame_job(smrf_error_t *error, smrf_status_t status, const smrf_job_t *job)
{
    return status == SMRF_OK || strstr(error->detail, job->id)
               ? status
               : smrf_fail(error, status, error->code, "job %s: %s", job->id, error->detail);
}

/* Since the job was chosen it may have been deleted, or corrected again and so lost its approval.
 * It is then left out of the batch. */
static smrf_status_t read_job(export_t *export, smrf_error_t *error, smrf_server_t *server)
{
    smrf_store_t *store = smrf_jobs_store(server);
    frame_t *frame = &export->batch[export->batch_count];
    *frame = (frame_t){.job = &export->selection.jobs[export->next++]};
    smrf_status_t status = smrf_corrected_labels(&frame->png, frame->job, error, store);
    const bool wanted = export->selection.listed || frame->job->approved;
    if (status == SMRF_OK && wanted && export->format->for_training)
        status = frame->job->approved
                     ? smrf_job_inputs_load(&frame->inputs, error, store, frame->job->id)
                     : smrf_fail(error, SMRF_CONFLICT, "not_approved",
                                 "job %s is not approved, and only approved jobs are exported for "
                                 "training",
                                 frame->job->id);
    else if (status == SMRF_OK && wanted)
        status = smrf_job_instances_load(&frame->objects, error, server, frame->job);
    if (status == SMRF_OK && wanted)
        status = smrf_class_union_add(&frame->indices, error, &export->classes, server, frame->job);
    if (status == SMRF_OK && wanted)
        export->batch_count++;
    else
        release_frame(frame);
    return smrf_job_is_gone(status, error) ? SMRF_OK : blame_job(error, status, frame->job);
}

static smrf_status_t add_frame(smrf_exchange_t *exchange, smrf_error_t *error, const frame_t *frame,
                               smrf_arena_t *scratch)
{
    export_t *export = exchange->data;
    const smrf_job_t *job = frame->job;
    const smrf_map_u8_t labels = smrf_arena_map_u8(scratch, job->width, job->height);
    const smrf_image_file_t file = {"labels.png", smrf_buffer_bytes(&frame->png)};
    smrf_status_t status =
        smrf_label_map_decode(labels, error, scratch, file, frame->indices.count);
    smrf_map_u16_t instances = {0};
    if (status == SMRF_OK && !export->format->for_training)
        status =
            smrf_job_instances_make(&instances, error, exchange, scratch, &frame->objects, labels);
    if (status != SMRF_OK)
        return status;
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++)
            SMRF_ROW(labels, y)[x] = frame->indices.of[SMRF_ROW(labels, y)[x]];
    export->added_count++;
    export->blurring.labels = labels;
    if (export->format->for_training)
        return smrf_training_folder_add(&export->folder, error, scratch, job,
                                        &frame->inputs.request, labels,
                                        export->blur_model ? &export->blurring : NULL);
    char by_id[SMRF_JOB_ID_LENGTH + sizeof ".png"];
    snprintf(by_id, sizeof by_id, "%s.png", job->id);
    const bool named = export->selection.named[job - export->selection.jobs];
    return smrf_mask_set_add(&export->masks, error, named ? job->name : by_id, labels, instances);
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
    const int left_out = export->selection.count - export->added_count;
    if (export->added_count == 0)
        return smrf_fail(error, SMRF_NOT_FOUND, "nothing_approved",
                         "every job was deleted or lost its approval during the export");
    smrf_status_t status =
        export->format->for_training
            ? smrf_training_folder_finish(&export->folder, error, &export->classes)
            : smrf_mask_set_finish(&export->masks, error);
    if (status == SMRF_OK)
        status = write_out(export, error);
    if (status != SMRF_OK)
        return status;
    const int file = fcntl(fileno(export->file), F_DUPFD_CLOEXEC, 0);
    if (file < 0)
        return smrf_fail_file(error, "send", "the export");
    if (left_out)
        smrf_reply_header(exchange, "X-Stereomrf-Warning",
                          "%d of %d jobs were deleted or lost their approval during the export, "
                          "and are left out",
                          left_out, export->selection.count);
    smrf_reply_header(exchange, "Content-Disposition", "attachment; filename=\"%s\"",
                      export->format->name);
    return smrf_reply_file(exchange, 200, export->format->media_type, file,
                           (size_t)ftello(export->file));
}

static smrf_status_t reserve_memory(smrf_exchange_t *exchange, smrf_error_t *error,
                                    const frame_t *frame)
{
    export_t *export = exchange->data;
    export->blurring.workspace = exchange->worker->workspace;
    size_t to_blur = 0;
    const smrf_status_t status =
        export->blur_model
            ? smrf_blur_cost(&to_blur, error, &export->blurring, &frame->inputs.request)
            : SMRF_OK;
    const size_t pixels = (size_t)frame->job->width * (size_t)frame->job->height;
    return status == SMRF_OK
               ? smrf_worker_reserve(exchange->worker, error, BYTES_PER_PIXEL * pixels + to_blur)
               : status;
}

static smrf_step_fn read_batch;

static smrf_status_t add_batch(smrf_exchange_t *exchange, smrf_error_t *error)
{
    export_t *export = exchange->data;
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < export->batch_count && status == SMRF_OK; i++) {
        frame_t *frame = &export->batch[i];
        smrf_arena_t scratch = {0};
        status = reserve_memory(exchange, error, frame);
        if (status == SMRF_OK)
            status = add_frame(exchange, error, frame, &scratch);
        status = blame_job(error, status, frame->job);
        smrf_arena_release(&scratch);
        release_frame(frame);
        if (status == SMRF_OK)
            status = write_out(export, error);
    }
    if (status != SMRF_OK)
        return status;
    return export->next == export->selection.count
               ? finish(exchange, error)
               : smrf_exchange_then(exchange, SMRF_ON_FRAMES, read_batch);
}

static smrf_status_t read_batch(smrf_exchange_t *exchange, smrf_error_t *error)
{
    export_t *export = exchange->data;
    smrf_status_t status = SMRF_OK;
    export->batch_count = 0;
    for (int pixels = 0; status == SMRF_OK && export->next < export->selection.count &&
                         export->batch_count < BATCH_JOBS && pixels < BATCH_PIXELS;) {
        const smrf_job_t *job = &export->selection.jobs[export->next];
        pixels += export->blur_model ? BATCH_PIXELS : job->width * job->height;
        status = read_job(export, error, exchange->server);
    }
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, add_batch) : status;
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

/* Not the daemon's default model, which may have been tuned on frames with no people in them. */
static smrf_status_t prepare_blurring(smrf_exchange_t *exchange, smrf_error_t *error)
{
    export_t *export = exchange->data;
    const char *name = export->selection.blur_model;
    const smrf_status_t status =
        smrf_registry_hold(&export->blur_model, error, exchange->server->models,
                           *name ? name : SMRF_DEFAULT_MODEL_NAME);
    if (status != SMRF_OK)
        return status;
    export->blurring = (smrf_blurring_t){.model = export->blur_model->model,
                                         .cancel = exchange->cancel,
                                         .classes = &export->classes.model};
    return smrf_marks_check_model(error, export->blurring.model);
}

static void destroy(void *data)
{
    export_t *export = data;
    for (int i = 0; i < export->batch_count; i++)
        release_frame(&export->batch[i]);
    smrf_registry_release(export->blur_model);
    smrf_class_union_release(&export->classes);
    smrf_training_folder_release(&export->folder);
    smrf_mask_set_release(&export->masks);
    smrf_selection_release(&export->selection);
    smrf_buffer_release(&export->out);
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
    smrf_status_t status = smrf_selection_read(&export->selection, error, exchange);
    if (status == SMRF_OK && export->selection.blur && format->for_training)
        status = prepare_blurring(exchange, error);
    if (status == SMRF_OK && format->for_training)
        status = smrf_class_union_tell_apart(&export->classes, error, exchange->server,
                                             export->selection.jobs, export->selection.count);
    if (status == SMRF_OK)
        status = open_file(export, error, exchange->server->settings->data_dir);
    if (status != SMRF_OK)
        return status;
    if (format->for_training)
        smrf_training_folder_init(&export->folder, &export->out);
    else
        smrf_mask_set_init(&export->masks, &export->out, format->masks, &export->classes.model,
                           exchange->cancel);
    return read_batch(exchange, error);
}
