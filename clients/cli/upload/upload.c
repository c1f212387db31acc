/* stereomrf upload: in rounds, it lists the folder, sends the frames that have settled, and removes
 * those whose jobs are done. It may be killed at any point. */
#include "clients/cli/upload/upload.h"

#include "clients/cli/common/flags.h"
#include "clients/cli/common/progress.h"
#include "clients/cli/upload/parcel.h"
#include "clients/cli/upload/remote.h"
#include "core/base/clock.h"
#include "proto/api/options.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROUND_MS 10e3 /* of sending, so that removal keeps up with a long backlog */
#define IDLE_MS 250
#define IDLE_PER_SCAN 10 /* a large folder is listed less often */
#define FIRST_RETRY_MS 10e3
#define LONGEST_RETRY_MS 86400e3
#define RESULT_WAIT_S 5

typedef struct {
    char url[1024], vehicle[129], metadata[8192];
    char token_file[PATH_MAX], ca_file[PATH_MAX], journal[PATH_MAX];
    char calib[SMRF_CALIB_MAX_FILES][PATH_MAX];
    bool once, remove;
    double settle_s;
    int retries;
} settings_t;

#define AT(member) offsetof(settings_t, member)
#define TEXT(member, words)                                                                        \
    SMRF_FIELD_TEXT, AT(member), words, .max = sizeof((settings_t *)0)->member - 1

static const smrf_field_t fields[] = {
    {"url", TEXT(url, "The daemon, if not STEREOMRF_URL or http://127.0.0.1:8080")},
    {"token_file", TEXT(token_file, "A file that holds the token, if not STEREOMRF_TOKEN")},
    {"ca_file", TEXT(ca_file, "Certificates to trust for https")},
    {"vehicle", TEXT(vehicle, "The vehicle, if not the upload token's name")},
    {"metadata", TEXT(metadata, "A JSON object to keep with each job, beside the frame's name")},
    {"calib", TEXT(calib[0], "A calibration file, if not the folder's own; twice for two")},
    {"calib2", TEXT(calib[1], NULL)},
    {"once", SMRF_FIELD_BOOL, AT(once), .help = "Send what is there and exit"},
    {"remove", SMRF_FIELD_BOOL, AT(remove), .help = "Remove a frame's images once its job is done"},
    {"settle_s", SMRF_FIELD_NUMBER, AT(settle_s), "Seconds for which a frame must stay unchanged",
     .fallback = "1", .min = 0, .max = 3600},
    {"retries", SMRF_FIELD_INT, AT(retries), "Exit after this many retries in a row; 0 never does",
     .fallback = "0", .min = 0, .max = 1e6},
    {"journal", TEXT(journal, "Where to note what has been sent, if not DIR/.stereomrf-upload")},
    {0},
};

typedef struct {
    settings_t settings;
    smrf_options_t options;
    smrf_buffer_t query;
    smrf_parcel_plan_t plan;
    smrf_spool_t spool;
    smrf_remote_t remote;
    smrf_progress_t progress;
    long handled, shown_total;
    bool busy; /* something was sent or removed in this round */
} uploader_t;

/* The frame stays on disk. It is tried again when it changes, and otherwise ever more rarely. */
static void set_aside(const uploader_t *uploader, smrf_spool_frame_t *frame, const char *reason)
{
    smrf_cli_say("stereomrf: %s is left where it is: %s", frame->files->name, reason);
    const double ms = fmin(ldexp(FIRST_RETRY_MS, frame->refusals++), LONGEST_RETRY_MS);
    frame->retry_ms = uploader->settings.once ? INFINITY : smrf_now_ms() + ms;
}

static void withdraw_receipt(uploader_t *uploader, smrf_spool_frame_t *frame)
{
    *frame->receipt.job = 0;
    smrf_spool_record(&uploader->spool, frame);
}

static bool is_pending(const uploader_t *uploader, const smrf_spool_frame_t *frame)
{
    return !frame->removed && (!*frame->receipt.job || uploader->settings.remove) &&
           smrf_now_ms() >= frame->retry_ms;
}

static smrf_status_t post(uploader_t *uploader, smrf_error_t *error, smrf_spool_frame_t *frame,
                          const smrf_parcel_t *parcel)
{
    const smrf_remote_call_t call = {(const char *)parcel->path.data, &parcel->parts,
                                     parcel->key.hex};
    json_t *job;
    const smrf_status_t status = smrf_remote_call(&job, error, &uploader->remote, &call);
    if (status == SMRF_UNUSABLE || status == SMRF_NOT_FOUND) {
        set_aside(uploader, frame, error->detail);
        return SMRF_OK;
    }
    if (status != SMRF_OK)
        return status;
    smrf_receipt_t *receipt = &frame->receipt;
    snprintf(receipt->job, sizeof receipt->job, "%s",
             json_string_value(json_object_get(job, "id")));
    memcpy(receipt->contents, parcel->contents, sizeof receipt->contents);
    json_decref(job);
    smrf_spool_record(&uploader->spool, frame);
    smrf_progress_set(&uploader->progress, ++uploader->handled, uploader->shown_total);
    uploader->busy = true;
    return SMRF_OK;
}

