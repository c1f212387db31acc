/* stereomrf upload: in rounds, it lists the folder, sends the frames that have settled, and removes
 * those whose jobs are done; or it sends a recording once through. It may be killed at any point.
 */
#include "clients/cli/upload/upload.h"

#include "clients/cli/common/backbone.h"
#include "clients/cli/common/calib_flags.h"
#include "clients/cli/common/flags.h"
#include "clients/cli/upload/recorded.h"
#include "core/base/clock.h"
#include "host/catalog/lookup.h"
#include "host/timestamp.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IDLE_MS 250
#define IDLE_PER_SCAN 10     /* a large folder is listed less often */
#define REPORT_MS 60e3       /* between counts of skipped frames, while a folder is followed */
#define USUAL_MIN_CHANGE 0.1 /* percent: half a person at 20 m, in a car's wide view */

typedef struct {
    char url[1024], vehicle[129], metadata[8192];
    char token_file[PATH_MAX], ca_file[PATH_MAX], journal[PATH_MAX];
    smrf_calib_flags_t calib;
    smrf_recording_flags_t recording;
    smrf_backbone_flags_t backbones;
    char start_time[SMRF_TIMESTAMP_SIZE], blur_model[PATH_MAX];
    bool once, remove, skip_similar, remove_skipped, blur;
    double settle_s, min_change;
    int retries, jpeg_quality;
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
    {"once", SMRF_FIELD_BOOL, AT(once), .help = "Send what is there and exit"},
    {"remove", SMRF_FIELD_BOOL, AT(remove),
     .help = "Remove a frame's images once the daemon holds them and their result"},
    {"settle_s", SMRF_FIELD_NUMBER, AT(settle_s), "Seconds for which a frame must stay unchanged",
     .fallback = "1", .min = 0, .max = 3600},
    {"retries", SMRF_FIELD_INT, AT(retries), "Exit after this many retries in a row; 0 never does",
     .fallback = "0", .min = 0, .max = 1e6},
    {"journal", TEXT(journal, "Where to note what has been sent, if not DIR/.stereomrf-upload")},
    {"skip_similar", SMRF_FIELD_BOOL, AT(skip_similar),
     .help = "Skip a frame that shows nothing new since the last one sent"},
    {"min_change", SMRF_FIELD_NUMBER, AT(min_change),
     "The same, with this percentage of the picture as the least that is new, and not 0.1",
     .min = 0.01, .max = 100},
    {"remove_skipped", SMRF_FIELD_BOOL, AT(remove_skipped),
     .help = "Remove the images of skipped frames, of which there is then no copy"},
    {"blur", SMRF_FIELD_BOOL, AT(blur), .help = "Blur people and vehicles before a frame is sent"},
    {"blur_model",
     TEXT(blur_model, "The same, with this model's file or name, and not the built-in one")},
    {"jpeg_quality", SMRF_FIELD_INT, AT(jpeg_quality),
     "Send blurred frames, and a recording's bare pixels, as JPEG files and not as PNG", .min = 50,
     .max = 100},
    {"start_time",
     TEXT(start_time,
          "When a recording began, if not as it states: RFC 3339, or seconds since 1970")},
    {0},
};

typedef struct {
    settings_t settings;
    smrf_options_t options;
    smrf_transfer_t transfer;
    smrf_model_t *blur_model;
    smrf_rectifier_cache_t *rectifiers;
    long reported_skips;
} uploader_t;

typedef struct {
    int pending, unsent, set_aside;
} counts_t;

static counts_t count_frames(const uploader_t *uploader)
{
    counts_t sum = {0};
    for (int i = 0; i < uploader->transfer.spool.count; i++) {
        const smrf_spool_frame_t *frame = &uploader->transfer.spool.frames[i];
        const bool pending = smrf_transfer_is_pending(&uploader->transfer, frame);
        sum.pending += pending;
        sum.unsent += pending && !*frame->receipt.job &&
                      !(frame->receipt.skipped && uploader->settings.skip_similar);
        sum.set_aside += isinf(frame->retry_ms) != 0;
    }
    return sum;
}

