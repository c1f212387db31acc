#include "clients/cli/upload/recorded.h"

#include "clients/cli/common/flags.h"
#include "host/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STEM 200 /* bytes; with a frame's number it fits a part's file name */

typedef struct {
    smrf_transfer_t *transfer;
    smrf_journal_t journal;
    char stem[MAX_STEM + 1]; /* the recording's name, without its folders and its ending */
    int64_t start_ns;        /* 0 leaves each frame its own clock */
    long sent_before, refused;
} sender_t;

/* The journal lies beside the recording, as .NAME.stereomrf-upload. */
static smrf_status_t open_journal(sender_t *sender, smrf_error_t *error,
                                  const smrf_recorded_upload_t *upload)
{
    char path[PATH_MAX], usual[PATH_MAX];
    if (!realpath(upload->paths[0], path))
        return smrf_fail_file(error, "read", upload->paths[0]);
    const char *name = strrchr(path, '/') + 1, *ending = strrchr(name, '.');
    const bool has_ending = ending && ending > name && !smrf_is_folder(path);
    snprintf(sender->stem, sizeof sender->stem, "%.*s",
             (int)(has_ending ? (size_t)(ending - name) : strlen(name)), name);
    const smrf_status_t status = smrf_path_format(usual, error, "%.*s.%.*s.stereomrf-upload",
                                                  (int)(name - path), path, MAX_STEM, name);
    return status == SMRF_OK ? smrf_journal_open(&sender->journal, error, upload->journal, usual)
                             : status;
}

/* SMRF_UNUSABLE concerns only this frame. */
static smrf_status_t send_unless_sent(sender_t *sender, smrf_error_t *error,
                                      smrf_submission_t *submission)
{
    smrf_transfer_t *transfer = sender->transfer;
    const smrf_bytes_t pieces[] = {smrf_bytes_of(transfer->remote.url),
                                   smrf_bytes_of(submission->key.hex)};
    smrf_receipt_t *receipt = &submission->receipt, earlier;
    receipt->stamps[0] = receipt->stamps[1] = smrf_digest(pieces, 2);
    if (smrf_journal_find(&earlier, &sender->journal, receipt->stamps[0]) && *earlier.job) {
        sender->sent_before++;
        return SMRF_OK;
    }
    if (smrf_submission_finish(submission, error, &transfer->plan) != SMRF_OK)
        return SMRF_UNUSABLE;
    const smrf_remote_call_t call = {true, (const char *)submission->path.data, &submission->parts,
                                     submission->key.hex};
    json_t *job;
    const smrf_status_t status = smrf_remote_call(&job, error, &transfer->remote, &call);
    if (status != SMRF_OK)
        return status == SMRF_STALE || status == SMRF_NOT_FOUND ? SMRF_UNUSABLE : status;
    snprintf(receipt->job, sizeof receipt->job, "%s",
             json_string_value(json_object_get(job, "id")));
    json_decref(job);
    smrf_journal_append(&sender->journal, receipt);
    return SMRF_OK;
}

static smrf_status_t handle_frame(sender_t *sender, smrf_error_t *error,
                                  const smrf_recorded_frame_t *frame)
{
    smrf_transfer_t *transfer = sender->transfer;
    char name[sizeof sender->stem + sizeof frame->name];
    snprintf(name, sizeof name, "%s/%s", sender->stem, frame->name);
    const int64_t captured_ns = sender->start_ns && fabs(frame->time_s) < INT32_MAX
                                    ? sender->start_ns + 1000 * llround(1e6 * frame->time_s)
                                    : frame->clock_ns;
    smrf_submission_t submission = {0};
    smrf_status_t status = SMRF_OK;
    if (smrf_submission_take(&submission, error, frame, name, captured_ns, &transfer->plan) !=
        SMRF_OK) {
        status = SMRF_UNUSABLE;
    } else if (smrf_submission_is_similar(&submission, &transfer->plan)) {
        transfer->skipped++;
    } else if ((status = send_unless_sent(sender, error, &submission)) == SMRF_OK) {
        smrf_submission_note_sent(&submission, &transfer->plan);
        smrf_progress_set(&transfer->progress, ++transfer->handled, 0);
    }
    smrf_submission_release(&submission);
    if (status != SMRF_UNUSABLE)
        return status;
    smrf_cli_say("stereomrf: %s is not sent: %s", name, error->detail);
    sender->refused++;
    return SMRF_OK;
}

static smrf_status_t send_frames(sender_t *sender, smrf_error_t *error, smrf_recording_t *recording)
{
    smrf_recorded_frame_t frame = {0};
    smrf_progress_start(&sender->transfer->progress, "sent", 0);
    smrf_status_t status = smrf_recording_next(&frame, error, recording);
    while (status == SMRF_OK && frame.present) {
        status = handle_frame(sender, error, &frame);
        if (status == SMRF_OK)
            status = smrf_recording_next(&frame, error, recording);
    }
    smrf_progress_finish(&sender->transfer->progress);
    smrf_recorded_frame_release(&frame);
    if (sender->sent_before)
        smrf_cli_say("%ld of those had been sent before", sender->sent_before);
    if (status == SMRF_OK && sender->refused)
        return smrf_fail(error, SMRF_UNUSABLE, "frames_left", "%ld frame(s) did not go through",
                         sender->refused);
    return status;
}

smrf_status_t smrf_upload_recording(smrf_transfer_t *transfer, smrf_error_t *error,
                                    const smrf_recorded_upload_t *upload)
{
    sender_t sender = {.transfer = transfer};
    smrf_recording_t *recording = NULL;
    smrf_status_t status = open_journal(&sender, error, upload);
    if (status == SMRF_OK && *upload->start_time)
        status = smrf_timestamp_parse(&sender.start_ns, error, "--start-time", upload->start_time);
    if (status == SMRF_OK)
        status =
            smrf_recording_open(&recording, error, upload->paths, upload->count, upload->flags);
    if (status == SMRF_OK && !*upload->start_time)
        sender.start_ns = smrf_recording_start_ns(recording);
    if (status == SMRF_OK)
        status = send_frames(&sender, error, recording);
    smrf_recording_close(recording);
    smrf_journal_close(&sender.journal);
    return status;
}