static smrf_status_t send_frame(uploader_t *uploader, smrf_error_t *error,
                                smrf_spool_frame_t *frame)
{
    if (!frame->files->right) {
        if (uploader->settings.once)
            set_aside(uploader, frame, "it has no right image");
        return SMRF_OK;
    }
    smrf_parcel_t parcel = {0};
    const bool made = smrf_parcel_make(&parcel, error, frame, &uploader->plan) == SMRF_OK;
    const bool unchanged = smrf_spool_unchanged(&uploader->spool, frame);
    smrf_status_t status = SMRF_OK;
    if (unchanged && made)
        status = post(uploader, error, frame, &parcel);
    else if (unchanged)
        set_aside(uploader, frame, error->detail);
    smrf_parcel_release(&parcel);
    return status;
}

static smrf_status_t send_frames(uploader_t *uploader, smrf_error_t *error)
{
    const double start_ms = smrf_now_ms(),
                 settled_ms = start_ms - 1e3 * uploader->settings.settle_s;
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < uploader->spool.count && status == SMRF_OK; i++) {
        smrf_spool_frame_t *frame = &uploader->spool.frames[i];
        if (!*frame->receipt.job && frame->seen_ms <= settled_ms && is_pending(uploader, frame))
            status = send_frame(uploader, error, frame);
        if (smrf_now_ms() > start_ms + ROUND_MS)
            break;
    }
    return status;
}

/* False while the job is unfinished. */
static bool settle_job(uploader_t *uploader, smrf_spool_frame_t *frame, const json_t *job)
{
    const char *status = json_string_value(json_object_get(job, "status"));
    if (!status || strcmp(status, "queued") == 0 || strcmp(status, "running") == 0)
        return false;
    smrf_error_t error;
    if (strcmp(status, "done") != 0) {
        const char *why =
            json_string_value(json_object_get(json_object_get(job, "error"), "detail"));
        smrf_error_set(&error, SMRF_UNUSABLE, "job_failed", "job %s has the status %s%s%s",
                       frame->receipt.job, status, why ? ": " : "", why ? why : "");
        withdraw_receipt(uploader, frame); /* with a better calibration it makes a new job */
        set_aside(uploader, frame, error.detail);
    } else if (smrf_spool_remove(&error, frame) == SMRF_STALE) {
        withdraw_receipt(uploader, frame);
    } else if (!frame->removed) {
        set_aside(uploader, frame, error.detail);
    }
    uploader->busy = true;
    return true;
}

/* One vehicle's jobs start in the order sent, so the first that is unfinished ends the round. */
static smrf_status_t remove_frames(uploader_t *uploader, smrf_error_t *error)
{
    for (int i = 0; i < uploader->spool.count; i++) {
        smrf_spool_frame_t *frame = &uploader->spool.frames[i];
        if (!*frame->receipt.job || !is_pending(uploader, frame))
            continue;
        char path[128];
        snprintf(path, sizeof path, "/v1/jobs/%s?wait=%d", frame->receipt.job,
                 uploader->busy ? 0 : RESULT_WAIT_S);
        json_t *job;
        const smrf_status_t status =
            smrf_remote_call(&job, error, &uploader->remote, &(smrf_remote_call_t){.path = path});
        const bool unfinished = status == SMRF_OK && !settle_job(uploader, frame, job);
        json_decref(job);
        if (status == SMRF_NOT_FOUND)
            withdraw_receipt(uploader, frame);
        else if (status == SMRF_UNUSABLE)
            set_aside(uploader, frame, error->detail);
        else if (status != SMRF_OK || unfinished)
            return status;
    }
    return SMRF_OK;
}

typedef struct {
    int pending, unsent, set_aside;
} tally_t;

static tally_t tally(const uploader_t *uploader)
{
    tally_t sum = {0};
    for (int i = 0; i < uploader->spool.count; i++) {
        const smrf_spool_frame_t *frame = &uploader->spool.frames[i];
        const bool pending = is_pending(uploader, frame);
        sum.pending += pending;
        sum.unsent += pending && !*frame->receipt.job;
        sum.set_aside += isinf(frame->retry_ms) != 0;
    }
    return sum;
}