/* A folder that is followed may be empty at first, and files come and go while it is listed. */
static smrf_status_t scan(uploader_t *uploader, smrf_error_t *error, smrf_error_t *last)
{
    smrf_transfer_t *transfer = &uploader->transfer;
    const smrf_status_t status = smrf_spool_scan(&transfer->spool, error);
    if (status != SMRF_OK) {
        if (uploader->settings.once)
            return status;
        if (strcmp(error->detail, last->detail) != 0)
            smrf_cli_say("stereomrf: %s; waiting", error->detail);
        *last = *error;
    }
    const long total = transfer->handled + count_frames(uploader).unsent;
    if (total != transfer->shown_total)
        smrf_progress_set(&transfer->progress, transfer->handled, transfer->shown_total = total);
    return SMRF_OK;
}

static void report_skipped(uploader_t *uploader)
{
    const smrf_transfer_t *transfer = &uploader->transfer;
    if (uploader->settings.skip_similar)
        smrf_cli_say("skipped %ld of %ld frames, which showed nothing new", transfer->skipped,
                     transfer->skipped + transfer->handled);
    uploader->reported_skips = transfer->skipped;
}

static smrf_status_t run_rounds(uploader_t *uploader, smrf_error_t *error)
{
    smrf_error_t last = {0};
    double reported_ms = -REPORT_MS;
    for (;;) {
        const double start_ms = smrf_now_ms();
        smrf_status_t status = scan(uploader, error, &last);
        const double scan_ms = smrf_now_ms() - start_ms;
        uploader->transfer.busy = false;
        if (status == SMRF_OK)
            status = smrf_transfer_send(&uploader->transfer, error);
        if (status == SMRF_OK && uploader->settings.remove)
            status = smrf_transfer_remove(&uploader->transfer, error);
        if (status != SMRF_OK || (uploader->settings.once && !count_frames(uploader).pending))
            return status;
        if (!uploader->settings.once && uploader->transfer.skipped > uploader->reported_skips &&
            start_ms >= reported_ms + REPORT_MS) {
            report_skipped(uploader);
            reported_ms = start_ms;
        }
        if (!uploader->transfer.busy)
            smrf_sleep_ms(fmax(IDLE_MS, IDLE_PER_SCAN * scan_ms));
    }
}

static smrf_status_t make_plan(uploader_t *uploader, smrf_error_t *error)
{
    const settings_t *settings = &uploader->settings;
    smrf_submission_plan_t *plan = &uploader->transfer.plan;
    for (int i = 0, count = 0; i < SMRF_CALIB_MAX_FILES; i++) {
        if (!*settings->calib.paths[i])
            continue;
        if (access(settings->calib.paths[i], R_OK) != 0)
            return smrf_fail_file(error, "read", settings->calib.paths[i]);
        plan->calib[count++] = settings->calib.paths[i];
    }
    const char *metadata = *settings->metadata ? settings->metadata : "{}";
    const smrf_status_t status =
        smrf_json_parse(&plan->metadata, error, "--metadata", smrf_bytes_of(metadata));
    if (status != SMRF_OK)
        return status;
    if (!json_is_object(plan->metadata))
        return smrf_fail(error, SMRF_MALFORMED, "bad_option", "--metadata must be a JSON object");
    plan->options = uploader->options;
    plan->vehicle = settings->vehicle;
    plan->jpeg_quality = settings->jpeg_quality;
    if (settings->skip_similar)
        plan->min_change = isnan(settings->min_change) ? USUAL_MIN_CHANGE : settings->min_change;
    return SMRF_OK;
}

