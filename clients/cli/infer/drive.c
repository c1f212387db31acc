#include "clients/cli/infer/drive.h"

#include "clients/cli/common/flags.h"
#include "host/file.h"
#include "proto/artifacts/poses.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_TIMES_BYTES ((size_t)1 << 28)
#define VOXELS_A_BASELINE 5

enum {
    POSES = 1 << 0,
    CLOUD = 1 << 1,
    VIDEO = 1 << 2,
};

static const char *const files[] = {"poses.txt", "cloud.ply", "video.mp4", NULL};

const smrf_field_t smrf_drive_flags[] = {
    {"drive_artifacts", SMRF_FIELD_SET, offsetof(smrf_drive_flags_t, artifacts),
     "With --sequence, the files of the whole drive; by default all, or with --artifacts the poses",
     .choices = files},
    {"voxel_m", SMRF_FIELD_NUMBER, offsetof(smrf_drive_flags_t, voxel_m),
     "The spacing of the drive's cloud.ply; by default a fifth of the baseline", .min = 1e-4,
     .max = 100},
    {0},
};

void smrf_drive_plan(smrf_drive_t *drive, smrf_request_t *request, const char *out, bool all)
{
    drive->out = out;
    drive->chosen = drive->flags.artifacts != 0;
    if (!drive->chosen)
        drive->flags.artifacts = all ? POSES | CLOUD | VIDEO : POSES;
    if (drive->flags.artifacts & (CLOUD | VIDEO))
        request->want |= SMRF_WANT_OBJECTS | SMRF_WANT_LABELS;
    if (drive->chosen && drive->flags.artifacts & (POSES | CLOUD))
        request->metric = files[drive->flags.artifacts & POSES ? 0 : 1];
    for (int i = 0; i < 3; i++)
        drive->pose[i][i] = 1;
}

static int by_number(const void *a, const void *b)
{
    return strverscmp(((const smrf_dataset_item_t *)a)->name,
                      ((const smrf_dataset_item_t *)b)->name);
}

/* True if the text is count numbers. */
static bool parse_times(double *times_s, const smrf_buffer_t *file, int count)
{
    const char *text = (const char *)smrf_bytes_text(smrf_buffer_bytes(file)).data;
    for (int i = 0; i < count; i++) {
        char *end = NULL;
        times_s[i] = text ? strtod(text, &end) : NAN;
        if (end == text || !isfinite(times_s[i]))
            return false;
        text = end;
    }
    return !text || !text[strspn(text, " \t\r\n")];
}

static smrf_status_t read_times(smrf_drive_t *drive, smrf_error_t *error, const char *folder,
                                int count)
{
    char path[PATH_MAX];
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_path_format(path, error, "%s/times.txt", folder);
    if (status == SMRF_OK)
        status = smrf_file_read(&file, error, path, MAX_TIMES_BYTES);
    if (status == SMRF_OK && !(drive->times_s = calloc((size_t)count, sizeof *drive->times_s)))
        status = smrf_fail_memory(error);
    if (status == SMRF_OK && !parse_times(drive->times_s, &file, count)) {
        smrf_cli_say("%s: warning: it does not hold one time in seconds for each of the %d frames, "
                     "so --frame-rate is used",
                     path, count);
        free(drive->times_s);
        drive->times_s = NULL;
    }
    smrf_buffer_release(&file);
    return status == SMRF_NOT_FOUND ? SMRF_OK : status;
}

/* A drive's own folder often holds its true poses.txt. */
static smrf_status_t spare_folder(smrf_error_t *error, const char *folder, const char *out)
{
    struct stat input, output;
    if (stat(folder, &input) != 0 || stat(out, &output) != 0 || input.st_dev != output.st_dev ||
        input.st_ino != output.st_ino)
        return SMRF_OK;
    return smrf_fail(
        error, SMRF_CONFLICT, "would_overwrite",
        "%s is the drive's own folder, whose poses.txt is not overwritten; choose another -o", out);
}

