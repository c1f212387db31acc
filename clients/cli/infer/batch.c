#include "clients/cli/infer/batch.h"

#include "proto/artifacts/artifacts.h"

#include <sys/stat.h>

static const char *given_or(const char *flag, const char *found)
{
    return *flag ? flag : found;
}

static smrf_status_t read_parts(smrf_parts_t *parts, smrf_error_t *error,
                                smrf_batch_worker_t *worker, const smrf_batch_t *batch,
                                const smrf_batch_frame_t *frame)
{
    const smrf_batch_settings_t *settings = &batch->settings;
    const smrf_dataset_item_t *item = frame->item;
    const bool own = !*settings->calib.paths[0] && !batch->request.stored_camera.data;
    const char *files[SMRF_PART_FILES][2] = {
        {item->right ? "left" : "pair", frame->recorded ? NULL : item->left},
        {"right", frame->recorded ? NULL : item->right},
        {"mask", given_or(settings->mask, item->mask)},
        {"disparity", given_or(settings->disparity, NULL)},
        {"previous", given_or(settings->previous, NULL)},
    };
    for (int i = 0; i < SMRF_CALIB_MAX_FILES; i++) {
        files[SMRF_IMAGE_FILES + i][0] = "calib";
        files[SMRF_IMAGE_FILES + i][1] = given_or(
            settings->calib.paths[i], own && i < item->calib_count ? item->calib[i] : NULL);
    }
    smrf_status_t status = SMRF_OK;
    for (int i = 0; frame->recorded && i < frame->recorded->parts.count && status == SMRF_OK; i++) {
        const smrf_part_t *part = &frame->recorded->parts.items[i];
        if (own || strcmp(part->name, "calib") != 0)
            status = smrf_parts_add(parts, error, part->name, part->filename, part->bytes);
    }
    for (int i = 0; i < SMRF_PART_FILES && status == SMRF_OK; i++) {
        const char *path = worker->paths[i] = files[i][1];
        if (!path)
            continue;
        smrf_buffer_clear(&worker->files[i]);
        status = smrf_file_read(&worker->files[i], error, path, SMRF_MAX_IMAGE_BYTES);
        if (status == SMRF_OK)
            status = smrf_parts_add(parts, error, files[i][0], smrf_file_name_of(path),
                                    smrf_buffer_bytes(&worker->files[i]));
    }
    return status;
}

static smrf_status_t spare_inputs(smrf_error_t *error, const smrf_batch_worker_t *worker,
                                  const char *path)
{
    struct stat output, input;
    const bool exists = stat(path, &output) == 0;
    for (int i = 0; i < SMRF_PART_FILES && exists; i++)
        if (worker->paths[i] && stat(worker->paths[i], &input) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return smrf_fail(error, SMRF_CONFLICT, "would_overwrite",
                             "%s is an input, so it is not overwritten; choose another -o", path);
    return SMRF_OK;
}

static smrf_status_t write_artifact(smrf_error_t *error, smrf_batch_worker_t *worker,
                                    const smrf_batch_t *batch, const char *folder,
                                    const smrf_artifact_t *artifact, const smrf_answer_t *answer)
{
    smrf_buffer_clear(&worker->output);
    smrf_status_t status =
        smrf_artifact_write(&worker->output, error, worker->workspace, artifact, answer);
    if (status != SMRF_OK && !batch->chosen && strcmp(error->code, "disparity_overflow") == 0) {
        smrf_cli_say("%s: disparities lie outside 0 to 255 pixels, so they are in disparity.pfm",
                     folder);
        smrf_artifact_find(&artifact, error, "disparity.pfm");
        status = smrf_artifact_write(&worker->output, error, worker->workspace, artifact, answer);
    }
    char path[PATH_MAX];
    if (status == SMRF_OK)
        status = smrf_path_format(path, error, "%s/%s", folder,
                                  batch->one_file ? smrf_file_name_of(batch->settings.out)
                                                  : artifact->name);
    if (status == SMRF_OK)
        status = spare_inputs(error, worker, path);
    return status == SMRF_OK ? smrf_file_write(error, path, smrf_buffer_bytes(&worker->output), 0)
                             : status;
}

static smrf_status_t make_folder(char folder[PATH_MAX], smrf_error_t *error,
                                 const smrf_batch_t *batch, const smrf_dataset_item_t *item)
{
    const char *out = batch->settings.out;
    const int size = (int)(smrf_file_name_of(out) - out);
    const smrf_status_t status =
        batch->folders    ? smrf_path_format(folder, error, "%s/%s", out, item->name)
        : batch->one_file ? smrf_path_format(folder, error, "%.*s.", size, out)
                          : smrf_path_format(folder, error, "%s", out);
    return status == SMRF_OK ? smrf_folder_create(error, folder, 0) : status;
}

static smrf_status_t run_frame(smrf_error_t *error, smrf_batch_worker_t *worker,
                               smrf_batch_t *batch, const smrf_batch_frame_t *frame)
{
    smrf_parts_t parts = {0};
    smrf_request_t request = batch->request;
    request.parts = &parts;
    if (frame->recorded)
        smrf_recorded_frame_settle(&request.options, frame->recorded);
    if (smrf_batch_is_drive(batch)) {
        request.options.time_s = frame->time_s;
        request.previous = smrf_buffer_bytes(&batch->drive.state);
    }
    smrf_answer_t answer;
    char folder[PATH_MAX];
    smrf_status_t status = read_parts(&parts, error, worker, batch, frame);
    if (status == SMRF_OK)
        status = smrf_request_run(&answer, error, worker->workspace, &request);
    if (smrf_batch_is_drive(batch))
        smrf_drive_add(&batch->drive, worker->workspace, status == SMRF_OK ? &answer : NULL,
                       frame->item->left);
    if (status == SMRF_OK)
        status = make_folder(folder, error, batch, frame->item);
    for (int i = 0; status == SMRF_OK && i < answer.result.warning_count; i++)
        smrf_cli_say("%s: warning: %s", frame->item->left, answer.result.warnings[i]);
    for (int i = 0; status == SMRF_OK && smrf_artifacts[i].name; i++)
        if (batch->settings.artifacts >> i & 1)
            status = write_artifact(error, worker, batch, folder, &smrf_artifacts[i], &answer);
    return status;
}

void smrf_batch_run_frame(smrf_batch_t *batch, smrf_batch_worker_t *worker,
                          const smrf_batch_frame_t *frame)
{
    smrf_error_t error;
    if (run_frame(&error, worker, batch, frame) != SMRF_OK) {
        smrf_cli_say("stereomrf: %s: %s", frame->item->left, error.detail);
        if (strcmp(error.code, "calibration_required") == 0 && !batch->failures)
            smrf_cli_say("On the command line, give --calib FILE.");
        if (!frame->item->right && (strstr(error.code, "pair_") || strstr(error.code, "size")))
            smrf_cli_say("One file is read as both views side by side; otherwise give LEFT RIGHT.");
        batch->failures++;
    }
    if (batch->folders)
        smrf_progress_advance(&batch->progress, 1);
}