/* On one thread, since a vehicle's computer has other work to do. */
static smrf_status_t prepare_blurring(uploader_t *uploader, smrf_error_t *error)
{
    const settings_t *settings = &uploader->settings;
    char name[SMRF_MAX_NAME + 1];
    smrf_status_t status =
        smrf_lookup_model(&uploader->blur_model, name, error, settings->blur_model, "");
    if (status == SMRF_OK)
        status = smrf_cli_load_backbone(error, &settings->backbones,
                                        uploader->blur_model->net.backbone_name);
    if (status != SMRF_OK)
        return status;
    smrf_blurring_t *blurring = &uploader->transfer.plan.blurring;
    blurring->model = uploader->blur_model;
    uploader->rectifiers = smrf_rectifier_cache_create();
    blurring->workspace = smrf_workspace_create(1, SMRF_ISA_BEST, uploader->rectifiers);
    return blurring->workspace ? smrf_marks_check_model(error, blurring->model)
                               : smrf_fail_memory(error);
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

static smrf_status_t upload_folder(uploader_t *uploader, smrf_error_t *error, const char *folder)
{
    const settings_t *settings = &uploader->settings;
    smrf_transfer_t *transfer = &uploader->transfer;
    smrf_status_t status =
        smrf_spool_open(&transfer->spool, error, folder, settings->journal, settings->url);
    if (status != SMRF_OK)
        return status;
    if (!settings->once) {
        signal(SIGINT, leave);
        signal(SIGTERM, leave);
        smrf_cli_say("following %s until stopped", folder);
    }
    smrf_progress_start(&transfer->progress, "sent", 0);
    status = run_rounds(uploader, error);
    smrf_progress_finish(&transfer->progress);
    report_skipped(uploader);
    const int left = count_frames(uploader).set_aside;
    if (status == SMRF_OK && left)
        return smrf_fail(error, SMRF_UNUSABLE, "frames_left",
                         "%d frame(s) did not go through, and are still in %s", left, folder);
    return status;
}

static smrf_status_t check_flags(smrf_error_t *error, const settings_t *settings, bool recorded,
                                 int count)
{
    const char *fault = NULL;
    if (recorded && (settings->remove || settings->remove_skipped))
        fault = "a recording holds more than the frames that are sent, such as sound and other "
                "topics, so it is never removed; leave out the flag that asks for that";
    else if (!recorded && count > 1)
        fault = "give one folder, or one recording; only videos come as two files";
    else if (!recorded && *settings->start_time)
        fault = "--start-time is for a recording; a folder's frames have their files' times";
    else if (settings->remove_skipped && !settings->skip_similar)
        fault = "--remove-skipped needs --skip-similar";
    return fault ? smrf_fail(error, SMRF_MALFORMED, "bad_option", "%s", fault) : SMRF_OK;
}

static smrf_status_t upload(uploader_t *uploader, smrf_error_t *error, char **paths, int count)
{
    settings_t *settings = &uploader->settings;
    const bool recorded = smrf_is_recording(paths[0]);
    settle_url(settings);
    settings->once |= recorded;
    settings->skip_similar |= !isnan(settings->min_change);
    settings->blur |= *settings->blur_model != 0;
    smrf_transfer_t *transfer = &uploader->transfer;
    *transfer = (smrf_transfer_t){
        .once = settings->once,
        .remove = settings->remove,
        .remove_skipped = settings->remove_skipped,
        .settle_s = settings->settle_s,
        .remote = {settings->url, settings->token_file, settings->ca_file, settings->retries,
                   .patient = !settings->once},
    };
    smrf_status_t status = check_flags(error, settings, recorded, count);
    if (status == SMRF_OK)
        status = smrf_remote_open(&transfer->remote, error);
    if (status == SMRF_OK)
        status = make_plan(uploader, error);
    if (status == SMRF_OK && settings->blur)
        status = prepare_blurring(uploader, error);
    if (status != SMRF_OK)
        return status;
    if (!recorded)
        return upload_folder(uploader, error, paths[0]);
    const smrf_recorded_upload_t job = {paths, count, &settings->recording, settings->journal,
                                        settings->start_time};
    status = smrf_upload_recording(transfer, error, &job);
    report_skipped(uploader);
    return status;
}

int smrf_upload_main(int argc, char **argv)
{
    smrf_error_t error;
    uploader_t uploader = {0};
    const smrf_flags_t flags = {
        "stereomrf upload DIR | RECORDING [FLAGS]\n\n"
        "Follows a folder of DIR/left/NAME.png and DIR/right/NAME.png (or KITTI's or Cityscapes'\n"
        "layout, or side-by-side frames in DIR itself), and sends each complete pair to a daemon\n"
        "as a job, exactly once. A recording is a side-by-side video, a left and a right video, a "
        "ROS\n"
        "bag or an MCAP file.",
        {{fields, &uploader.settings},
         {smrf_calib_flags, &uploader.settings.calib},
         {smrf_recording_flags, &uploader.settings.recording},
         {smrf_option_fields, &uploader.options},
         {smrf_backbone_flags, &uploader.settings.backbones}},
        .min_arguments = 1,
        .max_arguments = 2,
    };
    const int count = smrf_flags_parse(&flags, argc, argv);
    const smrf_status_t status = upload(&uploader, &error, argv, count);
    smrf_spool_close(&uploader.transfer.spool);
    smrf_remote_close(&uploader.transfer.remote);
    json_decref(uploader.transfer.plan.metadata);
    smrf_workspace_destroy(uploader.transfer.plan.blurring.workspace);
    smrf_rectifier_cache_destroy(uploader.rectifiers);
    smrf_model_destroy(uploader.blur_model);
    return status == SMRF_OK ? 0 : smrf_cli_fail(&error);
}
