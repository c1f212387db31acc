#include "clients/cli/upload/transfer.h"

#include "clients/cli/common/flags.h"
#include "core/base/clock.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define ROUND_MS 10e3 /* of sending, so that removal keeps up with a long backlog */
#define FIRST_RETRY_MS 10e3
#define LONGEST_RETRY_MS 86400e3
#define RESULT_WAIT_S 5

/* After its first loss a frame is sent under its own key, which mends the job. After the second it
 * gets a spare key, and so a new job. After the third it is set aside. */
#define LOSSES_BEFORE_SPARE_KEY 2
#define MAX_LOSSES 3

/* With these, as with any status from 500 up, the daemon was at fault and not the frame. */
static const char *const passing_faults[] = {"memory_budget_exceeded", "too_many_attempts", NULL};

static const char *text_of(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static bool has(const json_t *object, const char *name, const char *text)
{
    return strcmp(text_of(object, name), text) == 0;
}

/* A run that skips nothing sends what an earlier one skipped. */
static bool is_skipped(const smrf_transfer_t *transfer, const smrf_spool_frame_t *frame)
{
    return frame->receipt.skipped && transfer->plan.min_change > 0;
}

bool smrf_transfer_is_pending(const smrf_transfer_t *transfer, const smrf_spool_frame_t *frame)
{
    const bool unfinished = is_skipped(transfer, frame) ? transfer->remove_skipped
                                                        : !*frame->receipt.job || transfer->remove;
    return !frame->removed && unfinished && smrf_now_ms() >= frame->retry_ms;
}

/* The frame stays on disk. It is tried again when it changes, and otherwise ever more rarely. */
static void set_aside(const smrf_transfer_t *transfer, smrf_spool_frame_t *frame,
                      const char *reason)
{
    smrf_cli_say("stereomrf: %s is left where it is: %s", frame->files->name, reason);
    const double ms = fmin(ldexp(FIRST_RETRY_MS, frame->refusals++), LONGEST_RETRY_MS);
    frame->retry_ms = transfer->once ? INFINITY : smrf_now_ms() + ms;
    frame->requeued = false;
    frame->losses = 0;
}

/* The frame will be sent again. */
static void withdraw_receipt(smrf_transfer_t *transfer, smrf_spool_frame_t *frame)
{
    transfer->busy = true;
    if (!*frame->receipt.job)
        return;
    *frame->receipt.job = 0;
    smrf_spool_record(&transfer->spool, frame);
}

static void note_loss(smrf_transfer_t *transfer, smrf_spool_frame_t *frame, const char *reason)
{
    withdraw_receipt(transfer, frame);
    if (++frame->losses == MAX_LOSSES)
        set_aside(transfer, frame, reason);
    else
        smrf_cli_say("stereomrf: %s will be sent again: %s", frame->files->name, reason);
}

/* A call about one frame. A failure that concerns only that frame is dealt with here, and gives
 * SMRF_OK with no answer. */
static smrf_status_t ask(json_t **answer, smrf_error_t *error, smrf_transfer_t *transfer,
                         smrf_spool_frame_t *frame, const smrf_remote_call_t *call)
{
    const smrf_status_t status = smrf_remote_call(answer, error, &transfer->remote, call);
    if (status == SMRF_STALE || status == SMRF_NOT_FOUND)
        note_loss(transfer, frame, error->detail);
    else if (status == SMRF_UNUSABLE)
        set_aside(transfer, frame, error->detail);
    else
        return status;
    return SMRF_OK;
}

static smrf_status_t ask_of_job(json_t **answer, smrf_error_t *error, smrf_transfer_t *transfer,
                                smrf_spool_frame_t *frame, bool post, const char *suffix)
{
    char path[128];
    snprintf(path, sizeof path, "/v1/jobs/%s%s", frame->receipt.job, suffix);
    return ask(answer, error, transfer, frame, &(smrf_remote_call_t){.post = post, .path = path});
}

static bool may_pass(const json_t *problem)
{
    for (const char *const *code = passing_faults; *code; code++)
        if (has(problem, "code", *code))
            return true;
    return json_integer_value(json_object_get(problem, "status")) >= 500;
}

/* For a job that has failed or was cancelled. */
static smrf_status_t handle_failure(smrf_transfer_t *transfer, smrf_error_t *error,
                                    smrf_spool_frame_t *frame, const json_t *job)
{
    const json_t *problem = json_object_get(job, "error");
    const char *why = text_of(problem, "detail");
    char reason[sizeof error->detail + 100];
    snprintf(reason, sizeof reason, "job %s has the status %s%s%s", frame->receipt.job,
             text_of(job, "status"), *why ? ": " : "", why);
    transfer->busy = true;
    if (has(problem, "code", "job_damaged")) {
        note_loss(transfer, frame, reason);
    } else if (may_pass(problem) && !frame->requeued) {
        smrf_cli_say("stereomrf: %s is queued again: %s", frame->files->name, reason);
        frame->requeued = true;
        json_t *queued;
        const smrf_status_t status = ask_of_job(&queued, error, transfer, frame, true, "/retry");
        json_decref(queued);
        return status;
    } else {
        if (!may_pass(problem))
            withdraw_receipt(transfer, frame); /* with a better calibration it makes a new job */
        set_aside(transfer, frame, reason);
    }
    return SMRF_OK;
}

static smrf_status_t post(smrf_transfer_t *transfer, smrf_error_t *error, smrf_spool_frame_t *frame,
                          const smrf_submission_t *submission)
{
    char key[SMRF_DIGEST_LENGTH + 8];
    snprintf(key, sizeof key, "%s%s", submission->key.hex,
             frame->losses < LOSSES_BEFORE_SPARE_KEY ? "" : "-spare");
    const smrf_remote_call_t call = {true, (const char *)submission->path.data, &submission->parts,
                                     key};
    json_t *job;
    smrf_status_t status = ask(&job, error, transfer, frame, &call);
    if (!job)
        return status;
    smrf_receipt_t *receipt = &frame->receipt;
    snprintf(receipt->job, sizeof receipt->job, "%s", text_of(job, "id"));
    memcpy(receipt->contents, submission->receipt.contents, sizeof receipt->contents);
    memcpy(receipt->blurred, submission->receipt.blurred, sizeof receipt->blurred);
    receipt->skipped = false;
    if (!frame->losses && !frame->refusals)
        smrf_submission_note_sent(submission, &transfer->plan);
    smrf_spool_record(&transfer->spool, frame);
    smrf_progress_set(&transfer->progress, ++transfer->handled, transfer->shown_total);
    transfer->busy = true;
    if (has(job, "status", "failed") && may_pass(json_object_get(job, "error")))
        status = handle_failure(transfer, error, frame, job);
    json_decref(job);
    return status;
}

static void skip(smrf_transfer_t *transfer, smrf_spool_frame_t *frame,
                 const smrf_submission_t *submission)
{
    memcpy(frame->receipt.contents, submission->receipt.contents, sizeof frame->receipt.contents);
    frame->receipt.skipped = transfer->busy = true;
    smrf_spool_record(&transfer->spool, frame);
    transfer->skipped++;
}

static void remove_skipped(const smrf_transfer_t *transfer, smrf_spool_frame_t *frame)
{
    smrf_error_t fault;
    const smrf_status_t status = smrf_spool_remove(&fault, &transfer->spool, frame);
    if (status != SMRF_OK && status != SMRF_STALE)
        set_aside(transfer, frame, fault.detail);
}

/* A frame that is tried again is not compared: it may itself be the one last sent. */
static smrf_status_t send_frame(smrf_transfer_t *transfer, smrf_error_t *error,
                                smrf_spool_frame_t *frame)
{
    if (!frame->files->right && !frame->files->both_views) {
        if (transfer->once)
            set_aside(transfer, frame, "it has no right image");
        return SMRF_OK;
    }
    smrf_submission_t submission = {0};
    const smrf_submission_plan_t *plan = &transfer->plan;
    const bool read = smrf_submission_read(&submission, error, frame, plan) == SMRF_OK;
    const bool similar =
        read && !frame->losses && !frame->refusals && smrf_submission_is_similar(&submission, plan);
    const bool made =
        read && !similar && smrf_submission_finish(&submission, error, plan) == SMRF_OK;
    const bool unchanged = smrf_spool_unchanged(&transfer->spool, frame);
    smrf_status_t status = SMRF_OK;
    if (unchanged && similar)
        skip(transfer, frame, &submission);
    else if (unchanged && made)
        status = post(transfer, error, frame, &submission);
    else if (unchanged)
        set_aside(transfer, frame, error->detail);
    smrf_submission_release(&submission);
    return status;
}

smrf_status_t smrf_transfer_send(smrf_transfer_t *transfer, smrf_error_t *error)
{
    const double start_ms = smrf_now_ms(), settled_ms = start_ms - 1e3 * transfer->settle_s;
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < transfer->spool.count && status == SMRF_OK; i++) {
        smrf_spool_frame_t *frame = &transfer->spool.frames[i];
        const bool due = !*frame->receipt.job && frame->seen_ms <= settled_ms &&
                         smrf_transfer_is_pending(transfer, frame);
        if (due && is_skipped(transfer, frame))
            remove_skipped(transfer, frame);
        else if (due)
            status = send_frame(transfer, error, frame);
        if (smrf_now_ms() > start_ms + ROUND_MS)
            break;
    }
    return status;
}