/* A folder that is followed may be empty at first, and files come and go while it is listed. */
static smrf_status_t scan(uploader_t *uploader, smrf_error_t *error, smrf_error_t *last)
{
    if (smrf_spool_scan(&uploader->spool, error) != SMRF_OK) {
        if (uploader->settings.once)
            return error->status;
        if (strcmp(error->detail, last->detail) != 0)
            smrf_cli_say("stereomrf: %s; waiting", error->detail);
        *last = *error;
    }
    const long total = uploader->handled + tally(uploader).unsent;
    if (total != uploader->shown_total)
        smrf_progress_set(&uploader->progress, uploader->handled, uploader->shown_total = total);
    return SMRF_OK;
}

static smrf_status_t run_rounds(uploader_t *uploader, smrf_error_t *error)
{
    smrf_error_t last = {0};
    for (;;) {
        const double start_ms = smrf_now_ms();
        smrf_status_t status = scan(uploader, error, &last);
        const double scan_ms = smrf_now_ms() - start_ms;
        uploader->busy = false;
        if (status == SMRF_OK)
            status = send_frames(uploader, error);
        if (status == SMRF_OK && uploader->settings.remove)
            status = remove_frames(uploader, error);
        if (status != SMRF_OK || (uploader->settings.once && !tally(uploader).pending))
            return status;
        if (!uploader->busy)
            smrf_sleep_ms(fmax(IDLE_MS, IDLE_PER_SCAN * scan_ms));
    }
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

static smrf_status_t make_plan(uploader_t *uploader, smrf_error_t *error)
{
    const settings_t *settings = &uploader->settings;
    smrf_parcel_plan_t *plan = &uploader->plan;
    for (int i = 0, count = 0; i < SMRF_CALIB_MAX_FILES; i++) {
        if (!*settings->calib[i])
            continue;
        if (access(settings->calib[i], R_OK) != 0)
            return smrf_fail_file(error, "read", settings->calib[i]);
        plan->calib[count++] = settings->calib[i];
    }
    const char *metadata = *settings->metadata ? settings->metadata : "{}";
    if (smrf_json_parse(&plan->metadata, error, "--metadata", smrf_bytes_of(metadata)) != SMRF_OK)
        return error->status;
    if (!json_is_object(plan->metadata))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option", "--metadata must be a JSON object");
    write_query(&uploader->query, &uploader->options, settings->vehicle);
    plan->query = (const char *)uploader->query.data;
    plan->stored_camera = *uploader->options.camera;
    return smrf_buffer_check(&uploader->query, error);
}

static void settle_url(settings_t *settings)
{
    const char *variable = getenv("STEREOMRF_URL");
    if (!*settings->url)
        snprintf(settings->url, sizeof settings->url, "%s",
                 variable && *variable ? variable : "http://127.0.0.1:8080");
    for (size_t size = strlen(settings->url); size && settings->url[size - 1] == '/';)
        settings->url[--size] = 0;
}

static void leave(int signal_number)
{
    (void)signal_number;
    _exit(0);
}

static smrf_status_t upload(uploader_t *uploader, smrf_error_t *error, const char *folder)
{
    settings_t *settings = &uploader->settings;
    settle_url(settings);
    uploader->remote = (smrf_remote_t){settings->url, settings->token_file, settings->ca_file,
                                       settings->retries, .patient = !settings->once};
    if (smrf_remote_open(&uploader->remote, error) != SMRF_OK ||
        make_plan(uploader, error) != SMRF_OK ||
        smrf_spool_open(&uploader->spool, error, folder, settings->journal, settings->url) !=
            SMRF_OK)
        return error->status;
    if (!settings->once) {
        signal(SIGINT, leave);
        signal(SIGTERM, leave);
        smrf_cli_say("following %s until stopped", folder);
    }
    smrf_progress_start(&uploader->progress, "sent", 0);
    const smrf_status_t status = run_rounds(uploader, error);
    smrf_progress_finish(&uploader->progress);
    const int left = tally(uploader).set_aside;
    if (status == SMRF_OK && left)
        return smrf_fail(error, SMRF_UNUSABLE, "frames_left",
                         "%d frame(s) did not go through, and are still in %s", left, folder);
    return status;
}

int smrf_upload_main(int argc, char **argv)
{
    smrf_error_t error;
    uploader_t uploader = {0};
    const smrf_flags_t flags = {
        "stereomrf upload DIR [FLAGS]\n\n"
        "Follows a folder of DIR/left/NAME.png and DIR/right/NAME.png (or KITTI's or Cityscapes'\n"
        "layout), and sends each complete pair to a daemon as a job, exactly once.",
        {{fields, &uploader.settings}, {smrf_option_fields, &uploader.options}},
        .min_arguments = 1,
        .max_arguments = 1,
    };
    smrf_flags_parse(&flags, argc, argv);
    const smrf_status_t status = upload(&uploader, &error, argv[0]);
    smrf_spool_close(&uploader.spool);
    smrf_remote_close(&uploader.remote);
    json_decref(uploader.plan.metadata);
    smrf_buffer_release(&uploader.query);
    return status == SMRF_OK ? 0 : smrf_cli_fail(&error);
}