smrf_status_t smrf_drive_read_folder(smrf_drive_t *drive, smrf_error_t *error,
                                     smrf_dataset_t *dataset, const char *folder)
{
    if (dataset->folder_count > 1)
        return smrf_fail(error, SMRF_MALFORMED, "bad_option",
                         "--sequence takes one drive at a time, but %d folders were given",
                         dataset->folder_count);
    qsort(dataset->items, (size_t)dataset->count, sizeof *dataset->items, by_number);
    const smrf_status_t status = spare_folder(error, folder, drive->out);
    return status == SMRF_OK ? read_times(drive, error, folder, dataset->count) : status;
}

/* Gives up one of the files. That FFmpeg is missing is no failure unless the video was asked for.
 */
static void settle(smrf_drive_t *drive, unsigned file, smrf_status_t status,
                   const smrf_error_t *error)
{
    if (status == SMRF_OK)
        return;
    drive->flags.artifacts &= ~file;
    if (file == VIDEO && status == SMRF_NOT_FOUND && !drive->chosen) {
        smrf_cli_say("stereomrf: warning: no video.mp4 is written: %s", error->detail);
    } else if (drive->status == SMRF_OK) {
        drive->status = status;
        drive->error = *error;
    }
}

static void add_result(smrf_drive_t *drive, smrf_workspace_t *workspace,
                       const smrf_answer_t *answer)
{
    const smrf_result_t *result = &answer->result;
    smrf_error_t error;
    memcpy(drive->pose, result->sequence.pose, sizeof drive->pose);
    drive->calibrated |= result->camera.baseline_m > 0;
    smrf_buffer_clear(&drive->state);
    smrf_buffer_append(&drive->state, result->sequence.state, result->sequence.state_size);
    settle(drive, 0, smrf_buffer_check(&drive->state, &error), &error);
    const double voxel_m = isnan(drive->flags.voxel_m)
                               ? result->camera.baseline_m / VOXELS_A_BASELINE
                               : drive->flags.voxel_m;
    if (drive->flags.artifacts & CLOUD && result->camera.baseline_m > 0)
        settle(drive, CLOUD,
               smrf_drive_cloud_add(&drive->cloud, &error, drive->out, voxel_m, answer), &error);
    if (drive->flags.artifacts & VIDEO)
        settle(drive, VIDEO,
               smrf_drive_video_add(&drive->video, &error, drive->out, workspace, answer), &error);
}

void smrf_drive_add(smrf_drive_t *drive, smrf_workspace_t *workspace, const smrf_answer_t *answer,
                    const char *shown_name)
{
    if (answer && answer->result.sequence.link == SMRF_LINK_CUT)
        smrf_cli_say(
            "%s: warning: it does not follow the frame before it, so the drive starts afresh here",
            shown_name);
    if (answer)
        add_result(drive, workspace, answer);
    smrf_pose_write(&drive->poses, drive->pose, " ");
    smrf_buffer_puts(&drive->poses, "\n");
}

static smrf_status_t write_poses(const smrf_drive_t *drive, smrf_error_t *error)
{
    char path[PATH_MAX];
    smrf_status_t status = smrf_buffer_check(&drive->poses, error);
    if (status == SMRF_OK)
        status = smrf_path_format(path, error, "%s/poses.txt", drive->out);
    return status == SMRF_OK ? smrf_file_write(error, path, smrf_buffer_bytes(&drive->poses), 0)
                             : status;
}

smrf_status_t smrf_drive_finish(smrf_drive_t *drive, smrf_error_t *error)
{
    if (drive->state.size && !drive->calibrated && drive->flags.artifacts & (POSES | CLOUD))
        smrf_cli_say("stereomrf: warning: poses and the cloud are in metres, so they need --calib");
    if (drive->calibrated && drive->flags.artifacts & POSES)
        settle(drive, POSES, write_poses(drive, error), error);
    if (drive->flags.artifacts & CLOUD)
        settle(drive, CLOUD, smrf_drive_cloud_finish(&drive->cloud, error), error);
    if (drive->flags.artifacts & VIDEO)
        settle(drive, VIDEO, smrf_drive_video_finish(&drive->video, error), error);
    *error = drive->error;
    return drive->status;
}

void smrf_drive_release(smrf_drive_t *drive)
{
    smrf_drive_video_release(&drive->video);
    smrf_drive_cloud_release(&drive->cloud);
    smrf_buffer_release(&drive->poses);
    smrf_buffer_release(&drive->state);
    free(drive->times_s);
}