/* An image that is no longer here, whose sum is "", needs no match. */
static bool holds(const json_t *stored, const char *part, smrf_digest_t sum)
{
    const json_t *inputs = json_object_get(stored, "inputs");
    bool found = !*sum.hex;
    for (size_t i = 0; i < json_array_size(inputs); i++)
        found |=
            has(json_array_get(inputs, i), "name", part) &&
            strncmp(text_of(json_array_get(inputs, i), "sha256"), sum.hex, SMRF_DIGEST_LENGTH) == 0;
    return found;
}

/* A job may be done and its inputs lost, so the daemon is asked to read them back first. */
static smrf_status_t remove_if_stored(smrf_transfer_t *transfer, smrf_error_t *error,
                                      smrf_spool_frame_t *frame)
{
    json_t *stored;
    const smrf_status_t status = ask_of_job(&stored, error, transfer, frame, false, "/inputs");
    if (!stored)
        return status;
    smrf_digest_t own[2];
    smrf_error_t fault;
    smrf_status_t local = smrf_spool_hash(own, &fault, frame);
    const bool blurred = *frame->receipt.blurred[0].hex;
    const smrf_digest_t *sums = blurred ? frame->receipt.blurred : own;
    const char *first = frame->files->both_views && !blurred ? "pair" : "left";
    if (local == SMRF_OK && holds(stored, first, sums[0]) && holds(stored, "right", sums[1]))
        local = smrf_spool_remove(&fault, &transfer->spool, frame);
    else if (local == SMRF_OK)
        note_loss(transfer, frame, "the daemon holds other images for its job");
    if (local == SMRF_STALE)
        withdraw_receipt(transfer, frame);
    else if (local != SMRF_OK)
        set_aside(transfer, frame, fault.detail);
    json_decref(stored);
    transfer->busy = true;
    return SMRF_OK;
}

/* One vehicle's jobs start in the order sent, so the first that is unfinished ends the round,
 * unless it is one that has met a fault and lost its turn. */
smrf_status_t smrf_transfer_remove(smrf_transfer_t *transfer, smrf_error_t *error)
{
    smrf_status_t status = SMRF_OK;
    bool waited = false, caught_up = false;
    for (int i = 0; i < transfer->spool.count && status == SMRF_OK && !caught_up; i++) {
        smrf_spool_frame_t *frame = &transfer->spool.frames[i];
        if (!*frame->receipt.job || !smrf_transfer_is_pending(transfer, frame))
            continue;
        char query[32];
        snprintf(query, sizeof query, "?wait=%d", transfer->busy || waited ? 0 : RESULT_WAIT_S);
        waited = true;
        json_t *job;
        status = ask_of_job(&job, error, transfer, frame, false, query);
        if (has(job, "status", "done"))
            status = remove_if_stored(transfer, error, frame);
        else if (has(job, "status", "failed") || has(job, "status", "cancelled"))
            status = handle_failure(transfer, error, frame, job);
        else if (job)
            caught_up = !frame->requeued && !json_is_object(json_object_get(job, "last_fault"));
        json_decref(job);
    }
    return status;
}
